import { z } from 'zod'
import { withLf } from '../system/files/read.ts'
import { fitBody } from './body.ts'
import { parseReply } from './fault.ts'
import { createOnce, findOwn, type GitHub, userSchema } from './github.ts'

export const bodySchema = z
  .string()
  .nullish()
  .transform((body) => withLf(body ?? ''))

const commentSchema = z
  .object({
    id: z.number(),
    body: bodySchema,
    user: userSchema.nullish(),
    html_url: z.string().optional(),
    created_at: z.string().optional(),
  })
  .transform(({ html_url, created_at, ...rest }) => ({ ...rest, url: html_url, createdAt: created_at }))

export type Comment = z.infer<typeof commentSchema>

/** Every comment on an issue or a pull request, oldest first and not redacted. */
export async function listComments({ octokit, owner, repo }: GitHub, number: number): Promise<Comment[]> {
  const query = { owner, repo, issue_number: number, per_page: 100 }
  const all = await octokit.paginate(octokit.rest.issues.listComments, query)
  return parseReply(z.array(commentSchema), all, 'a list of comments')
}

/** Keeps one comment of this account's that starts with `marker`, from `markerFor`. The text is redacted and fitted. */
export async function upsertComment(
  github: GitHub,
  number: number,
  marker: string,
  text: string,
): Promise<{ action: 'created' | 'updated' | 'unchanged'; url?: string }> {
  const { octokit, owner, repo } = github
  const body = fitBody(withLf(github.redact(text)).trim(), { head: marker })
  const find = async (): Promise<Comment | undefined> =>
    findOwn(github, await listComments(github, number), (comment) => comment.body.startsWith(marker))
  const own = await find()
  if (own?.body.trim() === body) return { action: 'unchanged', url: own.url }

  const send = async (): Promise<Comment> => {
    const { data } = own
      ? await octokit.rest.issues.updateComment({ owner, repo, comment_id: own.id, body })
      : await octokit.rest.issues.createComment({ owner, repo, issue_number: number, body })
    return parseReply(commentSchema, data, 'a comment')
  }
  const { url } = await createOnce(github, send, async () => {
    const found = await find()
    return !own || found?.body.trim() === body ? found : undefined
  })
  return { action: own ? 'updated' : 'created', url }
}

/** Adds a comment that is already inert, redacted and fitted, once. Returns its address. */
export async function postComment(github: GitHub, number: number, body: string): Promise<string> {
  const { octokit, owner, repo } = github
  const { url } = await createOnce<{ url?: string }>(
    github,
    async () => {
      const { data } = await octokit.rest.issues.createComment({ owner, repo, issue_number: number, body })
      return { url: data.html_url }
    },
    async () => findOwn(github, await listComments(github, number), (comment) => comment.body.trim() === body.trim()),
  )
  return url ?? `${owner}/${repo}#${number}`
}
