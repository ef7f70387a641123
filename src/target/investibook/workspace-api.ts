import { z } from 'zod'
import { pause } from '../../system/deadline.ts'
import { messageOf } from '../../system/errors.ts'
import { firstFault } from '../../system/files/schema-fault.ts'
import { describeNetworkFault } from '../../system/http.ts'
import { plural } from '../../system/text/shorten.ts'
import { type Imported, loadImporter } from '../../transcript/import.ts'
import { changeRoute, type Route, type RouteKey, resolveRoute } from './routes.ts'
import { jsonIn, readEvents, type StreamEnd, type StreamOptions } from './sse.ts'
import { type Connection, type Exchange, exchange, quote, requestText, SEE_LOG, stepError } from './transport.ts'

export interface Workspace {
  id: string
  skills?: Record<string, string>
}

export interface Stored extends Imported {
  /** The reply as it came. Neither it nor the transcript is redacted. */
  text: string
}

export type DiagnoseOptions = Pick<Exchange, 'signal' | 'onTry'> & Pick<StreamOptions, 'onCall' | 'onText'>

/** Someone who pressed Ctrl-C is waiting for what is done after a failure. */
export const CLEAN_UP_MS = 5000
const LONGEST_POLL_MS = 3000

const createdSchema = z.object({
  id: z.union([z.string().min(1), z.int().transform(String)]),
  skills: z.record(z.string(), z.string()).nullish(),
})
const sourceList = z.array(z.looseObject({ status: z.string().toLowerCase() }))
const sourcesSchema = z.union([sourceList, z.object({ sources: sourceList }).transform(({ sources }) => sources)], {
  error: 'expected a list of {status}',
})
const firstPageSchema = z.object({ has_more: z.literal(true) })

/** The routes of an Investibook backend. */
export class WorkspaceApi {
  readonly baseUrl: string
  /** The first pause before asking again. */
  readonly pauseMs: number
  readonly #connection: Connection

  constructor(connection: Connection) {
    this.baseUrl = connection.baseUrl
    this.pauseMs = connection.pauseMs
    this.#connection = connection
  }

