import fs from 'node:fs'
import path from 'node:path'
import { z } from 'zod'
import type { Case } from '../config/cases.ts'
import { transcriptDigest } from '../recording/trial-file.ts'
import { readVersioned, versionedJson } from '../system/files/versioned-json.ts'
import { writeFile } from '../system/files/write.ts'
import { byText } from '../system/text/compare.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { KINDS } from './judge.ts'

const recorded = z.object({
  item: z.string(),
  /** The digest of the rounds that were judged. */
  transcript: z.string(),
  judge: z.string(),
  prompt: z.int(),
  result: z.enum(['met', 'unmet', 'undecided']),
  quote: z.string().optional(),
  moreQuotes: z.array(z.string()).optional(),
  kinds: z.array(z.enum(KINDS)).optional(),
  reason: z.string(),
})

export type RecordedVerdict = z.infer<typeof recorded>

const FORMAT = { version: 1, schema: z.object({ verdicts: z.array(recorded) }) } as const

function fileOf({ fixtures }: Case): string {
  return path.join(fixtures, 'verdicts.json')
}

export function verdictKey({
  item,
  transcript,
  judge,
}: Pick<RecordedVerdict, 'item' | 'transcript' | 'judge'>): string {
  return `${transcript}\n${item}\n${judge}`
}

export function readVerdicts(testCase: Case): RecordedVerdict[] {
  const remedy = 'Restore it from git, or delete it and run with REPLAYER_MODE=grade.'
  return readVersioned(fileOf(testCase), FORMAT, remedy)?.verdicts ?? []
}

export function writeVerdicts(testCase: Case, verdicts: readonly RecordedVerdict[]): void {
  const sorted = verdicts.map((verdict) => recorded.parse(verdict)).sort((a, b) => byText(verdictKey(a), verdictKey(b)))
  if (sorted.length) writeFile(fileOf(testCase), versionedJson(FORMAT, { verdicts: sorted }))
  else fs.rmSync(fileOf(testCase), { force: true })
}

/** A transcript as it stood after some round. */
export function upTo(transcript: Transcript, roundCount: number): Transcript {
  return { ...transcript, rounds: transcript.rounds.slice(0, roundCount) }
}

/** The digests that a trial's outcome rests on: after its first round, and after its last. */
export function judgedDigests(transcript: Transcript): string[] {
  return [...new Set([1, transcript.rounds.length])].map((count) => transcriptDigest(upTo(transcript, count)))
}
