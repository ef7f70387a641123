import type { Octokit } from '@octokit/rest'
import { z } from 'zod'
import { GitHubError, parseReply } from './fault.ts'

export const userSchema = z.object({ login: z.string() })
export type User = z.infer<typeof userSchema>

export interface Identity {
  /** The token's user. An Actions or App token has none. */
  login(): Promise<string | undefined>
  /** Whether this author is the account that the token writes as. */
  isOwn(user: User | null | undefined): Promise<boolean>
}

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

export function identityOf(octokit: Octokit): Identity {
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
