import { upsertComment } from '../github/comments.ts'
import { NO_TOKEN } from '../github/token.ts'
import { messageOf } from '../system/errors.ts'
import { listReports, type Triaged, triageReport } from '../triage/discovery/discover.ts'
import { LINK_BACK, linkBack } from '../triage/discovery/link-back.ts'
import { fileIssues } from '../triage/filing.ts'
import { readRegistry } from '../triage/registry/entries.ts'
import { connectGitHub, openSession } from './context.ts'
import { type ExitCode, say, tell } from './output.ts'

function show({ issue, complaintId, inquiry }: Triaged): void {
  const head = `#${issue.number}: the complaint is ${complaintId}.`
  if ('reason' in inquiry) {
    const kept = inquiry.isAnswered ? ' The comment on its earlier postmortem stays.' : ''
    say(`${head} No postmortem, because ${inquiry.reason}.${kept}`)
    return
  }
  const { file, issueIds, warnings } = inquiry.incident
  say(`${head} Postmortem: ${file}${issueIds.length ? ` (${issueIds.join(', ')})` : ''}`)
  for (const warning of warnings) tell(`#${issue.number}: ${warning}`)
}

export async function run({ publish }: { publish?: boolean }): Promise<ExitCode> {
  const session = openSession('grade')
  const { root } = session.project
  const github = await connectGitHub(session.project)
  if (!github) {
    tell(`Discovery was skipped: ${NO_TOKEN}`)
    return publish ? 2 : 0
  }

  let code: ExitCode = 0
  const fail = (what: string, error: unknown): void => {
    tell(`${what}: ${messageOf(error)}`)
    code = 2
  }
  const reports = await listReports(github)
  if (!reports.length) say(`${github.owner}/${github.repo} has no open complaint to triage.`)
  const done: Triaged[] = []
  for (const issue of reports) {
    try {
      const triaged = await triageReport(session, github, issue)
      const none = 'reason' in triaged.inquiry ? triaged.inquiry : undefined
      if (!none?.isAnswered) done.push(triaged)
      show(triaged)
      if (none?.failure) fail(`#${issue.number}`, none.failure)
    } catch (error) {
      fail(`#${issue.number} was not triaged`, error)
    }
  }

  try {
    if (!(await fileIssues(root, { github, publish, say, tell }))) code = 2
  } catch (error) {
    fail('Filing stopped', error)
  }
  if (!publish) {
    say('Nothing was written to GitHub. To file and link back: npx replayer discover --publish')
    return code
  }

  const entries = readRegistry(root)
  for (const triaged of done) {
    const { number } = triaged.issue
    try {
      const { action } = await upsertComment(github, number, LINK_BACK, linkBack(triaged, entries))
      if (action !== 'unchanged') say(`#${number}: ${action} the comment.`)
    } catch (error) {
      fail(`#${number} got no comment`, error)
    }
  }
  return code
}