  route(key: RouteKey, id?: string): Route {
    return resolveRoute(this.#connection.routes, key, id)
  }

  /** An error that names a step and its route. */
  fault(route: Route, cause: string, remedy = changeRoute(route.key)): Error {
    return stepError(this.#connection, route, { cause, remedy })
  }

  async create(name: string, signal?: AbortSignal): Promise<Workspace> {
    const { id, skills } = await this.#json(createdSchema, { route: this.route('create'), body: { name }, signal })
    return { id, ...(skills && { skills }) }
  }

  async addSource(id: string, issue: string, signal?: AbortSignal): Promise<void> {
    const body = { type: 'jira', issue_id: issue }
    await requestText(this.#connection, { route: this.route('addSource', id), body, signal })
  }

  /** Starts the preparation, and waits until every source is ready. */
  async prepare(id: string, signal?: AbortSignal): Promise<void> {
    await this.startPreparing(id, signal)
    const route = this.route('sources', id)
    const remedy = 'Check that the ticket exists and that the backend can reach Jira'
    let statuses: string | undefined
    for (let waitMs = this.pauseMs; ; waitMs = Math.min(waitMs * 1.5, LONGEST_POLL_MS)) {
      const sources = await this.sources(id, signal).catch((error: unknown) => {
        if (!signal?.aborted || statuses === undefined) throw error
      })
      const failed = sources?.find(({ status }) => status === 'failed' || status === 'error')
      if (failed) throw this.fault(route, `a source failed${this.#quote(JSON.stringify(failed))}`, `${remedy}.`)
      if (sources?.length && sources.every(({ status }) => status === 'ready')) return
      if (sources) statuses = sources.map(({ status }) => status).join(', ') || 'none is listed'
      if (await pause(waitMs, signal)) continue
      const cause = `a source never became ready${this.#quote(statuses ?? '')}`
      throw this.fault(route, cause, `${remedy}, or raise \`timeout\`.`)
    }
  }

  async startPreparing(id: string, signal?: AbortSignal): Promise<void> {
    await requestText(this.#connection, { route: this.route('prepare', id), signal, tolerated: 409 })
  }

  async sources(id: string, signal?: AbortSignal): Promise<{ status: string }[]> {
    return this.#json(sourcesSchema, { route: this.route('sources', id), signal })
  }

  /** Sends a message, and follows the stream to its end marker. Only the signal limits how long that takes. */
  async diagnose(id: string, message: string, { signal, onTry, onCall, onText }: DiagnoseOptions = {}): Promise<void> {
    const route = this.route('diagnose', id)
    await exchange(this.#connection, { route, body: { message }, signal, onTry }, async ({ body }) => {
      if (!body) throw this.fault(route, 'the reply is empty, where an SSE stream was due')
      let events = 0
      let heardAt = performance.now()
      const onEvent = (): void => {
        events++
        heardAt = performance.now()
      }
      const end = await readEvents(body, { onEvent, onCall, onText }).catch((error: unknown) => {
        const after = `after ${plural(events, 'event')}`
        if (!signal?.aborted)
          throw this.fault(route, `the stream broke ${after}: ${describeNetworkFault(error)}`, SEE_LOG)
        const seconds = Math.round((performance.now() - heardAt) / 1000)
        const state = seconds || !events ? `had been silent for ${seconds} s` : 'was still going'
        throw this.fault(route, `the stream ${state} ${after}`, 'If the agent needs longer, raise `timeout`.')
      })
      this.#requireDone(route, end, events)
    })
  }

  async read(id: string, signal?: AbortSignal): Promise<Stored> {
    const route = this.route('read', id)
    const text = await requestText(this.#connection, { route, signal })
    if (text.trim() === '[]') return { text, format: 'workspace', transcript: { rounds: [], showsCalls: true } }
    if (/"has_more"\s*:\s*true/.test(text) && firstPageSchema.safeParse(jsonIn(text)).success) {
      throw this.fault(route, 'the reply is only one page of the conversation (has_more)')
    }
    const importTranscript = await loadImporter()
    try {
      return { text, ...importTranscript(text, { name: 'the reply' }) }
    } catch (error) {
      const cause = messageOf(error).replace(/^Cannot import the reply: |\. Export the whole transcript.*$/g, '')
      throw this.fault(route, `the reply is no transcript, as ${cause}${this.#quote(text)}`)
    }
  }

  /** A 409 means that nothing was running. */
  async stop(id: string): Promise<void> {
    const signal = AbortSignal.timeout(CLEAN_UP_MS)
    const request = { route: this.route('stop', id), signal, tolerated: 409 }
    await requestText(this.#connection, request)
  }

  async clear(id: string): Promise<void> {
    await requestText(this.#connection, { route: this.route('clear', id) })
  }

  #requireDone(route: Route, end: StreamEnd, events: number): void {
    switch (end.kind) {
      case 'cut':
        throw this.fault(
          route,
          `the stream was cut after ${plural(events, 'event')}, with no end marker`,
          "See the backend's log, and the idle timeout of any proxy.",
        )
      case 'error':
        throw this.fault(route, `the agent sent an error event${this.#quote(end.detail)}`, SEE_LOG)
      case 'not-sse': {
        const kind = end.detail.startsWith('<') ? 'HTML' : 'JSON'
        throw this.fault(route, `the reply is ${kind}, where an SSE stream was due${this.#quote(end.detail)}`)
      }
      case 'too-large':
        throw this.fault(route, `the stream is over the limit of ${end.limit}`, 'Have the tools return less.')
    }
  }

  async #json<T>(schema: z.ZodType<T>, request: Exchange): Promise<T> {
    const text = await requestText(this.#connection, request)
    const value = jsonIn(text)
    const { data, error } = schema.safeParse(value)
    if (!error) return data
    const fault = value === undefined ? 'is not JSON' : `has another shape: ${firstFault(error).message}`
    throw this.fault(request.route, `the reply ${fault}${this.#quote(text)}`)
  }

  #quote(text: string): string {
    return quote(this.#connection, text)
  }
}
