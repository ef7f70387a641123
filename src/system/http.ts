import type { Dispatcher } from 'undici'
import { messageOf, systemCode } from './errors.ts'

const MOST_REDIRECTS = 5
const REDIRECTS = [301, 302, 303, 307, 308]
/** A model may think, and a stream may be silent, for longer than undici's 300 s. Callers keep their own deadlines. */
const PATIENT = { headersTimeout: 0, bodyTimeout: 0 }
const dispatchers = new Map<string, Dispatcher>()

function proxyNamed(name: string): string {
  const value = (process.env[name.toLowerCase()] || process.env[name] || '').trim()
  return !value || value.includes('://') ? value : `http://${value}`
}

async function dispatcherFor(url: URL): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent } = await import('undici')
  const [httpProxy, httpsProxy] = isLoopback(url) ? [] : [proxyNamed('HTTP_PROXY'), proxyNamed('HTTPS_PROXY')]
  const route = httpProxy || httpsProxy ? `${httpProxy} ${httpsProxy}` : ''
  // Plain HTTP is forwarded, as curl does it: many proxies allow a tunnel only to port 443.
  const dispatcher =
    dispatchers.get(route) ??
    (route ? new EnvHttpProxyAgent({ ...PATIENT, httpProxy, httpsProxy, proxyTunnel: false }) : new Agent(PATIENT))
  dispatchers.set(route, dispatcher)
  return dispatcher
}

/**
 * The product's only `fetch`. It has no timeouts of its own, honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY except for
 * loopback, and follows redirects only within an origin, because any header or body may hold a credential.
 */
export async function httpFetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  const { fetch } = await import('undici')
  const request = new Request(input, { ...init, signal: null })
  const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined)
  const headers = new Headers(request.headers)
  let url = new URL(request.url)
  let method = request.method
  let body = request.body ? await request.arrayBuffer() : undefined
  const dispatcher = await dispatcherFor(url)

  for (let redirects = 0; ; redirects++) {
    const response = await fetch(url, { method, headers: [...headers], body, signal, dispatcher, redirect: 'manual' })
    const location = REDIRECTS.includes(response.status) ? response.headers.get('location') : null
    if (location === null || request.redirect === 'manual') return response
    await response.body?.cancel()

    const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined
    if (next?.origin !== url.origin) {
      throw new Error(
        `it redirects to another origin (${next?.origin ?? 'not a valid address'}), where credentials are not sent. If that address is right, use it directly`,
      )
    }
    if (request.redirect === 'error') throw new Error('it redirects, which this request does not allow')
    if (redirects === MOST_REDIRECTS) throw new Error(`it redirects more than ${MOST_REDIRECTS} times`)
    if (response.status === 303 ? method !== 'HEAD' : response.status < 303 && method === 'POST') {
      method = 'GET'
      body = undefined
      for (const name of ['content-type', 'content-length', 'content-encoding']) headers.delete(name)
    }
    url = next
  }
}

/** Whether an address is on this machine. `URL` has already put every spelling of an IP address in one form. */
export function isLoopback({ hostname }: URL): boolean {
  return /^(?:(?:.+\.)?localhost\.?|127\.\d+\.\d+\.\d+|0\.0\.0\.0|\[::1\]|\[::ffff:7f\w\w:\w+\])$/.test(hostname)
}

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

/** The wait that a Retry-After header asks for, in either of its forms: seconds, or a date. */
export function retryAfterMs(header: string | null | undefined, now = Date.now()): number | undefined {
  const value = header?.trim() ?? ''
  if (/^\d+(?:\.\d+)?$/.test(value)) return Number(value) * 1000
  const date = /^[a-z]{3}/i.test(value) ? Date.parse(value) : Number.NaN
  return Number.isNaN(date) ? undefined : Math.max(0, date - now)
}
