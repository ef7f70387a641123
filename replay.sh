#!/bin/sh
exec npx --no -- replayer replay "$@"
