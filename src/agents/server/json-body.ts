import type { IncomingMessage } from 'node:http'
import type { z } from 'zod'
import { decode } from '../../system/files/read.ts'
import { firstFault } from '../../system/files/schema-fault.ts'
import { Refusal } from './refusal.ts'

const MOST_BYTES = 1024 * 1024

/** A request's JSON. No body counts as `{}`. `example` shows a caller what was wanted. */
export async function readBody<T>(request: IncomingMessage, schema: z.ZodType<T>, example: string): Promise<T> {
  const chunks: Buffer[] = []
  let size = 0
  // Too much is still read, and dropped: a client that is cut off while sending never sees the reply.
  for await (const chunk of request) {
    size += chunk.length
    if (size <= MOST_BYTES) chunks.push(chunk)
  }
  if (size > MOST_BYTES) throw new Refusal(413, 'The request is over the limit of 1 MB. Send less at a time.')
  let value: unknown
  try {
    value = JSON.parse(decode(Buffer.concat(chunks), 'The request') || '{}')
  } catch {
    throw new Refusal(400, `The request is not JSON in UTF-8. Send ${example}.`)
  }
  const { data, error } = schema.safeParse(value)
  if (error) throw new Refusal(400, `The request has the wrong shape: ${firstFault(error).message}. Send ${example}.`)
  return data
}
