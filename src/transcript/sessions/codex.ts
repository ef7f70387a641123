import fs from 'node:fs'
import path from 'node:path'
import type { Env } from '../../config/project.ts'
import { filesBelow, isFolder } from '../../system/files/walk.ts'
import { fieldsOf, isFields } from '../reading/rows.ts'
import { belongsTo, firstLineWith, homeOf, type SavedSession } from './saved-session.ts'

export async function sessionsOf(root: string, env: Env): Promise<SavedSession[]> {
  const folder = path.join(env.CODEX_HOME || path.join(homeOf(env), '.codex'), 'sessions')
  const sessions: SavedSession[] = []
  for (const name of isFolder(folder) ? filesBelow(folder).filter((one) => one.endsWith('.jsonl')) : []) {
    const file = path.join(folder, name)
    const { cwd, source } = fieldsOf((await firstLineWith(file, () => true)).payload)
    const isCodexOwn = isFields(source) && ('subagent' in source || 'internal' in source)
    if (typeof cwd === 'string' && !isCodexOwn && belongsTo(root, cwd))
      sessions.push({ file, modifiedAt: fs.statSync(file).mtimeMs })
  }
  return sessions
}
