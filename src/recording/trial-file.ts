import path from 'node:path'
import { z } from 'zod'
import { digest } from '../system/files/hash.ts'
import { readVersionedJson, type StoredFormat, versionedJson } from '../system/files/versioned-json.ts'
import type { Redact } from '../system/redact/redact.ts'
import { redactTranscript } from '../transcript/redact-transcript.ts'
import { storedRound, storedTranscript } from '../transcript/schema.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { pinsSchema } from './pins.ts'
import { checkSeals, type Stored, sealSchema, sealsFor } from './seal.ts'
import { snapshotUse } from './snapshot-use.ts'

const source = z.object({
  kind: z.enum(['import', 'live']),
  /** The format that it was imported from. */
  format: z.string().optional(),
  /** The release that imported it. Another may read the same file differently. */
  readBy: z.string().optional(),
  workspace: z.string().optional(),
  workspaceUrl: z.string().optional(),
  /** Only for a live run: importing the same file twice gives the same bytes. */
  recordedAt: z.string().optional(),
  /** Whether the agent is known to have run the pinned skills. */
  skillsVerified: z.boolean(),
  /** Where it ran in a snapshot. */
  snapshot: snapshotUse.optional(),
  /** On the last trial, where the live gate wanted more and was stopped: by its budget, an error or Ctrl-C. */
  unsettled: z.literal(true).optional(),
  /** How many trials with the same pins its recording took the place of. */
  replaces: z.int().positive().optional(),
  /** On a control: when the first of the trials that it answers was recorded. It says nothing about any others. */
  controlFor: z.string().optional(),
})

const complaint = z.object({ text: z.string(), url: z.string().optional() })

export type Complaint = z.infer<typeof complaint>

const storedTrial = z.object({
  /** Lets a reader notice that a trial was dropped. */
  of: z.int().positive(),
  seal: sealSchema.optional(),
  source,
  /** What people said was wrong with it. Only an incident has any. */
  complaints: z.array(complaint).optional(),
  pins: pinsSchema,
  transcript: storedTranscript,
})

type StoredTrial = z.infer<typeof storedTrial>
/** One sample of the agent's work on a case. */
export type Trial = Omit<StoredTrial, 'of' | 'seal'> & { stored?: Stored }

// Compiled, because a replay checks every step of every recording.
const FORMAT: StoredFormat<StoredTrial> = { version: 1, schema: z.compile(storedTrial) }

const described = storedTrial.pick({ source: true, complaints: true, pins: true })

/** What a trial's file holds, beside its seal. */
export function contentOfTrial({ source, complaints, pins, transcript }: Trial): object {
  // Parsing puts the keys in one order, whichever command made the trial.
  return {
    ...described.parse({ source, complaints, pins }),
    transcript: storedTranscript.encode(transcript),
  }
}

/** The files of one recording of a case, sealed. */
export function trialTexts(id: string, trials: readonly Trial[]): string[] {
  const contents = trials.map((trial) => ({ json: contentOfTrial(trial), stored: trial.stored }))
  const seals = sealsFor(id, contents)
  return contents.map(({ json }, index) => versionedJson(FORMAT, { of: trials.length, seal: seals[index], ...json }))
}

/** A trial's file, before its seal is checked. */
export type TrialFile = StoredTrial & { name: string; json: object }

export function readTrialFile(file: string, remedy: string): TrialFile | undefined {
  const read = readVersionedJson(file, FORMAT, remedy)
  return read && { ...read.data, name: path.basename(file), json: read.json }
}

/** The trials in the files of one recording. */
export function trialsOf(files: readonly TrialFile[]): Trial[] {
  const checked = checkSeals(files)
  return files.map(({ source, complaints, pins, transcript }, index) => ({
    source,
    ...(complaints && { complaints }),
    pins,
    transcript,
    stored: checked[index],
  }))
}

/** A trial under today's redaction. Its pins, and what is known of its seal, stay as they are. */
export function redactTrial(trial: Trial, redact: Redact): Trial {
  const { source, complaints, transcript } = trial
  const { workspaceUrl, snapshot } = source
  const misses =
    snapshot?.misses.map(({ call, add }) => ({ call: redact(call), ...(add && { add: redact(add) }) })) ?? []
  return {
    ...trial,
    source: {
      ...source,
      ...(workspaceUrl && { workspaceUrl: redact(workspaceUrl) }),
      ...(snapshot && { snapshot: { ...snapshot, misses } }),
    },
    ...(complaints && { complaints: complaints.map((one) => ({ ...one, text: redact(one.text) })) }),
    transcript: redactTranscript(transcript, redact),
  }
}

export function transcriptDigest({ rounds }: Transcript): string {
  return digest(JSON.stringify(rounds.map((round) => storedRound.encode(round))))
}

/** Tells one sample from another, even where a live agent gave the very same transcript again. */
export function trialId({ source, transcript }: Trial): string {
  return digest(`${transcriptDigest(transcript)}${source.recordedAt ?? ''}`).slice(0, 10)
}
