import readline from 'node:readline/promises'
import type { Session } from '../run/session.ts'
import { ReplayerError } from '../system/errors.ts'
import { digest } from '../system/files/hash.ts'
import { readBytes, shown } from '../system/files/read.ts'
import { scratchPath, writeFile } from '../system/files/write.ts'
import type { Redact } from '../system/text/redact.ts'
import type { WorkspaceApi } from '../target/investibook/workspace-api.ts'
import { redactJson } from '../transcript/redact-transcript.ts'
import { tell } from './output.ts'

async function requireConsent(workspace: string, baseUrl: string): Promise<void> {
  const what = `This clears the conversation in ${workspace} at ${new URL(baseUrl).host}`
  if (!process.stdin.isTTY) {
    throw new ReplayerError(
      `${what}. Add --yes to agree. To read it without clearing, use: replayer replay ${workspace} --eval-only`,
    )
  }
  const terminal = readline.createInterface({ input: process.stdin, output: process.stderr })
  const answer = await terminal.question(`${what}, after saving a copy. Go on? [y/N] `).catch(() => '')
  terminal.close()
  if (!/^y(es)?$/i.test(answer.trim())) throw new ReplayerError('Nothing was cleared.')
}

/** The backend's own reply, with nothing but secrets taken out. */
function redactedCopy(text: string, redact: Redact): string {
  const copyOf = (json: string, indent?: number): string =>
    JSON.stringify(redactJson(JSON.parse(json), redact), null, indent)
  try {
    return `${copyOf(text, 2)}\n`
  } catch {
    return text.replace(/^.*\S.*$/gm, (line) => copyOf(line))
  }
}

/** Clears a workspace, with consent and only once a copy is on disk. */
export async function clearWorkspace(
  session: Session,
  api: WorkspaceApi,
  workspace: string,
  yes = false,
): Promise<void> {
  const seen = await api.read(workspace, session.signal)
  if (!seen.transcript.rounds.length) return
  if (!yes) await requireConsent(workspace, api.baseUrl)
  // The conversation may have grown while the question was open.
  const { text } = yes ? seen : await api.read(workspace, session.signal)
  const copy = redactedCopy(text, session.redact)
  const name = `${workspace.replace(/[^\w-]/g, '_')}-${new Date().toISOString().slice(0, 10)}-${digest(copy).slice(0, 8)}.json`
  const file = scratchPath(session.project.root, 'conversations', name)
  writeFile(file, copy)
  if (!readBytes(file)?.equals(Buffer.from(copy))) {
    throw new ReplayerError(
      `The copy in ${shown(file)} does not read back whole, so nothing was cleared. Check the disk.`,
    )
  }
  tell(`Saved the conversation to ${shown(file)}`)
  await api.clear(workspace)
  if ((await api.read(workspace, session.signal)).transcript.rounds.length) {
    throw new ReplayerError(
      `${workspace} still holds messages after it was cleared. Check the "clear" route: npx replayer doctor`,
    )
  }
}
