import { timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import type { z } from 'zod'
import { ReplayerError } from '../../system/errors.ts'
import { sha256 } from '../../system/files/hash.ts'
import { firstFault } from '../../system/files/schema-fault.ts'
import { decode } from '../../system/text/encoding.ts'

/** A request that is turned down, with the HTTP status to answer it with. */
export class Refusal extends ReplayerError {
  readonly status: number

  constructor(status: number, message: string) {
    super(message)
    this.status = status
  }
}

export const LOOPBACK = '127.0.0.1'

/** Keeps out other sites' pages, including one whose name has been pointed at this machine. */
export function requireOwnOrigin({ headers, socket }: IncomingMessage): void {
  const host = headers.host?.toLowerCase()
  const own = [LOOPBACK, 'localhost'].map((name) => new URL(`http://${name}:${socket.localPort}`).host)
  if (!host || !own.includes(host)) throw new Refusal(403, `The Host header must be ${own.join(' or ')}.`)
  if (headers.origin !== undefined && headers.origin !== `http://${host}`)
    throw new Refusal(403, `Requests from another origin are refused. Open http://${host} itself.`)
}

export function requireToken({ headers }: IncomingMessage, token: string): void {
  const given = /^Bearer +(\S.*)$/i.exec(headers.authorization ?? '')?.[1] ?? ''
  // Hashes have one length, so the time taken tells nothing of the token's.
  if (timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(token)))) return
  throw new Refusal(
    401,
    `The token is ${given ? 'wrong' : 'missing'}. Send the server's INVESTIBOOK_TOKEN, or the token in the link that it printed, as a bearer token.`,
  )
}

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
