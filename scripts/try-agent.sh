#!/usr/bin/env bash
# Runs one of this repository's cases live on a real local model, in a temporary copy.
#
# Usage: scripts/try-agent.sh CASE
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
case=${1:?Name a case whose target is autopilot or investigate.}

if [ -z "${LOCAL_MODEL_URL:-}" ]; then
  [ -n "${LLAMA_MODEL:-}" ] || export LLAMA_ARG_CHAT_TEMPLATE_FILE=$root/scripts/chatml-tools.jinja
  exec "$root/scripts/with-local-model.sh" "$root/scripts/try-agent.sh" "$case"
fi

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cp -r "$root/cases" "$root/skills" "$project"
cat >"$project/replayer.yaml" <<YAML
agent: { baseUrl: "$LOCAL_MODEL_URL", model: "$LOCAL_MODEL_NAME", maxSteps: 8, timeout: 2400 }
timeout: 2500
YAML

cd "$project"
status=0
node "$root/dist/src/cli/main.js" record "$case" --follow-ups 0 || status=$?
cat .replayer/partial/*.json "fixtures/$case"/trial-1.json 2>/dev/null || true
exit "$status"
