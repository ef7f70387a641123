import { Readable } from 'node:stream'
import { retry, within } from '../../system/deadline.ts'
import { ReplayerError } from '../../system/errors.ts'
import { MOST_FILE_BYTES } from '../../system/files/read.ts'
import { describeNetworkFault, httpFetch, retryAfterMs, wasDropped } from '../../system/http.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { decode, decodeLoosely } from '../../system/text/encoding.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { changeRoute, type Route, type RouteKey, type Routes } from './routes.ts'

export interface Connection {
  baseUrl: string
  token?: string
  /** Where the token is set, for messages. */
  tokenSource: string
  routes: Routes
  redact: Redact
  /** The deadline of each request but the stream. */
  requestMs: number
  /** The first pause before trying again. Later ones double. */
  pauseMs: number
}

export interface Exchange {
  route: Route
  body?: object
  signal?: AbortSignal
  /** A status that is as good as success. */
  tolerated?: number
  /** Called as each try begins, and again with its status. */
  onTry?(status?: number): void
}

/** A step that failed. `status` is set where the backend refused the request. */
export class StepError extends ReplayerError {
  readonly status?: number

  constructor(message: string, status?: number) {
    super(message)
    this.status = status
  }
}

export const SEE_LOG = "See the backend's log, then try again."
const MOST_TRIES = 5
const LONGEST_WAIT_MS = 60_000
const MOST_QUOTED_CHARS = 65_536
/** Requests that do no harm when they arrive twice. */
const REPEATABLE: readonly RouteKey[] = ['sources', 'read', 'stop']

interface Failure {
  cause: string
  remedy: string
  status?: number
  retry?: boolean
  waitMs?: number
}

/** One try that failed, on its way to another try or to a StepError. */
class FailedTry extends Error {
  readonly failure: Failure

  constructor(failure: Failure) {
    super(failure.cause)
    this.failure = failure
  }
}

export function stepError(connection: Connection, route: Route, { cause, remedy, status }: Failure): StepError {
  const request = `${route.method} ${connection.baseUrl}${route.path}`
  return new StepError(connection.redact(`Cannot ${route.purpose} (${request}): ${cause}. ${remedy}`), status)
}

/** The backend's own words, in brackets. They are redacted first, because a cut could disguise a secret. */
export function quote({ redact }: Connection, text: string): string {
  const excerpt = oneLine(redact(text.trimStart().slice(0, MOST_QUOTED_CHARS))).replace(/\p{Cc}/gu, ' ')
  return excerpt && ` (${excerpt})`
}

function refusal(connection: Connection, { key }: Route, response: Response, text: string): Failure {
  const { status } = response
  const { token, tokenSource } = connection
  const cause = `HTTP ${status}${quote(connection, text)}`
  const failure = { cause, status, waitMs: retryAfterMs(response.headers.get('retry-after')) }
  if (status === 401 || status === 403) {
    const remedy = token ? 'The token may have expired, or lack access. Renew' : 'No token was sent. Set'
    return { ...failure, remedy: `${remedy} ${tokenSource}.` }
  }
  if (status === 409 && key === 'diagnose') {
    const remedy = 'Wait for the run in that workspace to end, or stop it there.'
    return { ...failure, cause: `the agent is busy, ${cause}`, remedy, retry: true }
  }
  if (status === 429) {
    const remedy = 'Lower `concurrency`, or try later.'
    return { ...failure, cause: `the rate limit was reached, ${cause}`, remedy, retry: true }
  }
  if (status === 407) return { ...failure, remedy: 'Put credentials in the address of the proxy, or set NO_PROXY.' }
  if (status >= 500) return { ...failure, remedy: SEE_LOG, retry: REPEATABLE.includes(key) }
  const suspect = status === 404 && key !== 'create' ? 'that the workspace exists' : 'the address'
  return { ...failure, remedy: `Check ${suspect}. ${changeRoute(key)}` }
}

