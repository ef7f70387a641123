// OpenCode keeps its sessions in SQLite, which Node 20 cannot read. So the client itself is asked.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { z } from 'zod'
import type { Env } from '../../config/project.ts'
import { ReplayerError } from '../../system/errors.ts'
import { findProgram, launcher } from '../../system/process/programs.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { unpack } from '../reading/rows.ts'
import { belongsTo, type SavedSession } from './saved-session.ts'

const QUERY = 'select id, parent_id, directory, time_updated from session'
const rowsSchema = z.array(
  z.object({
    id: z.string().regex(/^\w+$/),
    parent_id: z.string().nullable(),
    directory: z.string(),
    time_updated: z.number(),
  }),
)
const BY_HAND = 'Save the session with `opencode export SESSION > run.json`, and import that file.'
const QUIET = {
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_PROJECT_CONFIG: '1',
}

/** It prints to a file, since OpenCode may exit before a pipe has taken all of a long output. */
function ask(args: string[], file: string, env: Env): void {
  const program = findProgram('opencode', env)
  if (!program) throw new ReplayerError(`opencode is not on PATH, and only it can read its sessions. ${BY_HAND}`)
  const output = fs.openSync(file, 'w', 0o600)
  const { status, stderr, error } = launcher().sync(path.resolve(program), [...args, '--pure'], {
    cwd: path.dirname(file),
    env: { ...env, ...QUIET },
    stdio: ['ignore', output, 'pipe'],
    timeout: 60_000,
  })
  fs.closeSync(output)
  if (status !== 0)
    throw new ReplayerError(
      `\`opencode ${args[0]}\` failed: ${oneLine(error?.message ?? String(stderr), 300)} ${BY_HAND}`,
    )
}

function allSessions(env: Env): z.output<typeof rowsSchema> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-sessions-'))
  try {
    const file = path.join(folder, 'sessions.json')
    ask(['db', QUERY, '--format', 'json'], file, env)
    const { data } = rowsSchema.safeParse(unpack(fs.readFileSync(file, 'utf8')))
    if (!data) throw new ReplayerError(`This version of OpenCode lists its sessions in an unknown way. ${BY_HAND}`)
    return data
  } finally {
    fs.rmSync(folder, { recursive: true })
  }
}

export function sessionsOf(root: string, env: Env): SavedSession[] {
  const all = allSessions(env)
  const exportTo = (folder: string, id: string): void => {
    ask(['export', id], path.join(folder, `${id}.json`), env)
    for (const subagent of all) if (subagent.parent_id === id) exportTo(folder, subagent.id)
  }
  return all
    .filter(({ parent_id, directory }) => !parent_id && belongsTo(root, directory))
    .map(({ id, time_updated }) => ({
      file: `${id}.json`,
      modifiedAt: time_updated,
      exportTo: (folder) => exportTo(folder, id),
    }))
}
