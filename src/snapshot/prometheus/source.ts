import { z } from 'zod'
import { retry, within } from '../../system/deadline.ts'
import { ReplayerError } from '../../system/errors.ts'
import { describeNetworkFault, httpFetch, retryAfterMs } from '../../system/http.ts'
import { createRedactor } from '../../system/redact/redact.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { fieldsOf, textOf, unpack } from '../../transcript/reading/rows.ts'
import { MEGABYTE } from '../store.ts'
import type { FreezeContext } from '../visit.ts'

const MOST_REPLY_BYTES = 32 * MEGABYTE
const PATIENCE_MS = 180_000
const TRIES = 3

/** The server, or this process, cannot hold the answer. A part of it may be asked for. */
export class TooLarge extends ReplayerError {}

class Passing extends ReplayerError {
  wait?: number
}

/** The Prometheus that is being frozen. Its credential goes to no other address. */
export class Source {
  /** With no credential. */
  readonly url: string
  readonly warnings = new Set<string>()
  readonly #headers: Record<string, string>
  readonly #signal: AbortSignal
  readonly #redact: (text: string) => string

  constructor(given: string, { project: { env }, signal }: FreezeContext) {
    const url = URL.parse(given)
    if (!url || !/^https?:$/.test(url.protocol))
      throw new ReplayerError('--prometheus takes the address of a server, such as http://localhost:9090.')
    const login = url.username && Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64')
    const token = env.PROMETHEUS_TOKEN?.trim()
    this.url = url.origin + url.pathname.replace(/\/(?:graph|query|api\/v1(?:\/.*)?)?$/, '')
    this.#headers = {
      ...((login || token) && { authorization: login ? `Basic ${login}` : `Bearer ${token}` }),
      ...(env.PROMETHEUS_TENANT && { 'x-scope-orgid': env.PROMETHEUS_TENANT }),
    }
    this.#redact = createRedactor({ secrets: [login, token ?? ''].filter(Boolean) })
    this.#signal = signal
  }

  get<T>(route: string, query: [string, string][], schema: z.ZodType<T>): Promise<T> {
    const once = (): Promise<T> =>
      within({ ms: PATIENCE_MS, stop: this.#signal }, (signal) => this.#once(route, query, schema, signal))
    const waitAfter = (error: unknown, tries: number): number | undefined =>
      error instanceof Passing && tries < TRIES ? Math.min(error.wait ?? 250 * tries, 30_000) : undefined
    return retry(once, waitAfter, this.#signal)
  }

  async #once<T>(route: string, query: [string, string][], schema: z.ZodType<T>, signal: AbortSignal): Promise<T> {
    const said = (cause: string, remedy: string): string =>
      this.#redact(`Cannot read ${this.url}, so nothing was changed: ${cause}. ${remedy}`)
    const chunks: Uint8Array[] = []
    let response: Response
    try {
      response = await httpFetch(`${this.url}/api/v1/${route}?${new URLSearchParams(query)}`, {
        headers: this.#headers,
        signal,
      })
      let size = 0
      for await (const chunk of response.body ?? []) {
        size += chunk.length
        if (size > MOST_REPLY_BYTES) throw new TooLarge(said('a reply is too large', 'Narrow --match.'))
        chunks.push(chunk)
      }
    } catch (error) {
      throw error instanceof TooLarge
        ? error
        : new Passing(said(describeNetworkFault(error), 'Check the address, then run again.'))
    }
    const { status, headers } = response
    const text = Buffer.concat(chunks).toString()
    const reply = fieldsOf(unpack(text))
    const { data } = schema.safeParse(reply.data)
    for (const warning of z.array(z.string()).catch([]).parse(reply.warnings)) this.warnings.add(warning)
    if (reply.status === 'success' && data !== undefined) return data
    const words = `it answered ${status}: ${oneLine(textOf(reply.error) ?? text)}`
    if (status === 401 || status === 403)
      throw new ReplayerError(said(words, 'Put a token that may query it in PROMETHEUS_TOKEN.'))
    if (status === 422 || reply.errorType === 'timeout') throw new TooLarge(said(words, 'Narrow --match.'))
    if (status !== 429 && status < 500)
      throw new ReplayerError(said(words, 'Give the address under which /api/v1/query lies.'))
    throw Object.assign(new Passing(said(words, 'Run again.')), { wait: retryAfterMs(headers.get('retry-after')) })
  }
}
