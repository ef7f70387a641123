import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import type { Env, Project } from '../config/project.ts'
import { ReplayerError } from '../system/errors.ts'
import type { Redact } from '../system/redact/redact.ts'
import { oneLine, plural } from '../system/text/shorten.ts'
import { readTranscriptFile } from '../transcript/import.ts'
import { SESSION_CLIENTS, type SessionClient } from '../transcript/sessions/clients.ts'
import type { SavedSession } from '../transcript/sessions/saved-session.ts'
import { namesSkill } from '../transcript/skill-loads.ts'
import { answerText, breaksOff, callsOf, flatten, type Round, type Transcript } from '../transcript/transcript.ts'
import { say, tell } from './output.ts'

export type ReadFile = Awaited<ReturnType<typeof readTranscriptFile>>

const THIS_COMMAND = /\bimport\s[^\n|;&]{0,200}--last\b/

const runsThisCommand = (round: Round): boolean =>
  callsOf([round]).some((call) => THIS_COMMAND.test(flatten(call.arguments)))

/**
 * How many rounds come before the one that asks for an import. What follows that is about the case, and no diagnosis.
 * A client may save a call only once it has returned, so inside one, a last round that is still open is such a round.
 */
function roundsBeforeImport(transcript: Transcript, isInside: boolean): number {
  const at = transcript.rounds.findIndex(runsThisCommand)
  return at >= 0 ? at : Math.max(0, transcript.rounds.length - Number(isInside && breaksOff(transcript)))
}

async function readSession({ file, exportTo }: SavedSession, redact: Redact): Promise<ReadFile> {
  if (!exportTo) return readTranscriptFile(file, redact)
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-export-'))
  try {
    exportTo(folder)
    return await readTranscriptFile(path.join(folder, file), redact)
  } finally {
    fs.rmSync(folder, { recursive: true })
  }
}

function describe({ file, modifiedAt }: SavedSession, { rounds }: Transcript): string {
  const when = new Date(modifiedAt).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' })
  return `${path.parse(file).name} of ${when}, "${oneLine(rounds[0]?.message ?? '', 60)}"`
}

/** This project's latest session in which the agent did something, up to where it was asked to import. */
export async function lastSession(
  client: SessionClient,
  { root }: Project,
  env: Env,
  redact: Redact,
): Promise<{ file: string; imported: ReadFile }> {
  const { title, mark, finder } = SESSION_CLIENTS[client]
  const sessions = (await (await finder()).sessionsOf(root, env)).toSorted((a, b) => b.modifiedAt - a.modifiedAt)
  for (const session of sessions) {
    const imported = await readSession(session, redact)
    const { transcript } = imported
    const isInside = session === sessions[0] && Boolean(env[mark])
    const rounds = transcript.rounds.slice(0, roundsBeforeImport(transcript, isInside))
    const left = transcript.rounds.length - rounds.length
    if (!rounds.some((round) => round.steps.length || answerText(round))) {
      tell(
        `Passed over ${describe(session, transcript)}: ${left ? 'it opens by asking for an import' : 'the agent did nothing in it'}.`,
      )
      continue
    }
    say(`Took the ${title} session ${describe(session, transcript)}`)
    if (!left) return { file: session.file, imported }
    say(`  Left out ${plural(left, 'round')}, from where it was asked for an import.`)
    // These tell of the whole session, and a skill that was injected only later must not count as loaded.
    const { usage, messageCount, skillsInjected, ...kept } = transcript
    const injected = skillsInjected?.filter((name) => rounds.some(({ message }) => namesSkill(message, name)))
    const shortened = { ...kept, ...(injected?.length && { skillsInjected: injected }), rounds }
    return { file: session.file, imported: { ...imported, transcript: shortened } }
  }
  throw new ReplayerError(
    `${title} has no ${sessions.length ? 'other ' : ''}saved session that was started in ${root} or below it. Diagnose the incident there first, or name the file: replayer import FILE --case ID`,
  )
}
