import { z } from 'zod'
import type { Json } from './transcript.ts'

/** JSON may nest no deeper than this, so that code which walks it cannot overflow the stack. */
export const MOST_DEPTH = 200

function isJson(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object') return ['string', 'number', 'boolean'].includes(typeof value)
  return value === null || (depth < MOST_DEPTH && Object.values(value).every((field) => isJson(field, depth + 1)))
}

/** Unlike `z.json()`, this bounds the depth and makes no copy. */
export const jsonSchema = z.custom<Json>((value) => isJson(value), `expected JSON of at most ${MOST_DEPTH} levels`)

/** A file's text was parsed as JSON, and its depth was bounded where it first came in, so a replay need not walk it. */
const json = z.custom<Json>((value) => value !== undefined, 'expected a value')

const isLines = (value: unknown): boolean =>
  typeof value === 'string' || (Array.isArray(value) && value.every((line) => typeof line === 'string'))

/** Text of several lines is stored as a list of them, so that a diff shows the line that changed. */
const text = z.codec(z.custom<string | string[]>(isLines, 'expected text or a list of lines'), z.string(), {
  decode: (stored) => (typeof stored === 'string' ? stored : stored.join('\n')),
  encode: (whole) => (whole.includes('\n') ? whole.split('\n') : whole),
})

export const storedCall = z.object({
  type: z.literal('call'),
  name: z.string(),
  arguments: json,
  status: z.enum(['ok', 'error', 'stuck']),
  result: text.optional(),
  subagent: z.literal(true).optional(),
  refused: z.literal(true).optional(),
})

export const storedRemark = z.object({ type: z.literal('remark'), text })

export const storedAnswer = z.object({ text, data: json.optional() })

export const storedRound = z.object({
  message: text,
  steps: z.array(z.discriminatedUnion('type', [storedCall, storedRemark])),
  answer: storedAnswer.optional(),
})

const amount = z.number().nonnegative().optional()

export const storedUsage = z.object({
  inputTokens: amount,
  cachedTokens: amount,
  outputTokens: amount,
  cost: amount,
  seconds: amount,
})

/**
 * Decodes a transcript from a trial's file, and encodes one for it. Keys are written in this order, and verdicts are
 * keyed on the encoded rounds: so move no key, and make a new one optional.
 */
export const storedTranscript = z.object({
  showsCalls: z.boolean(),
  model: z.string().optional(),
  messageCount: z.int().nonnegative().optional(),
  skillsLoaded: z.array(z.string()).optional(),
  skillsInjected: z.array(z.string()).optional(),
  unread: z.array(z.string()).optional(),
  usage: storedUsage.optional(),
  rounds: z.array(storedRound),
})

/** The same with every text whole, as a program holds it. A fault in `rounds` says most, and is named first. */
export const transcriptSchema = z.output(storedTranscript.pick({ rounds: true }).extend(storedTranscript.shape))
