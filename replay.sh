#!/bin/sh
# `replayer replay`, from any folder. This file may be run where it is installed, linked to, or copied into a project.
set -eu
unset CDPATH

# Prints the nearest folder, from $1 upwards, that holds $2.
above() (
  cd "$1"
  until [ -e "$2" ]; do
    [ "$PWD" != / ] || exit 1
    cd ..
  done
  pwd
)

called=$(cd "$(dirname "$0")" && pwd)
real=$(node -p 'path.dirname(fs.realpathSync(process.argv[1]))' -- "$0")
main=dist/src/cli/main.js
installed=node_modules/vitest-replayer

if [ -f "$real/$main" ]; then
  package=$real
elif owner=$(above "$real" "$installed/$main" || above . "$installed/$main"); then
  package=$owner/$installed
else
  echo "replay.sh: vitest-replayer is not installed for $real. Install it there, or in a checkout run: npm run build" >&2
  exit 2
fi

# Outside any project, the one that this file is installed in is meant.
if ! above . replayer.yaml >/dev/null && ! above . "$installed" >/dev/null; then
  for home in "${called%%/node_modules/*}" "${real%%/node_modules/*}"; do
    if owner=$(above "$home" "$installed"); then
      cd "$(above "$home" replayer.yaml || echo "$owner")"
      break
    fi
  done
fi

exec node "$package/$main" replay "$@"
