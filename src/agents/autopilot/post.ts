import { listComments } from '../../github/comments.ts'
import { createOnce } from '../../github/create-once.ts'
import type { GitHub } from '../../github/github.ts'

/** Adds a comment that is already inert, redacted and fitted, once. Returns its address. */
export async function postComment(github: GitHub, number: number, body: string): Promise<string> {
  const { octokit, owner, repo } = github
  const { url } = await createOnce<{ url?: string }>(
    github,
    async () => {
      const { data } = await octokit.rest.issues.createComment({ owner, repo, issue_number: number, body })
      return { url: data.html_url }
    },
    async () => {
      for (const comment of await listComments(github, number))
        if (comment.body.trim() === body.trim() && (await github.isOwn(comment.user))) return comment
      return undefined
    },
  )
  return url ?? `${owner}/${repo}#${number}`
}
