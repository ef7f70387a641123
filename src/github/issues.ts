import { z } from 'zod'
import { fitBody, fitTitle } from './body.ts'
import { bodySchema, type Comment, listComments } from './comments.ts'
import { parseReply } from './fault.ts'
import { createOnce, findOwn, type GitHub, userSchema } from './github.ts'

const labelSchema = z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])
const issueSchema = z
  .object({
    number: z.number(),
    title: z.string(),
    body: bodySchema,
    state: z.string(),
    html_url: z.string(),
    user: userSchema.nullish(),
    labels: z.array(labelSchema).default([]),
    pull_request: z.unknown().optional(),
  })
  .transform(({ html_url, pull_request, ...rest }) => ({ ...rest, url: html_url, isPullRequest: !!pull_request }))

/** Its texts are as their author wrote them: not redacted, and not escaped. */
export type Issue = z.infer<typeof issueSchema>

export interface NewIssue {
  title: string
  body: string
  /** Follows the body, however much of that is cut. */
  footer: string
  /** From `markerFor`. */
  marker: string
  labels: string[]
}

function issuesIn(reply: unknown): Issue[] {
  return parseReply(z.array(issueSchema), reply, 'a list of issues').filter(({ isPullRequest }) => !isPullRequest)
}

export function hasLabel({ labels }: Issue, name: string): boolean {
  return labels.some((label) => label.toLowerCase() === name.toLowerCase())
}

/** Every issue with all of these labels, oldest first. It lists, because search lags and stops at 1,000 results. */
export async function listIssues(
  { octokit, owner, repo }: GitHub,
  { state, labels }: { state: 'open' | 'all'; labels?: string[] },
): Promise<Issue[]> {
  const query = { owner, repo, state, per_page: 100, ...(labels && { labels: labels.join(',') }) }
  const issues = issuesIn(await octokit.paginate(octokit.rest.issues.listForRepo, query))
  // An issue that is opened meanwhile pushes another onto a second page.
  return [...new Map(issues.map((issue) => [issue.number, issue])).values()].sort((a, b) => a.number - b.number)
}

/** An issue or a pull request, with all its comments. */
export async function readIssue(github: GitHub, number: number): Promise<Issue & { comments: Comment[] }> {
  const { octokit, owner, repo } = github
  const { data } = await octokit.rest.issues.get({ owner, repo, issue_number: number })
  return { ...parseReply(issueSchema, data, 'an issue'), comments: await listComments(github, number) }
}

/** Opens an issue, once. Its text is redacted and fitted. GitHub may drop its labels. */
export function createIssue(github: GitHub, { marker, labels, ...text }: NewIssue): Promise<Issue> {
  const { octokit, owner, repo, redact } = github
  const title = fitTitle(redact(text.title))
  const body = fitBody(redact(text.body), { tail: `${redact(text.footer)}\n\n${marker}` })
  const create = async (): Promise<Issue> =>
    parseReply(issueSchema, (await octokit.rest.issues.create({ owner, repo, title, body, labels })).data, 'an issue')
  return createOnce(github, create, async () => {
    const newest = await octokit.rest.issues.listForRepo({ owner, repo, state: 'all', per_page: 100 })
    return findOwn(github, issuesIn(newest.data), (issue) => issue.title === title && issue.body.includes(marker))
  })
}
