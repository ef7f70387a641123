import { z } from 'zod'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { firstFault } from '../system/files/schema-fault.ts'
import { describeNetworkFault, retryAfterMs } from '../system/http.ts'
import type { Redact } from '../system/redact/redact.ts'
import { oneLine } from '../system/text/shorten.ts'

/** What a message needs to know about the connection. */
export interface Connection {
  api: URL
  /** owner/name */
  fullName: string
  tokenSource: string
  redact: Redact
}

export class GitHubError extends ReplayerError {
  /** Absent where no whole reply came. */
  readonly status?: number
  /** Present where a rate limit refused the request. */
  readonly waitMs?: number

  constructor(message: string, { status, waitMs }: { status?: number; waitMs?: number } = {}) {
    super(message)
    this.status = status
    this.waitMs = waitMs
  }

  /** Whether GitHub may have carried the request out all the same. */
  get isUncertain(): boolean {
    return this.status === undefined || this.status >= 500
  }
}

const refusalSchema = z.object({
  response: z.object({ status: z.number(), headers: z.record(z.string(), z.coerce.string()) }),
})
/** What GitHub asks for where a secondary limit names no time. */
const DEFAULT_WAIT_MS = 60_000

function waitAskedFor(status: number, headers: Record<string, string>, said: string): number | undefined {
  if (status !== 403 && status !== 429) return undefined
  const asked = retryAfterMs(headers['retry-after'])
  if (asked !== undefined) return asked
  const reset = Number(headers['x-ratelimit-reset'])
  if (headers['x-ratelimit-remaining'] === '0' && reset) return Math.max(0, reset * 1000 - Date.now()) + 1000
  return status === 429 || /rate limit/i.test(said) ? DEFAULT_WAIT_MS : undefined
}

function remedyFor(status: number, isWrite: boolean, path: string, connection: Connection): string {
  // One connection serves every allowed repository.
  const fullName = /\/repos\/([^/]+\/[^/]+)/.exec(path)?.[1] ?? connection.fullName
  const token = `the token from ${connection.tokenSource}`
  if (status === 401) return `Replace ${token}: it is wrong or has expired.`
  if (status === 403 && isWrite) {
    return `Give ${token} write access to ${fullName}. It may be read-only, as it is in a pull request from a fork.`
  }
  if (status === 403) return `Give ${token} read access to ${fullName}.`
  if (status === 404) return `Check that it exists in ${fullName}, and that ${token} can see that repository.`
  if (status === 410) return `It was deleted, or is turned off in ${fullName}.`
  return status >= 500 ? 'Try again later.' : 'Correct what GitHub names, and try again.'
}

/** One of Octokit's errors, with its cause and remedy. The original is dropped, as it holds the whole request. */
export function explainFault(error: unknown, method: string, path: string, connection: Connection): GitHubError {
  const quoted = (text: string): string => oneLine(connection.redact(text), 300).replace(/\.$/, '')
  const response = refusalSchema.safeParse(error).data?.response
  if (!response) {
    const cause = quoted(describeNetworkFault(error))
    return new GitHubError(
      `GitHub at ${connection.api.origin} did not answer ${method} ${path}: ${cause}. Check the network and GITHUB_API_URL.`,
    )
  }
  const { status, headers } = response
  const said = quoted(messageOf(error))
  const waitMs = waitAskedFor(status, headers, said)
  const remedy =
    waitMs === undefined
      ? remedyFor(status, method !== 'GET', path, connection)
      : `That is its rate limit. Try again in ${Math.max(1, Math.ceil(waitMs / 60_000))} min.`
  const message = `GitHub answered ${method} ${path} with HTTP ${status}${said && `: ${said}`}. ${remedy}`
  return new GitHubError(message, { status, waitMs })
}

export function parseReply<T>(schema: z.ZodType<T>, reply: unknown, what: string): T {
  const { data, error } = schema.safeParse(reply)
  if (!error) return data
  throw new GitHubError(`GitHub's reply is not ${what}: ${firstFault(error).message}. Check GITHUB_API_URL.`)
}
