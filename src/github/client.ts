import { setTimeout as sleep } from 'node:timers/promises'
import { Octokit } from '@octokit/rest'
import pLimit from 'p-limit'
import { httpFetch } from '../http/fetch.ts'
import { type Connection, explainFault, type GitHubError } from './fault.ts'

const API_VERSION = '2022-11-28'
const TIMEOUT_MS = 30_000
/** For a reply that the caller streams, such as a job's log. */
const STREAM_TIMEOUT_MS = 300_000
const MOST_TRIES = 4
const LONGEST_WAIT_MS = 120_000
const ignore = (): void => {}
const SILENT = { debug: ignore, info: ignore, warn: ignore, error: ignore }

/** The token goes with every request, so a `link` header must not lead to another origin. */
function fetchWithin(api: URL): (url: string, init: RequestInit) => Promise<Response> {
  return async (url, init) => {
    const { origin } = new URL(url)
    if (origin !== api.origin) throw new Error(`it points to ${origin}, where the token is not sent`)
    return httpFetch(url, init)
  }
}

/** Octokit turns JSON that broke off into text, and pages through that as an empty list. */
function requireWhole<T extends { status: number; headers: { 'content-type'?: string }; data: unknown }>(reply: T): T {
  const isJson = reply.headers['content-type']?.startsWith('application/json')
  const hasBody = reply.status === 200 || reply.status === 201
  if (isJson && hasBody && typeof reply.data === 'string') throw new Error('the reply broke off')
  return reply
}

/** A rate limit refuses a request before it has any effect, so that is the only reason to send a write again. */
function waitBeforeRetry(fault: GitHubError, isRead: boolean, backOffMs: number): number | undefined {
  if (fault.waitMs !== undefined) return fault.waitMs <= LONGEST_WAIT_MS ? fault.waitMs : undefined
  return isRead && fault.isUncertain ? backOffMs : undefined
}

/** An Octokit that retries reads, sends writes once and `pauseMs` apart, and throws only GitHubError. */
export function createClient(connection: Connection, token: string, pauseMs: number): Octokit {
  const octokit = new Octokit({
    auth: token,
    baseUrl: connection.api.href.replace(/\/+$/, ''),
    userAgent: 'vitest-replayer',
    log: SILENT,
    request: { fetch: fetchWithin(connection.api), log: SILENT },
  })
  const oneAtATime = pLimit(1)
  let nextWriteAt = 0

  octokit.hook.wrap('request', (request, options) => {
    const { method } = options
    const isRead = method === 'GET' || method === 'HEAD'
    const given = options.request
    const timeoutMs = given.parseSuccessResponseBody === false ? STREAM_TIMEOUT_MS : TIMEOUT_MS
    options.headers['x-github-api-version'] = API_VERSION

    async function send(): Promise<Awaited<ReturnType<typeof request>>> {
      for (let tries = 1; ; tries++) {
        // Inner hooks are bound to this very object, so a copy would not reach them.
        options.request = { ...given, signal: given.signal ?? AbortSignal.timeout(timeoutMs) }
        try {
          return requireWhole(await request(options))
        } catch (error) {
          const { pathname } = new URL(octokit.request.endpoint.parse(options).url)
          const fault = explainFault(error, method, pathname, connection)
          const waitMs = waitBeforeRetry(fault, isRead, pauseMs * tries ** 2)
          if (waitMs === undefined || tries === MOST_TRIES || given.signal?.aborted) throw fault
          await sleep(waitMs)
        }
      }
    }

    if (isRead) return send()
    return oneAtATime(async () => {
      await sleep(Math.max(0, nextWriteAt - performance.now()))
      return send().finally(() => {
        nextWriteAt = performance.now() + pauseMs
      })
    })
  })
  return octokit
}
