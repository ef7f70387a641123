import { z } from 'zod'
import type { Env, Project } from '../config/project.ts'
import { markerFor } from '../github/body.ts'
import { upsertComment } from '../github/comments.ts'
import { GitHubError } from '../github/fault.ts'
import { openGitHub } from '../github/github.ts'
import { parseJson } from '../rubric/answer-json.ts'
import { ReplayerError } from '../system/errors.ts'
import { digest } from '../system/files/hash.ts'
import { readText } from '../system/files/read.ts'

const event = z.object({ pull_request: z.object({ number: z.int() }) })

function pullRequestOf({ GITHUB_EVENT_PATH, GITHUB_REF }: Env): number | undefined {
  const payload = GITHUB_EVENT_PATH && parseJson(readText(GITHUB_EVENT_PATH) ?? '')
  return (
    event.safeParse(payload).data?.pull_request.number ??
    (Number(/^refs\/pull\/(\d+)\//.exec(GITHUB_REF ?? '')?.[1]) || undefined)
  )
}

/**
 * Keeps one comment on the pull request for each project, and returns what to tell the user.
 * A fork's token cannot comment. That is no fault of the pull request, so it only warns.
 */
export async function publishSummary(
  project: Project,
  summary: string,
  prefix: string,
  given?: number,
): Promise<string> {
  const number = given ?? pullRequestOf(project.env)
  if (!number) throw new ReplayerError('This is not a pull_request event. Name the pull request with --pr.')
  // The pull request is in the repository that the workflow runs in, which need not be the one for issues.
  const github = await openGitHub(project, { repo: project.env.GITHUB_REPOSITORY || undefined })
  if (!github) return 'warning: there is no GitHub token, so the summary was not published. Set GITHUB_TOKEN.'
  try {
    const { action, url } = await upsertComment(
      github,
      number,
      markerFor(prefix ? `gate ${digest(prefix)}` : 'gate'),
      summary,
    )
    return `The comment on pull request ${number} is ${action}${url ? `: ${url}` : '.'}`
  } catch (error) {
    if (!(error instanceof GitHubError) || error.status !== 403) throw error
    return `warning: the token cannot comment, as on a fork or without "pull-requests: write". ${error.message}`
  }
}
