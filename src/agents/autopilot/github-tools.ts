import { z } from 'zod'
import { listPulls, type Pull, readDiff, readPull } from '../../github/pulls.ts'
import { CREDENTIALS } from '../../system/files/walk.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { clip } from '../../system/text/shorten.ts'
import { safeLines } from '../logs/clean.ts'
import { RESULT_ROOM } from '../loop/run-agent.ts'
import { defineTool, type Tool } from '../loop/tool.ts'
import type { Source, Thread } from './source.ts'

const MARK = /^(?:@@ [^@]*@@ ?|[-+ ])/
const CUT_NOTE = '\n(The rest of this file is left out.)\n'

/** A line of a hunk, parted from the sign or the hunk header before it. */
interface Line {
  mark: string
  text: string
}

/** The lines of one version of a file that hold a secret, each with its redacted text. */
function secretsOf(version: readonly Line[], redact: Redact): [Line, string][] {
  const text = version.map((line) => `${line.text}\n`).join('')
  const block = { first: 1, count: version.length, text, before: '', after: '' }
  const [plain, safe] = [safeLines(block), safeLines(block, redact)]
  return version.flatMap((line, i) => (plain[i]?.text === safe[i]?.text ? [] : [[line, safe[i]?.text ?? '']]))
}

/** A sign before each line disguises a secret of several lines, so the old and the new text are searched without. */
function redactHunks(hunks: string, redact: Redact): string {
  const lines = hunks.split('\n').map((line): Line => {
    const mark = MARK.exec(line)?.[0] ?? ''
    return { mark, text: line.slice(mark.length) }
  })
  const versions = ['+', '-'].map((other) => lines.filter(({ mark }) => mark && mark !== other))
  const safe = new Map(versions.flatMap((version) => secretsOf(version, redact)))
  return lines.map((line) => line.mark + (safe.get(line) ?? line.text)).join('\n')
}

function safeFile(file: string, redact: Redact): string {
  const [header = ''] = file.split('\n', 1)
  if (header.split(/"? "?b\/|["/]/).some((name) => CREDENTIALS.test(name)))
    return redact(`${header}\n(A credential file: its changes are hidden.)\n`)
  const start = file.indexOf('\n@@ ')
  return redact(start < 0 ? file : file.slice(0, start) + redactHunks(file.slice(start), redact))
}

/** The length to which the longest texts must be cut for all to fit. */
function fairLength(texts: readonly string[]): number {
  let left = RESULT_ROOM
  for (const [i, length] of texts
    .map((text) => text.length)
    .sort((a, b) => a - b)
    .entries()) {
    const share = Math.floor(left / (texts.length - i))
    if (length > share) return share
    left -= length
  }
  return RESULT_ROOM
}

/** A diff as the model may see it. It cannot ask for a part, so a long file must not crowd out the others. */
function describeDiff(diff: string, redact: Redact): string {
  if (!diff.trim()) return 'The pull request changes nothing.'
  const files = diff.split(/(?<=\n)(?=diff --git )/).map((file) => safeFile(file, redact))
  const most = fairLength(files)
  const cut = files.map((file) =>
    file.length <= most ? file : clip(file, Math.max(most - CUT_NOTE.length, file.indexOf('\n') + 2)) + CUT_NOTE,
  )
  if (cut.join('').length <= RESULT_ROOM) return cut.join('')
  const names = files.map((file) => file.split('\n', 1)[0]?.replace(/^diff --git .*? "?b\//, ''))
  return `The diff is too large to show. It changes:\n${names.join('\n')}`
}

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

/** The tools that read issues and pull requests. */
export function githubTools(source: Source, redact: Redact): Tool[] {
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
        (await listPulls(source.repository(repo, signal).live(), state, limit)).map(describePull).join('\n') ||
        'No pull requests.',
    ),
    defineTool('get_pr_info', 'Reads a pull request.', pull, async ({ pr_number, repo }, signal) => {
      const found = await readPull(source.repository(repo, signal).live(), pr_number)
      return `${describePull(found)}\n\n${found.body}`
    }),
    defineTool('get_pr_diff', "Reads a pull request's diff.", pull, async ({ pr_number, repo }, signal) =>
      describeDiff(await readDiff(source.repository(repo, signal).live(), pr_number), redact),
    ),
  ]
}
