import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { type Env, SETTINGS_FILE } from '../../config/project.ts'
import { isWithin, statOf } from '../../system/files/walk.ts'
import { type Fields, fieldsOf, unpack } from '../reading/rows.ts'

/** A conversation that a client has kept. It is no subagent's. */
export interface SavedSession {
  file: string
  /** In milliseconds since 1970. */
  modifiedAt: number
  /** For a client that keeps no file: writes one called `file` in the folder, with its side files. */
  exportTo?(folder: string): void
}

export const homeOf = (env: Env): string => env.HOME || env.USERPROFILE || os.homedir()

export const realPath = (folder: string): string =>
  fs.existsSync(folder) ? fs.realpathSync(folder) : path.resolve(folder)

/** Whether a session that began in `folder` is this project's, and not a trial's or that of a project inside it. */
export function belongsTo(root: string, folder: string): boolean {
  const [top, start] = [realPath(root), realPath(folder)]
  if (!path.isAbsolute(folder) || !isWithin(top, start)) return false
  for (let at = start; path.relative(top, at); at = path.dirname(at))
    if (path.basename(at).startsWith('replayer-trial-') || statOf(path.join(at, SETTINGS_FILE))) return false
  return true
}

/** The first line of a JSONL file that fits. The rest, which may be large, is not read. */
export async function firstLineWith(file: string, fits: (line: Fields) => unknown): Promise<Fields> {
  if (!statOf(file)?.isFile()) return {}
  const handle = await fs.promises.open(file)
  try {
    for await (const text of handle.readLines()) {
      const line = fieldsOf(unpack(text))
      if (fits(line)) return line
    }
    return {}
  } finally {
    await handle.close()
  }
}
