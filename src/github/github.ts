import type { Octokit } from '@octokit/rest'
import { z } from 'zod'
import { redactorOf } from '../config/credentials.ts'
import type { Project } from '../config/project.ts'
import { retry } from '../system/deadline.ts'
import { ReplayerError } from '../system/errors.ts'
import { isLoopback } from '../system/http.ts'
import type { Redact } from '../system/redact/redact.ts'
import { GitHubError, parseReply } from './fault.ts'
import { findToken } from './token.ts'

export const userSchema = z.object({ login: z.string() })
type User = z.infer<typeof userSchema>

const ACTIONS_BOT = 'github-actions[bot]'
const viewerSchema = z.object({ viewer: userSchema })

function isRefusal(error: unknown): error is GitHubError {
  return error instanceof GitHubError && !error.isUncertain && error.waitMs === undefined
}

async function askUser(octokit: Octokit): Promise<string | undefined> {
  try {
    return parseReply(userSchema, (await octokit.rest.users.getAuthenticated()).data, 'a user').login
  } catch (error) {
    if (isRefusal(error) && error.status === 403) return undefined
    throw error
  }
}

/** Only GraphQL tells an App's token whose it is. */
async function askApp(octokit: Octokit): Promise<string | undefined> {
  try {
    const reply = await octokit.graphql('query { viewer { login } }')
    return viewerSchema.safeParse(reply).data?.viewer.login.replace(/(?:\[bot\])?$/, '[bot]')
  } catch (error) {
    if (error instanceof GitHubError && !isRefusal(error)) throw error
    return undefined
  }
}

function identityOf(octokit: Octokit): Pick<GitHub, 'login' | 'isOwn'> {
  let user: Promise<string | undefined> | undefined
  let app: Promise<string | undefined> | undefined
  function login(): Promise<string | undefined> {
    user ??= askUser(octokit).catch((error: unknown) => {
      user = undefined
      throw error
    })
    return user
  }
  return {
    login,
    async isOwn(author): Promise<boolean> {
      if (!author) return false
      const own = await login()
      if (own !== undefined) return own === author.login
      if (author.login === ACTIONS_BOT) return true
      if (!author.login.endsWith('[bot]')) return false
      app ??= askApp(octokit)
      return (await app) === author.login
    },
  }
}

/** One repository on GitHub. */
export interface GitHub {
  /** The token's user. An Actions or App token has none. */
  login(): Promise<string | undefined>
  /** Whether this author is the account that the token writes as. */
  isOwn(user: User | null | undefined): Promise<boolean>
  /** Throws only GitHubError. Text that is sent with it directly must pass through `redact` first. */
  octokit: Octokit
  owner: string
  repo: string
  /** The project's redactor, which also knows the token. */
  redact: Redact
  tokenSource: string
  /** About how the token is kept. The command shows it once. */
  warning?: string
  /** The pause between two writes. */
  pauseMs: number
  /** Ends the requests of `octokit`, and the waits between them. */
  stop?: AbortSignal
  /** Another `octokit`, whose writes wait in the same queue. */
  clientFor(stop?: AbortSignal): Octokit
}

/** The same repository, for work that a signal can stop. */
export function stoppedBy(github: GitHub, stop?: AbortSignal): GitHub {
  if (!stop) return github
  const octokit = github.clientFor(stop)
  return { ...github, octokit, stop, ...identityOf(octokit) }
}

export async function isPublic({ octokit, owner, repo }: GitHub): Promise<boolean> {
  const { data } = await octokit.rest.repos.get({ owner, repo })
  return parseReply(z.object({ private: z.boolean().optional() }), data, 'a repository').private === false
}

export function configuredRepo({ settings, env }: Project): string | undefined {
  return settings.github.repo ?? (env.GITHUB_ISSUE_REPO?.trim() || undefined)
}

function splitRepo(fullName: string | undefined): { owner: string; repo: string } {
  const [, owner, repo] = /^(\w[\w.-]*)\/(?!\.\.?$)([\w.-]+)$/.exec(fullName ?? '') ?? []
  if (owner && repo) return { owner, repo }
  const cause = fullName ? `"${fullName}" is not a GitHub repository` : 'No GitHub repository is set'
  throw new ReplayerError(`${cause}. Set github.repo in replayer.yaml, or GITHUB_ISSUE_REPO, to owner/name.`)
}

function apiOf({ env }: Project): URL {
  const address = env.GITHUB_API_URL?.trim() || 'https://api.github.com'
  const api = URL.canParse(address) ? new URL(address) : undefined
  if (api && /^https?:$/.test(api.protocol) && api.href === api.origin + api.pathname) return api
  throw new ReplayerError('GITHUB_API_URL should be a plain address, such as https://HOST/api/v3.')
}

/** The project's repository, or undefined where there is no token. Nothing is sent yet. */
export async function openGitHub(project: Project, options: { repo?: string } = {}): Promise<GitHub | undefined> {
  const token = await findToken(project)
  if (!token) return undefined
  const { owner, repo } = splitRepo(options.repo ?? configuredRepo(project))
  const api = apiOf(project)
  const redact = redactorOf(project, [token.value])
  const pauseMs = isLoopback(api) ? 0 : 1000
  const { createClients } = await import('./client.ts')
  const connection = { api, fullName: `${owner}/${repo}`, tokenSource: token.source, redact }
  const clientFor = createClients(connection, token.value, pauseMs)
  const octokit = clientFor()
  const { source: tokenSource, warning } = token
  return { octokit, owner, repo, redact, tokenSource, warning, pauseMs, clientFor, ...identityOf(octokit) }
}

/** The first of the wanted posts that this account wrote. Anyone can post a marker, so the author counts. */
export async function findOwn<T extends { user?: User | null }>(
  github: GitHub,
  posts: readonly T[],
  isWanted: (post: T) => boolean,
): Promise<T | undefined> {
  for (const post of posts) if (isWanted(post) && (await github.isOwn(post.user))) return post
  return undefined
}

const MOST_SENDS = 3

/** GitHub can answer 502, or not at all, to a write that it carried out. So `find` looks before it is sent again. */
export function createOnce<T>(
  github: GitHub,
  create: () => Promise<T>,
  find: () => Promise<T | undefined>,
): Promise<T> {
  let doubt: GitHubError | undefined
  async function send(tries: number): Promise<T> {
    const found = doubt && (await find())
    if (found) return found
    if (tries > MOST_SENDS) throw doubt
    return create().catch((error: unknown) => {
      if (error instanceof GitHubError && error.isUncertain) doubt = error
      throw error
    })
  }
  return retry(
    send,
    (error, tries) => (error === doubt && tries <= MOST_SENDS ? github.pauseMs * 5 * tries : undefined),
    github.stop,
  )
}
