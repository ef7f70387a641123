import { z } from 'zod'
import { digest } from '../system/files/hash.ts'
import { readVersioned, type StoredFormat, versionedJson } from '../system/files/versioned-json.ts'
import { storedRound, storedTranscript } from '../transcript/schema.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { type Pins, pinsSchema } from './pins.ts'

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

/** One sample of the agent's work on a case. */
export interface Trial {
  source: z.infer<typeof source>
  pins: Pins
  transcript: Transcript
  /** What people said was wrong with it. Only an incident has any. */
  complaints?: Complaint[]
}

/** `of` lets a reader notice that a trial was dropped. */
export interface StoredTrial extends Trial {
  of: number
}

const storedTrial = z.object({
  of: z.int().positive(),
  source,
  complaints: z.array(complaint).optional(),
  pins: pinsSchema,
  transcript: storedTranscript,
})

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
