import { fitBody, markerFor } from '../../github/body.ts'
import { type Comment, listComments } from '../../github/comments.ts'
import { findOwn, type GitHub } from '../../github/github.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { codeBlock, codeSpan, forMarkdown, proseForMarkdown } from '../../system/text/escape.ts'
import { clip } from '../../system/text/shorten.ts'
import type { Verified } from './diagnosis.ts'
import { caveatsOf, type Failure } from './source.ts'

export const DONE_MARKER = '<!-- autopilot:done -->'
const ANY_ATTEMPT = /<!-- replayer:autopilot /
const MOST_PROSE = 8000

function attemptMarker({ repo, run }: Failure): string {
  return markerFor(`autopilot repo=${repo.toLowerCase()} run=${run.id} attempt=${run.run_attempt}`)
}

function covers({ body, createdAt }: Comment, failure: Failure): boolean {
  if (ANY_ATTEMPT.test(body)) return body.includes(attemptMarker(failure))
  if (!body.includes(DONE_MARKER)) return false
  const { run_started_at: started, run_attempt } = failure.run
  return createdAt && started ? Date.parse(createdAt) > Date.parse(started) : run_attempt === 1
}

/** The report on this attempt of the run, by this account or one of `others`. */
export async function findReport(
  github: GitHub,
  failure: Failure,
  others: readonly string[],
): Promise<Comment | undefined> {
  const logins = others.map((login) => login.replace(/^@/, '').toLowerCase())
  const reports = (await listComments(github, failure.issue.number)).filter((comment) => covers(comment, failure))
  return (
    reports.find(({ user }) => user && logins.includes(user.login.toLowerCase())) ??
    findOwn(github, reports, () => true)
  )
}

/** The report as Markdown. The model's words show as text, so they hold no image, ping, marker or disguised link. */
export function reportOf({ repo, run }: Failure, diagnosis: Verified, redact: Redact): string {
  const line = (text: string): string => proseForMarkdown(clip(redact(text), MOST_PROSE))
  const { lines, suggested_fix: fix } = diagnosis
  const evidence = [...new Set(lines.map(({ job }) => job))].flatMap((job) => {
    const own = lines.filter((one) => one.job === job).sort((a, b) => a.number - b.number)
    return [
      `Job ${forMarkdown(redact(job))}:`,
      codeBlock(own.map(({ number, text }) => `${number}: ${text}`).join('\n')),
    ]
  })
  const unlocated = diagnosis.isFixLocated ? '' : ' (not checked: no checkout has this file)'
  const steps = [diagnosis.next_steps].flat().map((step) => `- ${line(step)}`)
  return [
    `## Diagnosis: ${diagnosis.category.replaceAll('-', ' ')}`,
    line(diagnosis.summary),
    ...caveatsOf(run).map((caveat) => `> ${caveat}`),
    '### Root cause',
    ...clip(redact(diagnosis.root_cause), MOST_PROSE).split(/\n\n+/).map(line),
    '### Evidence',
    ...(evidence.length ? evidence : ['No log line shows the cause.']),
    ...(fix
      ? [
          '### Suggested fix',
          `${codeSpan(redact(fix.file))}, ${fix.end_line > fix.start_line ? `lines ${fix.start_line}-${fix.end_line}` : `line ${fix.start_line}`}${unlocated}:`,
          codeBlock(clip(redact(fix.change), MOST_PROSE)),
        ]
      : []),
    ...(steps.length ? ['### Next steps', steps.join('\n')] : []),
    `_Run ${run.id} of ${forMarkdown(repo)}, attempt ${run.run_attempt}. The quoted lines were checked against the log. The rest is a model's reading of them._`,
  ].join('\n\n')
}

export function commentOf(failure: Failure, report: string): string {
  return fitBody(report, { tail: `${DONE_MARKER}\n${attemptMarker(failure)}` })
}
