import fs from 'node:fs'
import path from 'node:path'
import type { TrialSandbox } from '../../sandbox/trial-sandbox.ts'
import { ReplayerError } from '../../system/errors.ts'
import { findProgram } from '../../system/process/programs.ts'

/** No argument makes one of these write a file or run a program. That rules out awk, xargs, tee, env and less. */
const READERS =
  'basename cat column comm cut diff dirname echo grep head jq ls nl paste printf pwd sleep stat tac tail tr wc zcat'

export const GUARD_REFUSAL = 'is refused, since it could write a file or run a program'

const refusing = (patterns: string): string => `for word; do case $word in ${patterns}) refuse "$word";; esac; done`

/** These can, so each runs behind lines of shell that refuse such arguments. */
const GUARDS: Record<string, string> = {
  // On macOS, base64 writes to a file.
  base64: refusing('-o*|-[!-]*o*|--o*'),
  // A bare figure sets the clock.
  date: `${refusing('-s*|-[uRn]*s*|--s*')}
for word; do case $last:$word in -[dr]:*|--date:*) ;; *:[0-9]*) refuse "$word";; esac; last=$word; done`,
  find: refusing('-exec*|-ok*|-delete|-fprint*|-fls'),
  rg: refusing('--pre|--pre=*|--hostname-bin*'),
  sort: refusing('-o*|-[!-]*o*|--o*|--co*'),
  // Only GNU sed can be told to refuse its `e` and `w` commands. Any other may print lines by number.
  sed: `${refusing('-i*|-[!-]*i*|--i*')}
if "$real" --sandbox '' </dev/null 2>/dev/null; then set -- --sandbox "$@"
else
  case $1:$2 in -n:*[!0-9,\\$p]*) refuse "$2";; -n:*) ;; *) refuse "$1";; esac
  for word; do case $word in -n) ;; -*) refuse "$word";; esac; done
fi`,
  // Its second file is where it writes.
  uniq: `files=; for word; do case $last:$word in -[fsw]:*) ;; *:--) refuse --;; *:-?*) [ -z "$files" ] || refuse "$word";; *) [ -z "$files" ] || refuse "$word"; files=1;; esac; last=$word; done`,
}

export const TEXT_PROGRAMS = [...new Set([...READERS.split(' '), ...Object.keys(GUARDS)])].sort()

export const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`

/**
 * Makes a folder with just the programs that the agent may run. Each gets the whole PATH back, since kubectl may need
 * a credential helper, and a script its interpreter. Returns the folder, and the real programs.
 */
export function grantPrograms({ scratch, env, tools }: TrialSandbox): { bin: string; files: string[] } {
  const bin = path.join(scratch, 'bin')
  fs.mkdirSync(bin, { recursive: true })
  const files = [...new Set([...tools.commands, ...TEXT_PROGRAMS])].flatMap((name) => {
    const [real, isListed] = [findProgram(name, env), tools.commands.includes(name)]
    if (!real && isListed) {
      const remedy = 'Install it, or take it out of replayer.yaml.'
      throw new ReplayerError(`"tools.commands" lists ${name}, which is not installed: it is not on PATH. ${remedy}`)
    }
    if (!real) return []
    const lines = [
      '#!/bin/sh',
      `real=${quoted(real)}; export PATH=${quoted(env.PATH ?? '')}`,
      `refuse() { echo "${name} $1 ${GUARD_REFUSAL}." >&2; exit 126; }`,
      (!isListed && GUARDS[name]) || '',
      'exec "$real" "$@"\n',
    ]
    fs.writeFileSync(path.join(bin, name), lines.join('\n'), { mode: 0o755 })
    return [real, fs.realpathSync(real)]
  })
  return { bin, files }
}
