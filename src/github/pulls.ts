import { z } from 'zod'
import { decodeLoosely } from '../system/text/encoding.ts'
import { bodySchema } from './comments.ts'
import { GitHubError, parseReply } from './fault.ts'
import type { GitHub } from './github.ts'
import { userSchema } from './github.ts'

const MOST_FILES = 3000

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
const fileSchema = z.object({
  filename: z.string(),
  previous_filename: z.string().nullish(),
  status: z.string(),
  patch: z.string().nullish(),
})

export type Pull = z.infer<typeof pullSchema>
export type PullState = 'open' | 'closed' | 'all'

/** The pull requests that changed last. */
export async function listPulls({ octokit, owner, repo }: GitHub, state: PullState, limit: number): Promise<Pull[]> {
  const query = { owner, repo, state, sort: 'updated', direction: 'desc', per_page: limit } as const
  const { data } = await octokit.rest.pulls.list(query)
  return parseReply(z.array(pullSchema), data, 'a list of pull requests')
}

export async function readPull({ octokit, owner, repo }: GitHub, number: number): Promise<Pull> {
  const { data } = await octokit.rest.pulls.get({ owner, repo, pull_number: number })
  return parseReply(pullSchema, data, 'a pull request')
}

/** The files of a pull request, written as a diff. */
async function diffOfFiles({ octokit, owner, repo }: GitHub, number: number): Promise<string> {
  const all = await octokit.paginate(octokit.rest.pulls.listFiles, { owner, repo, pull_number: number, per_page: 100 })
  const files = parseReply(z.array(fileSchema).min(1), all, 'a list of files').map(
    ({ filename, previous_filename, status, patch }) =>
      `diff --git a/${previous_filename ?? filename} b/${filename}\n${patch ?? `(${status}; GitHub gives no patch)`}\n`,
  )
  const note = files.length >= MOST_FILES ? `GitHub lists only ${MOST_FILES} files, so there may be more.\n` : ''
  return note + files.join('')
}

/** A pull request's diff, not redacted. GitHub refuses a large one, but still lists its files. */
export async function readDiff(github: GitHub, number: number): Promise<string> {
  const { octokit, owner, repo } = github
  try {
    const reply = await octokit.rest.pulls.get({ owner, repo, pull_number: number, mediaType: { format: 'diff' } })
    const data: unknown = reply.data
    // Octokit decodes only what is labelled as UTF-8.
    return parseReply(z.string(), data instanceof ArrayBuffer ? decodeLoosely(Buffer.from(data)) : data, 'a diff')
  } catch (error) {
    if (error instanceof GitHubError && (error.status === 406 || error.status === 422))
      return diffOfFiles(github, number)
    throw error
  }
}
