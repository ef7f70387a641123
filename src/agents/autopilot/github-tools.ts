import { z } from 'zod'
import type { Pull } from '../../github/pulls.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { defineTool, type Tool } from '../loop/tool.ts'
import { describeDiff, safeDiffs } from '../tools/diff.ts'
import type { Source, Thread } from './source.ts'

export const repoInput = z.string().optional().describe('owner/name. By default, the repository of the issues.')
/** Models often quote a number. Coercion would also take `true` for 1. */
export const idInput = z.preprocess(
  (id) => (typeof id === 'string' && /^\s*\d+\s*$/.test(id) ? Number(id) : id),
  z.int().positive(),
)
export const limitInput = z.int().min(1).max(100).default(20)

function authorOf({ user }: Pick<Thread, 'user'>): string {
  return user?.login ?? 'a deleted account'
}

function describePull(pull: Pull): string {
  const state = pull.merged_at ? `merged ${pull.merged_at} as ${pull.merge_commit_sha}` : pull.state
  return `#${pull.number} ${pull.title} (by ${authorOf(pull)}, ${pull.head?.ref} into ${pull.base?.ref}, ${state})`
}

/** The tools that read issues and pull requests. Diffs leave out the `hidden` folders. */
export function githubTools(source: Source, redact: Redact, hidden: readonly string[] = []): Tool[] {
  const issue = z.object({ issue_number: idInput, repo: repoInput })
  const pull = z.object({ pr_number: idInput, repo: repoInput })
  return [
    defineTool('get_issue_body', 'Reads an issue.', issue, async ({ issue_number, repo }, signal) => {
      const thread = await source.repository(repo, signal).issue(issue_number)
      return `#${thread.number} ${thread.title} (by ${authorOf(thread)})\n\n${thread.body}`
    }),
    defineTool('list_issue_comments', "Reads an issue's comments, oldest first.", issue, async (input, signal) => {
      const { comments } = await source.repository(input.repo, signal).issue(input.issue_number)
      return comments.map((comment) => `${authorOf(comment)} wrote:\n${comment.body}`).join('\n\n') || 'No comments.'
    }),
    defineTool(
      'list_prs',
      'Lists the pull requests that changed last.',
      z.object({ repo: repoInput, state: z.enum(['open', 'closed', 'all']).default('all'), limit: limitInput }),
      async ({ repo, state, limit }, signal) =>
        (await source.repository(repo, signal).pulls(state, limit)).map(describePull).join('\n') || 'No pull requests.',
    ),
    defineTool('get_pr_info', 'Reads a pull request.', pull, async ({ pr_number, repo }, signal) => {
      const found = await source.repository(repo, signal).pull(pr_number)
      return `${describePull(found)}\n\n${found.body}`
    }),
    defineTool(
      'get_pr_diff',
      "Reads a pull request's diff.",
      pull,
      async ({ pr_number, repo }, signal) =>
        describeDiff(safeDiffs(await source.repository(repo, signal).diff(pr_number), redact, hidden)) ||
        'The pull request changes nothing.',
    ),
  ]
}
