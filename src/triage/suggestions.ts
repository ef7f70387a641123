import path from 'node:path'
import { z } from 'zod'
import type { Case } from '../config/cases.ts'
import { judgeId } from '../judge/judge-types.ts'
import { type Trial, transcriptDigest } from '../recording/trial-file.ts'
import type { Session } from '../run/session.ts'
import { digest } from '../system/files/hash.ts'
import { readVersioned, versionedJson } from '../system/files/versioned-json.ts'
import { writeFile } from '../system/files/write.ts'
import { clip } from '../system/text/shorten.ts'
import { answerText, callsOf, describeCall } from '../transcript/transcript.ts'

const reply = z.strictObject({ analysis: z.string(), fix: z.string() })
const stored = z.object({ ...reply.shape, by: z.string(), transcript: z.string(), basis: z.string() })
const FORMAT = { version: 1, schema: stored } as const

/** A model's reading of an incident. It is recorded, so that a replay writes the same postmortem. */
export type Suggestions = z.infer<typeof stored>

const TASK = `An agent diagnosed an incident, and its diagnosis was reported as wrong or weak.
In "analysis", say in at most four sentences where its work went wrong, citing call numbers.
In "fix", propose one general change to its skill guide that would prevent this. Do not invent what the data does not show.`

function fileOf({ fixtures }: Case): string {
  return path.join(fixtures, 'suggestions.json')
}

export function readSuggestions(testCase: Case, incident: Trial): Suggestions | undefined {
  const found = readVersioned(fileOf(testCase), FORMAT, 'Restore it from git, or delete it.')
  return found && found.transcript === transcriptDigest(incident.transcript) ? found : undefined
}

/** Asks the judge's model, unless it has answered on the same facts already. */
export async function suggest(session: Session, testCase: Case, incident: Trial, truth = ''): Promise<void> {
  const { rounds } = incident.transcript
  const calls = callsOf(rounds).map(
    (call, index) =>
      `${index + 1}. ${describeCall(call)}: ${call.status}${call.status === 'error' ? ` (${clip(call.result ?? '', 200)})` : ''}`,
  )
  const data = {
    conversation: rounds
      .map((round) => `User: ${clip(round.message, 2000)}\nAgent: ${clip(answerText(round), 12_000)}`)
      .join('\n\n'),
    calls: clip(calls.join('\n'), 20_000),
    truth: truth || 'Not known yet.',
    complaint: incident.complaints?.map(({ text }) => text).join('\n') ?? '',
  }
  const by = judgeId(testCase.settings.judge)
  const basis = digest(JSON.stringify([data, by]))
  if (readSuggestions(testCase, incident)?.basis === basis) return
  const { consult } = await import('../judge/consult.ts')
  const answer = await consult(session.project, session.judgeUsage, { task: TASK, data, schema: reply }, session.signal)
  if (answer)
    writeFile(
      fileOf(testCase),
      versionedJson(FORMAT, { ...answer, by, transcript: transcriptDigest(incident.transcript), basis }),
    )
}
