#!/usr/bin/env bash
# Runs a command while llama-server serves a small instruct model on loopback.
# The command finds the model through LOCAL_MODEL_URL and LOCAL_MODEL_NAME.
#
#   LLAMA_THREADS  threads for the server (default: all cores)
#   LLAMA_MODEL    a SmolLM2 model on Hugging Face, or the path of any .gguf file
#
# The first run downloads 3.4 GB, keeps 1.8 GB in ~/.cache/vitest-replayer, and needs python3.
set -euo pipefail

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/vitest-replayer
model=${LLAMA_MODEL:-HuggingFaceTB/SmolLM2-1.7B-Instruct}
threads=${LLAMA_THREADS:-$(getconf _NPROCESSORS_ONLN)}

fail() {
  echo "$1" >&2
  exit 2
}

[ $# -gt 0 ] || fail "Usage: $0 COMMAND..."
[[ $threads =~ ^[1-9][0-9]*$ ]] || fail "LLAMA_THREADS must be a positive whole number, not '$threads'."
mkdir -p "$cache"

server=$(command -v llama-server || echo "$cache/llama.cpp/bin/llama-server")
if [ ! -x "$server" ]; then
  command -v micromamba >/dev/null || fail "Found neither llama-server nor micromamba. Put one of them on PATH."
  micromamba create --yes --quiet --prefix "$cache/llama.cpp" --override-channels -c conda-forge llama.cpp >&2
fi

if [[ $model == *.gguf ]]; then
  gguf=$model
  [ -f "$gguf" ] || fail "LLAMA_MODEL names $gguf, which is not a file."
else
  gguf=$cache/${model##*/}-Q8_0.gguf
  if [ ! -f "$gguf" ]; then
    echo "Preparing $gguf" >&2
    python3 -m venv "$cache/venv"
    "$cache/venv/bin/pip" install --quiet gguf huggingface_hub ml_dtypes safetensors >&2
    "$cache/venv/bin/python" "$scripts/model-to-gguf.py" "$model" "$gguf" >&2
  fi
fi

port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close(); })')
LOCAL_MODEL_NAME=$(basename "$gguf" .gguf)
export LOCAL_MODEL_NAME LOCAL_MODEL_URL=http://127.0.0.1:$port/v1

log=$(mktemp)
"$server" --model "$gguf" --alias "$LOCAL_MODEL_NAME" --host 127.0.0.1 --port "$port" \
  --jinja --ctx-size 8192 --parallel 1 --threads "$threads" </dev/null >"$log" 2>&1 &
pid=$!

stop_server() {
  kill "$pid" 2>/dev/null || true
  wait "$pid" 2>/dev/null || true
  rm -f "$log"
}
trap stop_server EXIT

deadline=$((SECONDS + 300))
until curl --silent --fail --noproxy '*' --max-time 5 --output /dev/null "http://127.0.0.1:$port/health"; do
  if ! kill -0 "$pid" 2>/dev/null || ((SECONDS > deadline)); then
    tail -n 20 "$log" >&2
    fail "llama-server did not become healthy. The end of its log is above."
  fi
  sleep 0.5
done

"$@"
