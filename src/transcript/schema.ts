import { z } from 'zod'
import type { Json, Transcript } from './transcript.ts'

/** JSON may nest no deeper than this, so that code which walks it cannot overflow the stack. */
export const MOST_DEPTH = 200

function isJson(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object') return ['string', 'number', 'boolean'].includes(typeof value)
  return value === null || (depth < MOST_DEPTH && Object.values(value).every((field) => isJson(field, depth + 1)))
}

/** Unlike `z.json()`, this bounds the depth and makes no copy. */
export const jsonSchema = z.custom<Json>((value) => isJson(value), `expected JSON of at most ${MOST_DEPTH} levels`)

const stepSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('call'),
    name: z.string(),
    arguments: jsonSchema,
    status: z.enum(['ok', 'error', 'stuck']),
    result: z.string().optional(),
  }),
  z.object({ type: z.literal('remark'), text: z.string() }),
])

const roundSchema = z.object({
  message: z.string(),
  steps: z.array(stepSchema),
  answer: z.object({ text: z.string(), data: jsonSchema.optional() }).optional(),
})

export const transcriptSchema = z.object({
  rounds: z.array(roundSchema),
  showsCalls: z.boolean(),
  model: z.string().optional(),
  messageCount: z.int().nonnegative().optional(),
  skillsLoaded: z.array(z.string()).optional(),
}) satisfies z.ZodType<Transcript>
