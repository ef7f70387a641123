import { timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { sha256 } from '../../system/files/hash.ts'
import { Refusal } from './refusal.ts'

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
