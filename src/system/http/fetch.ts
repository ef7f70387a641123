import type { Dispatcher } from 'undici'
import { isLoopback } from './loopback.ts'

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
