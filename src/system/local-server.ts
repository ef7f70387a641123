import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import { getRequestListener, type HttpBindings } from '@hono/node-server'
import { type Context, Hono } from 'hono'
import { methodNotAllowed } from 'hono/method-not-allowed'
import { timingSafeEqual } from 'hono/utils/buffer'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import type { z } from 'zod'
import { messageOf, ReplayerError, systemCode } from './errors.ts'
import { firstFault } from './files/schema-fault.ts'
import type { Redact } from './redact/redact.ts'
import { decode } from './text/encoding.ts'
import { oneLine } from './text/shorten.ts'

export type LocalApp = Hono<{ Bindings: HttpBindings }>

/** A request that is turned down, with the HTTP status to answer it with. */
export class Refusal extends ReplayerError {
  readonly status: ContentfulStatusCode

  constructor(status: ContentfulStatusCode, message: string) {
    super(message)
    this.status = status
  }
}

const LOOPBACK = '127.0.0.1'
const MOST_BYTES = 1024 * 1024
const HEADERS = {
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
}

export function newToken(): string {
  return randomBytes(24).toString('hex')
}

/** Keeps out other sites' pages, including one whose name has been pointed at this machine. */
function requireOwnOrigin({ headers, socket }: http.IncomingMessage): void {
  const host = headers.host?.toLowerCase()
  const own = [LOOPBACK, 'localhost'].map((name) => new URL(`http://${name}:${socket.localPort}`).host)
  if (!host || !own.includes(host)) throw new Refusal(403, `The Host header must be ${own.join(' or ')}.`)
  if (headers.origin !== undefined && headers.origin !== `http://${host}`)
    throw new Refusal(403, `Requests from another origin are refused. Open http://${host} itself.`)
}

interface AppOptions {
  /** Served at `/` with no token, so it must hold no data. */
  page: { html: string; policy: string }
  token: string
  /** Where a caller finds the token. */
  tokenAdvice: string
  redact: Redact
}

/** An app whose other routes all need the token, and whose faults are `{ error }`. */
export function localApp({ page, token, tokenAdvice, redact }: AppOptions): LocalApp {
  const app: LocalApp = new Hono({ strict: false })
  app.use(async (c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value)
    c.header('content-security-policy', `${page.policy}; frame-ancestors 'none'`)
    requireOwnOrigin(c.env.incoming)
    await next()
  })
  app.get('/', (c) => c.html(page.html))
  app.get('/favicon.ico', (c) => c.body(null, 204))
  app.use(async (c, next) => {
    const given = /^Bearer +(\S.*)$/i.exec(c.req.header('authorization') ?? '')?.[1] ?? ''
    if (await timingSafeEqual(given, token)) return next()
    c.header('www-authenticate', 'Bearer')
    throw new Refusal(401, `The token is ${given ? 'wrong' : 'missing'}. ${tokenAdvice}`)
  })
  app.use(
    methodNotAllowed({
      app,
      onMethodNotAllowed(c, all): Response {
        const methods = all.filter((method) => method !== 'HEAD')
        return c.json({ error: `This route takes ${methods.join(' or ')}.` }, 405, { allow: methods.join(', ') })
      },
    }),
  )
  app.notFound((c) => c.json({ error: `There is no route ${oneLine(redact(c.req.path), 100)}.` }, 404))
  return app.onError((error, c) =>
    c.json({ error: redact(messageOf(error)) }, error instanceof Refusal ? error.status : 500),
  )
}

/** A request's JSON. No body counts as `{}`. `example` shows a caller what was wanted. */
export async function readBody<T>(c: Context, schema: z.ZodType<T>, example: string): Promise<T> {
  // Too much is still read: a client that is cut off while sending never sees the reply.
  const bytes = new Uint8Array(await c.req.arrayBuffer())
  if (bytes.length > MOST_BYTES) throw new Refusal(413, 'The request is over the limit of 1 MB. Send less at a time.')
  let value: unknown
  try {
    value = JSON.parse(decode(bytes, 'The request') || '{}')
  } catch {
    throw new Refusal(400, `The request is not JSON in UTF-8. Send ${example}.`)
  }
  const { data, error } = schema.safeParse(value)
  if (error) throw new Refusal(400, `The request has the wrong shape: ${firstFault(error).message}. Send ${example}.`)
  return data
}

export interface LocalServer {
  url: string
  close(): Promise<void>
}

export async function listen(app: LocalApp, port: number): Promise<LocalServer> {
  const server = http.createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }))
  try {
    await once(server.listen(port, LOOPBACK), 'listening')
  } catch (error) {
    const cause = systemCode(error) === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${messageOf(error)})`
    throw new ReplayerError(`Port ${port} ${cause}. Choose another with --port, or a free one with --port 0.`)
  }
  const address = server.address()
  return {
    url: `http://${LOOPBACK}:${address && typeof address === 'object' ? address.port : port}`,
    async close(): Promise<void> {
      await once(server.close(), 'close', { signal: AbortSignal.timeout(500) }).catch(() =>
        server.closeAllConnections(),
      )
    },
  }
}