async function bytesOf({ body }: Response, most: number, signal?: AbortSignal): Promise<Buffer> {
  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of body ? Readable.fromWeb(body, { signal }) : []) {
    chunks.push(chunk)
    size += chunk.length
    if (size > most) break
  }
  return Buffer.concat(chunks)
}

async function tryOnce<T>(
  connection: Connection,
  { route, body, signal: stop, tolerated, onTry }: Exchange,
  consume: (response: Response) => Promise<T>,
  signal: AbortSignal,
): Promise<T> {
  const { baseUrl, token, requestMs } = connection
  let response: Response
  try {
    signal.throwIfAborted()
    onTry?.()
    response = await httpFetch(baseUrl + route.path, {
      method: route.method,
      headers: {
        accept: route.key === 'diagnose' ? 'text/event-stream' : 'application/json',
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body && { 'content-type': 'application/json' }),
      },
      body: body && JSON.stringify(body),
      signal,
    })
    onTry?.(response.status)
    if (response.ok || response.status === tolerated) return await consume(response)
  } catch (error) {
    if (error instanceof StepError) throw error
    if (stop?.aborted) throw new FailedTry({ cause: 'the backend had not answered', remedy: SEE_LOG })
    if (signal.aborted) throw new FailedTry({ cause: `it did not answer in ${requestMs / 1000} s`, remedy: SEE_LOG })
    const remedy = 'Check the address, that the backend is running, and any proxy.'
    throw new FailedTry({
      cause: describeNetworkFault(error),
      remedy,
      retry: REPEATABLE.includes(route.key) && wasDropped(error),
    })
  }
  // A stream has no deadline, but its refusal does.
  const said = within({ ms: requestMs }, (late) => bytesOf(response, MOST_QUOTED_CHARS, late))
  throw new FailedTry(refusal(connection, route, response, await said.then(decodeLoosely, () => '')))
}

/** Makes a request. It is made again only where it was refused, or where a repeat does no harm. */
export async function exchange<T>(
  connection: Connection,
  request: Exchange,
  consume: (response: Response) => Promise<T>,
): Promise<T> {
  const limits = { ms: request.route.key === 'diagnose' ? undefined : connection.requestMs, stop: request.signal }
  let [tried, waitMs] = [0, 0]
  function waitAfter(error: unknown, tries: number): number | undefined {
    if (!(error instanceof FailedTry)) return undefined
    tried = tries
    waitMs = Math.max(error.failure.waitMs ?? 0, connection.pauseMs * 2 ** (tries - 1))
    return error.failure.retry && tries < MOST_TRIES && waitMs <= LONGEST_WAIT_MS ? waitMs : undefined
  }
  try {
    return await retry(
      () => within(limits, (signal) => tryOnce(connection, request, consume, signal)),
      waitAfter,
      request.signal,
    )
  } catch (error) {
    if (!(error instanceof FailedTry)) throw error
    const asked = waitMs > LONGEST_WAIT_MS ? `, and it asks for a wait of ${Math.ceil(waitMs / 1000)} s` : ''
    const cause = `${error.message}${tried > 1 ? `, after ${tried} tries` : ''}${asked}`
    throw stepError(connection, request.route, { ...error.failure, cause })
  }
}

/** A request whose whole reply is text. */
export function requestText(connection: Connection, request: Exchange): Promise<string> {
  const { route } = request
  return exchange(connection, request, async (response) => {
    const bytes = await bytesOf(response, MOST_FILE_BYTES)
    if (bytes.length > MOST_FILE_BYTES) {
      const cause = `the reply is over the limit of ${MOST_FILE_BYTES / 2 ** 20} MB`
      throw stepError(connection, route, { cause, remedy: 'Have the tools return less.' })
    }
    const text = decode(bytes, 'the reply')
    if (!/^\s*<(?:!doctype html|html)/i.test(text)) return text
    throw stepError(connection, route, {
      cause: `the reply is an HTML page${quote(connection, text)}`,
      remedy: `Check that the address is the API's, and not a web app's or a login page's. ${changeRoute(route.key)}`,
    })
  })
}
