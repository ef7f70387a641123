import readline from 'node:readline/promises'
import type { TargetSettings } from '../../config/settings.ts'
import { ReplayerError } from '../../system/errors.ts'
import { digest } from '../../system/files/hash.ts'
import { readBytes, shown } from '../../system/files/read.ts'
import { scratchPath, writeFile } from '../../system/files/write.ts'
import type { Redact } from '../../system/redact/redact.ts'
import type { Imported } from '../../transcript/import.ts'
import { redactJson, redactTranscript } from '../../transcript/redact-transcript.ts'
import type { Transcript } from '../../transcript/transcript.ts'
import type { Target, TargetContext } from '../target.ts'
import { connect } from './connect.ts'
import { existingConversation } from './conversation.ts'
import { workspaceId } from './names.ts'
import type { WorkspaceApi } from './workspace-api.ts'

/** What a command lends to work on an existing workspace. */
type WorkspaceContext = Pick<TargetContext, 'project' | 'redact'> & { signal: AbortSignal }

/** `yes` agrees to clearing beforehand. Otherwise the terminal is asked. */
interface Consent {
  yes?: boolean
  tell(progress: string): void
}

export async function readWorkspace(
  { redact, signal }: WorkspaceContext,
  api: WorkspaceApi,
  workspace: string,
): Promise<Imported> {
  const { format, transcript } = await api.read(workspace, signal)
  return { format, workspace, transcript: redactTranscript(transcript, redact) }
}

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
  { project, redact, signal }: WorkspaceContext,
  api: WorkspaceApi,
  workspace: string,
  { yes, tell }: Consent,
): Promise<void> {
  const seen = await api.read(workspace, signal)
  if (!seen.transcript.rounds.length) return
  if (!yes) await requireConsent(workspace, api.baseUrl)
  // The conversation may have grown while the question was open.
  const { text } = yes ? seen : await api.read(workspace, signal)
  const copy = redactedCopy(text, redact)
  const name = `${workspace.replace(/[^\w-]/g, '_')}-${new Date().toISOString().slice(0, 10)}-${digest(copy).slice(0, 8)}.json`
  const file = scratchPath(project.root, 'conversations', name)
  writeFile(file, copy)
  if (!readBytes(file)?.equals(Buffer.from(copy))) {
    throw new ReplayerError(
      `The copy in ${shown(file)} does not read back whole, so nothing was cleared. Check the disk.`,
    )
  }
  tell(`Saved the conversation to ${shown(file)}`)
  await api.clear(workspace)
  if ((await api.read(workspace, signal)).transcript.rounds.length) {
    throw new ReplayerError(
      `${workspace} still holds messages after it was cleared. Check the "clear" route: npx replayer doctor`,
    )
  }
}

/** A target whose one trial runs in an existing workspace, which is cleared for it now. */
export async function reusedWorkspace(
  context: WorkspaceContext,
  target: TargetSettings,
  given: string,
  consent: Consent,
): Promise<Target<Transcript>> {
  const api = connect(context.project, { target })
  const workspace = workspaceId(context.project.root, api, given)
  await clearWorkspace(context, api, workspace, consent)
  return { open: () => existingConversation(api, workspace, 0) }
}
