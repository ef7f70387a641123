import { z } from 'zod'
import { digest } from '../system/files/hash.ts'
import { readVersioned, type StoredFormat, versionedJson } from '../system/files/versioned-json.ts'
import type { Json, Round, Transcript } from '../transcript/transcript.ts'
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

// Text of several lines is stored as a list of them, so that a diff shows the line that changed.
const isLines = (value: unknown): boolean =>
  typeof value === 'string' || (Array.isArray(value) && value.every((line) => typeof line === 'string'))
const lines = z
  .custom<string | string[]>(isLines, 'expected text or a list of lines')
  .transform((value) => (typeof value === 'string' ? value : value.join('\n')))
const json = z.custom<Json>((value) => value !== undefined, 'expected a value')

const step = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('call'),
    name: z.string(),
    arguments: json,
    status: z.enum(['ok', 'error', 'stuck']),
    result: lines.optional(),
  }),
  z.object({ type: z.literal('remark'), text: lines }),
])

const round = z.object({
  message: lines,
  steps: z.array(step),
  answer: z.object({ text: lines, data: json.optional() }).optional(),
})

const storedTrial = z.object({
  of: z.int().positive(),
  source,
  complaints: z.array(complaint).optional(),
  pins: pinsSchema,
  transcript: z.object({
    showsCalls: z.boolean(),
    model: z.string().optional(),
    messageCount: z.int().optional(),
    skillsLoaded: z.array(z.string()).optional(),
    rounds: z.array(round),
  }),
})

// Compiled, because a replay checks every step of every recording.
const FORMAT: StoredFormat<StoredTrial> = { version: 1, schema: z.compile(storedTrial) }

function split(text: string): string | string[] {
  return text.includes('\n') ? text.split('\n') : text
}

/** Spells every key out, so that the bytes do not depend on the order in which an importer set them. */
function storedRound({ message, steps, answer }: Round): object {
  return {
    message: split(message),
    steps: steps.map((one) =>
      one.type === 'remark'
        ? { type: one.type, text: split(one.text) }
        : {
            type: one.type,
            name: one.name,
            arguments: one.arguments,
            status: one.status,
            result: one.result && split(one.result),
          },
    ),
    answer: answer && { text: split(answer.text), data: answer.data },
  }
}

export function trialJson({ source, complaints, pins, transcript }: Trial, of: number): string {
  const { showsCalls, model, messageCount, skillsLoaded, rounds } = transcript
  const stored = { showsCalls, model, messageCount, skillsLoaded, rounds: rounds.map(storedRound) }
  return versionedJson(FORMAT, { of, source, complaints, pins, transcript: stored })
}

export function readTrial(file: string, remedy: string): StoredTrial | undefined {
  return readVersioned(file, FORMAT, remedy)
}

export function transcriptDigest({ rounds }: Transcript): string {
  return digest(JSON.stringify(rounds.map(storedRound)))
}

/** Tells one sample from another, even where a live agent gave the very same transcript again. */
export function trialId({ source, transcript }: Trial): string {
  return digest(`${transcriptDigest(transcript)}${source.recordedAt ?? ''}`).slice(0, 10)
}
