import fs from 'node:fs'
import path from 'node:path'
import type { Env } from '../../config/project.ts'
import { namesIn } from '../../system/files/walk.ts'
import { belongsTo, firstLineWith, homeOf, realPath, type SavedSession } from './saved-session.ts'

/** Claude Code names a folder for the path that it was started in, and puts a hash in place of what is longer. */
const folderName = (cwd: string): string =>
  cwd
    .normalize('NFC')
    .replace(/[^a-zA-Z0-9]/g, '-')
    .slice(0, 200)

export async function sessionsOf(root: string, env: Env): Promise<SavedSession[]> {
  const projects = path.join(env.CLAUDE_CONFIG_DIR || path.join(homeOf(env), '.claude'), 'projects')
  const prefixes = [root, realPath(root)].map(folderName)
  const sessions: SavedSession[] = []
  for (const folder of namesIn(projects).filter((name) => prefixes.some((prefix) => name.startsWith(prefix)))) {
    for (const name of namesIn(path.join(projects, folder)).filter((one) => one.endsWith('.jsonl'))) {
      const file = path.join(projects, folder, name)
      // The name alone cannot tell shop/api from shop-api.
      const { cwd, isSidechain } = await firstLineWith(file, (line) => line.cwd)
      if (typeof cwd === 'string' && !isSidechain && belongsTo(root, cwd))
        sessions.push({ file, modifiedAt: fs.statSync(file).mtimeMs })
    }
  }
  return sessions
}
