import { z } from 'zod'
import { digest } from '../system/files/hash.ts'
import { readVersioned, type StoredFormat, versionedJson } from '../system/files/versioned-json.ts'
import { storedRound, storedTranscript } from '../transcript/schema.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { pinsSchema } from './pins.ts'

const source = z.object({
  kind: z.enum(['import', 'live']),
  /** The format that it was imported from. */
  format: z.string().optional(),
  workspace: z.string().optional(),
  workspaceUrl: z.string().optional(),
  /** Only for a live run: importing the same file twice gives the same bytes. */
  recordedAt: z.string().optional(),
  /** Whether the agent is known to have run the pinned skills. */
  skillsVerified: z.boolean(),
  /** On the last trial, where the live gate wanted more and its budget ran out. */
  unsettled: z.literal(true).optional(),
})

const complaint = z.object({ text: z.string(), url: z.string().optional() })

export type Complaint = z.infer<typeof complaint>

const storedTrial = z.object({
  /** Lets a reader notice that a trial was dropped. */
  of: z.int().positive(),
  source,
  /** What people said was wrong with it. Only an incident has any. */
  complaints: z.array(complaint).optional(),
  pins: pinsSchema,
  transcript: storedTranscript,
})

type StoredTrial = z.infer<typeof storedTrial>
/** One sample of the agent's work on a case. */
export type Trial = Omit<StoredTrial, 'of'>

// Compiled, because a replay checks every step of every recording.
const FORMAT: StoredFormat<StoredTrial> = { version: 1, schema: z.compile(storedTrial) }

export function trialJson({ source, complaints, pins, transcript }: Trial, of: number): string {
  return versionedJson(FORMAT, { of, source, complaints, pins, transcript: storedTranscript.encode(transcript) })
}

export function readTrial(file: string, remedy: string): StoredTrial | undefined {
  return readVersioned(file, FORMAT, remedy)
}

export function transcriptDigest({ rounds }: Transcript): string {
  return digest(JSON.stringify(rounds.map((round) => storedRound.encode(round))))
}

/** Tells one sample from another, even where a live agent gave the very same transcript again. */
export function trialId({ source, transcript }: Trial): string {
  return digest(`${transcriptDigest(transcript)}${source.recordedAt ?? ''}`).slice(0, 10)
}
