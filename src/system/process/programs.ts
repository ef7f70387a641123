import type { spawn, spawnSync } from 'node:child_process'
import { createRequire } from 'node:module'
import path from 'node:path'
import type which from 'which'

// Both libraries are loaded on first use: a replay may start no program at all.
const load = createRequire(import.meta.url)

/** Node's `spawn` and `spawnSync`, which on Windows also find and start `.cmd` files, as npm installs them. */
export function launcher(): { spawn: typeof spawn; sync: typeof spawnSync } {
  return load('cross-spawn')
}

/** Where a program is on PATH, if it is. */
export function findProgram(name: string, env: Record<string, string | undefined>): string | undefined {
  const { sync }: typeof which = load('which')
  // Windows spells it Path. An empty entry would mean the current folder, which may hold anyone's code.
  const folders = (env.PATH ?? env.Path ?? '').split(path.delimiter).filter(Boolean).join(path.delimiter)
  return (folders && sync(name, { path: folders, pathExt: env.PATHEXT, nothrow: true })) || undefined
}
