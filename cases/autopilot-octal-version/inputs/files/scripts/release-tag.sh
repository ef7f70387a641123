#!/usr/bin/env bash
set -euo pipefail
last=$(cat VERSION)
echo "Last release: $last"
serial=${last#*.}
next=$((serial + 1))
printf '%s.%02d\n' "${last%.*}" "$next"
