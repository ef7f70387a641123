import { messageOf, systemCode } from '../errors.ts'

const DROPPED = /^(?:ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH_MISMATCH)$/
const FAULTS: readonly (readonly [code: RegExp, words: string])[] = [
  [/^ECONNREFUSED$/, 'the connection was refused'],
  [/^(?:ENOTFOUND|EAI_AGAIN)$/, 'the host name was not found'],
  [/^E(?:HOST|NET)UNREACH$/, 'the host cannot be reached'],
  [/^(?:ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT)$/, 'the connection timed out'],
  [DROPPED, 'the connection was closed before the reply was complete'],
  [/CERT|^UNABLE_TO_VERIFY/, 'its TLS certificate is not trusted (NODE_EXTRA_CA_CERTS adds a private authority)'],
  [/^ERR_SSL_|^EPROTO$/, 'the TLS handshake failed (the server may speak plain http)'],
  [/^HPE_/, 'the reply was not HTTP'],
  [/^TimeoutError$/, 'it did not answer in time'],
  [/^AbortError$/, 'the request was stopped'],
]

/** An error and what lies behind it. `fetch` says only "fetch failed", and keeps the reason in a cause. */
function causesOf(error: unknown, depth = 8): Error[] {
  if (!(error instanceof Error) || depth === 0) return []
  return [error, ...causesOf(error instanceof AggregateError ? error.errors[0] : error.cause, depth - 1)]
}

/** Why a request got no whole reply, as a clause: "the connection was refused". */
export function describeNetworkFault(error: unknown): string {
  const causes = causesOf(error)
  const codes = causes.map((cause) => systemCode(cause) ?? cause.name)
  const known = FAULTS.find(([pattern]) => codes.some((code) => pattern.test(code)))
  return known?.[1] ?? messageOf(causes.at(-1) ?? error)
}

/** Whether a connection was made and then lost, which another try may cure. */
export function wasDropped(error: unknown): boolean {
  return causesOf(error).some((cause) => DROPPED.test(systemCode(cause) ?? ''))
}
