#!/usr/bin/env bash
# Runs a command where a real client can reach no account and no host: with an empty environment, a fresh home and
# a network of loopback alone. Leading NAME=VALUE arguments are its only variables, beside PATH.
set -euo pipefail
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
as_root=()
[ "$(id -u)" = 0 ] || as_root=(--map-root-user)
env -i PATH="$PATH" HOME="$home" unshare --net "${as_root[@]}" \
  sh -c 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec env "$@"' sh "$@"
