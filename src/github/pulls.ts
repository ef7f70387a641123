import { z } from 'zod'
import { bodySchema } from './comments.ts'
import { parseReply } from './fault.ts'
import type { GitHub } from './github.ts'
import { userSchema } from './identity.ts'

const branch = z.object({ ref: z.string(), sha: z.string().optional() }).optional()
const pullSchema = z.object({
  number: z.int(),
  title: z.string(),
  state: z.string(),
  user: userSchema.nullish(),
  merged_at: z.string().nullish(),
  merge_commit_sha: z.string().nullish(),
  head: branch,
  base: branch,
  body: bodySchema,
})

export type Pull = z.infer<typeof pullSchema>
export interface PullFilter {
  state: 'open' | 'closed' | 'all'
  limit: number
}

/** The pull requests that changed last. */
export async function listPulls({ octokit, owner, repo }: GitHub, { state, limit }: PullFilter): Promise<Pull[]> {
  const { data } = await octokit.rest.pulls.list({
    owner,
    repo,
    state,
    sort: 'updated',
    direction: 'desc',
    per_page: limit,
  })
  return parseReply(z.array(pullSchema), data, 'a list of pull requests')
}

export async function readPull({ octokit, owner, repo }: GitHub, number: number): Promise<Pull> {
  const { data } = await octokit.rest.pulls.get({ owner, repo, pull_number: number })
  return parseReply(pullSchema, data, 'a pull request')
}

export async function readDiff({ octokit, owner, repo }: GitHub, number: number): Promise<string> {
  const { data } = await octokit.rest.pulls.get({ owner, repo, pull_number: number, mediaType: { format: 'diff' } })
  return parseReply(z.string(), data, 'a diff')
}
