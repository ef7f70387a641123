#!/usr/bin/env bash
# Measures the `model` judge on a real local model: calibrates it against each
# labelled file, or against the shipped traps when given none.
#
# Usage: scripts/measure-model-judge.sh [FILE.jsonl...]
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cli=$root/dist/src/cli/main.js

fail() {
  echo "$1" >&2
  exit 2
}

[ -f "$cli" ] || fail "$cli is missing. Run: npm run build"
for file in "$@"; do
  [ -f "$file" ] || fail "$file is not a file. Usage: $0 [FILE.jsonl...]"
done

if [ -z "${LOCAL_MODEL_URL:-}" ]; then
  exec "$root/scripts/with-local-model.sh" "$root/scripts/measure-model-judge.sh" "$@"
fi

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cat >"$project/replayer.yaml" <<YAML
judge: { type: model, provider: openai, baseUrl: "$LOCAL_MODEL_URL", model: "$LOCAL_MODEL_NAME", timeout: 1800 }
concurrency: 1
YAML

calibrate() {
  echo "$LOCAL_MODEL_NAME on ${1:-the shipped traps}"
  (cd "$project" && node "$cli" calibrate "$@")
}

if [ $# -eq 0 ]; then
  calibrate
  exit
fi

# One file's failure must not cost the measurement of the rest.
status=0
for file in "$@"; do
  [[ $file == /* ]] || file=$PWD/$file
  calibrate "$file" || status=$?
done
exit "$status"
