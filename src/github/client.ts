import { Octokit } from '@octokit/rest'
import pLimit from 'p-limit'
import { pause, retry, within } from '../system/deadline.ts'
import { httpFetch } from '../system/http.ts'
import { type Connection, explainFault, GitHubError } from './fault.ts'

const API_VERSION = '2022-11-28'
const TIMEOUT_MS = 30_000
/** For the start of a reply that the caller streams, such as a job's log. The caller limits the rest. */
const STREAM_TIMEOUT_MS = 300_000
const MOST_TRIES = 4
const LONGEST_WAIT_MS = 120_000
const ignore = (): void => {}
const SILENT = { debug: ignore, info: ignore, warn: ignore, error: ignore }

type Fetch = (url: string, init: RequestInit) => Promise<Response>

/** The token goes with every request, so a `link` header must not lead to another origin. */
function fetchWithin(api: URL): Fetch {
  return async (url, init) => {
    const { origin } = new URL(url)
    if (origin !== api.origin) throw new Error(`it points to ${origin}, where the token is not sent`)
    return httpFetch(url, init)
  }
}

/** Octokit takes a body that broke off for an empty one, so the body is read before it gets there. */
function buffered(fetch: Fetch): Fetch {
  return async (url, init) => {
    const response = await fetch(url, init)
    if (!response.ok || !response.body) return response
    const whole = new Response(await response.arrayBuffer(), {
      status: response.status,
      headers: [...response.headers],
    })
    // Paging reads the address, which the constructor cannot set.
    return Object.defineProperty(whole, 'url', { value: response.url })
  }
}

/** Octokit turns JSON that does not parse into text, and pages through that as an empty list. */
function requireWhole<T extends { status: number; headers: { 'content-type'?: string }; data: unknown }>(reply: T): T {
  const isJson = reply.headers['content-type']?.startsWith('application/json')
  const hasBody = reply.status === 200 || reply.status === 201
  if (isJson && hasBody && typeof reply.data === 'string') throw new Error('the reply broke off')
  return reply
}

/** A rate limit refuses a request before it has any effect, so that is the only reason to send a write again. */
function waitBeforeRetry(fault: unknown, isRead: boolean, pauseMs: number, tries: number): number | undefined {
  if (!(fault instanceof GitHubError) || tries === MOST_TRIES) return undefined
  if (fault.waitMs === undefined) return isRead && fault.isUncertain ? pauseMs * tries ** 2 : undefined
  return fault.waitMs <= LONGEST_WAIT_MS ? Math.max(fault.waitMs, pauseMs) : undefined
}

/**
 * Makes Octokits that retry reads, send writes once, and throw only GitHubError. They share one queue, in which writes
 * are `pauseMs` apart. `stop` ends the requests and waits of one of them.
 */
export function createClients(connection: Connection, token: string, pauseMs: number): (stop?: AbortSignal) => Octokit {
  const streaming = fetchWithin(connection.api)
  const oneAtATime = pLimit(1)
  let nextWriteAt = 0

  return (stop) => {
    const octokit = new Octokit({
      auth: token,
      baseUrl: connection.api.href.replace(/\/+$/, ''),
      userAgent: 'vitest-replayer',
      log: SILENT,
      request: { log: SILENT },
    })

    octokit.hook.wrap('request', (request, options) => {
      const { method } = options
      const isRead = method === 'GET' || method === 'HEAD'
      const given = options.request
      const isStream = given.parseSuccessResponseBody === false
      const fetch = isStream ? streaming : buffered(streaming)
      options.headers['x-github-api-version'] = API_VERSION

      const pathOf = (): string => new URL(octokit.request.endpoint.parse(options).url).pathname

      const sendOnce = (): ReturnType<typeof send> =>
        within({ ms: isStream ? STREAM_TIMEOUT_MS : TIMEOUT_MS, stop }, async (signal) => {
          // Inner hooks are bound to this very object, so a copy would not reach them.
          options.request = { ...given, fetch, signal }
          return requireWhole(await request(options))
        }).catch((error: unknown) => {
          throw explainFault(error, method, pathOf(), connection)
        })

      function send(): Promise<Awaited<ReturnType<typeof request>>> {
        return retry(sendOnce, (fault, tries) => waitBeforeRetry(fault, isRead, pauseMs, tries), stop).catch(
          (fault: unknown) => {
            throw stop?.aborted ? new GitHubError(`${method} ${pathOf()} was stopped.`) : fault
          },
        )
      }

      if (isRead) return send()
      return oneAtATime(async () => {
        // After a stop, the request is refused before it is sent, with the usual error.
        await pause(nextWriteAt - performance.now(), stop)
        return send().finally(() => {
          nextWriteAt = performance.now() + pauseMs
        })
      })
    })
    return octokit
  }
}
