import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import type { Env } from '../../config/project.ts'
import { namesIn, statOf } from '../../system/files/walk.ts'
import { belongsTo, homeOf, type SavedSession } from './saved-session.ts'

/**
 * The sessions that Gemini CLI saved for a project, newest first. The project's folder names its owner in a file, or
 * in early versions is named for a hash of it. Subagents' sessions are a level further down.
 */
export function sessionsOf(root: string, env: Env): SavedSession[] {
  const projects = path.join(env.GEMINI_CLI_HOME || homeOf(env), '.gemini', 'tmp')
  const roots = [path.resolve(root), fs.realpathSync(root)]
  const hashes = roots.map((one) => createHash('sha256').update(one).digest('hex'))
  const isOurs = (name: string): boolean => {
    const marker = path.join(projects, name, '.project_root')
    return statOf(marker)?.isFile() ? belongsTo(root, fs.readFileSync(marker, 'utf8').trim()) : hashes.includes(name)
  }
  return namesIn(projects)
    .filter(isOurs)
    .map((name) => path.join(projects, name, 'chats'))
    .flatMap((chats) => namesIn(chats).map((name) => path.join(chats, name)))
    .filter((file) => /^session-.*\.jsonl?$/.test(path.basename(file)))
    .map((file) => ({ file, modifiedAt: fs.statSync(file).mtimeMs }))
    .sort((a, b) => b.modifiedAt - a.modifiedAt)
}
