import { caseOf } from '../../config/cases.ts'
import type { Project } from '../../config/project.ts'
import type { GitHub } from '../../github/github.ts'
import { hasLabel, type Issue, listIssues } from '../../github/issues.ts'
import { readIncident } from '../../recording/recording.ts'
import type { Trial } from '../../recording/trial-file.ts'
import type { Session } from '../../run/session.ts'
import { messageOf } from '../../system/errors.ts'
import { backendAt } from '../../target/investibook/connect.ts'
import { StepError } from '../../target/investibook/transport.ts'
import { readWorkspace } from '../../target/investibook/workspace.ts'
import { FORMATS } from '../../transcript/formats.ts'
import type { Imported } from '../../transcript/import.ts'
import { answerText, type Transcript } from '../../transcript/transcript.ts'
import { type TakenIncident, takeIncident } from '../incident.ts'
import { TRIAGED } from '../ticket.ts'
import { classifyComplaint, parseReport, type Report, registerComplaint } from './complaint.ts'
import { COMPLETED, readLinkBack } from './link-back.ts'
import { isUnrelated } from './relevance.ts'

/** `reason` is fit for GitHub; a `failure` is for the terminal only. */
interface NoPostmortem {
  reason: string
  failure?: string
  /** The link-back tells of a postmortem that this checkout lacks, and must stay. */
  isAnswered?: boolean
}

export type Inquiry = { case: string; incident: TakenIncident } | NoPostmortem

const GONE = 'the workspace could not be read, as the backend does not have it'

export interface Triaged {
  issue: Issue
  complaintId: string
  inquiry: Inquiry
}

export async function listReports(github: GitHub): Promise<Issue[]> {
  const issues = await listIssues(github, { state: 'open', labels: ['diagnosis', 'auto-created'] })
  return issues.filter((issue) => !hasLabel(issue, TRIAGED))
}

/** A case has one incident, so a second workspace on the same ticket becomes a case of its own. */
function caseFor(project: Project, id: string, number: number, workspace: string, url: URL): [string, Trial?] {
  const isOwn = ({ source }: Trial): boolean => source.workspace === workspace || source.workspaceUrl === url.href
  const held = readIncident(caseOf(project, id))
  if (!held || isOwn(held)) return [id, held]
  const second = `${id}-issue-${number}`
  const other = readIncident(caseOf(project, second))
  return [second, other && isOwn(other) ? other : undefined]
}

async function fetchConversation(
  { project, signal }: Session,
  { redact }: GitHub,
  workspace: string,
  url: URL,
): Promise<Imported | NoPostmortem> {
  try {
    const backend = backendAt(project, url)
    if (!backend) return { reason: `no profile or target has the host ${url.host}` }
    const imported = await readWorkspace({ project, signal, redact }, backend, workspace)
    return imported.transcript.rounds.length ? imported : { reason: 'the workspace holds no conversation' }
  } catch (error) {
    const isGone = error instanceof StepError && (error.status === 404 || error.status === 410)
    return { reason: isGone ? GONE : 'the workspace could not be read', failure: messageOf(error) }
  }
}

/** Whether a conversation is the stored one, perhaps grown, and not another after the workspace was cleared. */
function continues({ rounds }: Transcript, stored: Trial): boolean {
  return stored.transcript.rounds.every((then, index) => {
    const now = rounds[index]
    return now?.message === then.message && (!answerText(then) || answerText(now) === answerText(then))
  })
}

/** A scheduled run may keep no files, so the link-back is the only record of what earlier runs found. */
async function inLightOfLinkBack(github: GitHub, { number }: Issue, none: NoPostmortem): Promise<NoPostmortem> {
  const said = await readLinkBack(github, number)
  const isAnswered = said.includes(COMPLETED)
  const isOldNews = none.reason === GONE && (isAnswered || said.includes(GONE))
  return { ...none, isAnswered, failure: isOldNews ? undefined : none.failure }
}

async function inquire(
  session: Session,
  github: GitHub,
  issue: Issue,
  report: Report,
  ticketCase: string,
): Promise<Inquiry> {
  const { complaint: text, ticket } = report
  const kind = classifyComplaint(text)
  if (kind === 'product') return { reason: 'the complaint is about the product, not about a diagnosis' }
  if (!report.workspace?.url) return { reason: 'the issue links to no workspace' }
  const { id: workspace, url } = report.workspace
  try {
    const [id, held] = caseFor(session.project, ticketCase, issue.number, workspace, url)
    const isFinished = held?.complaints?.some((complaint) => complaint.url === issue.url)
    const take = (imported: Imported, workspaceUrl?: string): Promise<TakenIncident> =>
      takeIncident(session, { id, imported, title: text, complaint: { text, url: issue.url }, workspaceUrl })
    const read = await fetchConversation(session, github, workspace, url)
    if (
      held &&
      ('reason' in read ? isFinished || read.reason === GONE : isFinished && !continues(read.transcript, held))
    ) {
      const format = FORMATS.find((name) => name === held.source.format) ?? 'workspace'
      const incident = await take({ format, workspace, transcript: held.transcript }, held.source.workspaceUrl)
      const why = 'reason' in read ? (read.failure ?? read.reason) : 'the workspace now holds another conversation'
      incident.warnings.push(`The postmortem is of the stored conversation: ${why}`)
      return { case: id, incident }
    }
    if ('reason' in read) return read
    if (!isFinished && isUnrelated({ text, kind, ticket }, read.transcript))
      return { reason: 'the conversation in the workspace is about something else' }
    return { case: id, incident: await take(read, url.href) }
  } catch (error) {
    return { reason: 'it could not be written', failure: messageOf(error) }
  }
}

/** A link is passed on only where it leads to one of the user's own backends. */
function workspaceOf(project: Project, { workspace }: Report): string | undefined {
  try {
    return workspace?.url && backendAt(project, workspace.url) ? workspace.url.href : workspace?.id
  } catch {
    return workspace?.id
  }
}

/** Registers the complaint, whatever becomes of its workspace, and writes the postmortem where one is called for. */
export async function triageReport(session: Session, github: GitHub, issue: Issue): Promise<Triaged> {
  const { project } = session
  const details = github.redact(issue.body)
  const report = parseReport(github.redact(issue.title), details)
  const ticketCase = report.ticket ?? `issue-${issue.number}`
  const inquiry = await inquire(session, github, issue, report, ticketCase)
  const complaintId = await registerComplaint(project.root, {
    text: report.complaint,
    issue: { source: `${github.owner}/${github.repo}#${issue.number}`, url: issue.url },
    details,
    case: 'case' in inquiry ? inquiry.case : ticketCase,
    workspace: workspaceOf(project, report),
  })
  return {
    issue,
    complaintId,
    inquiry: 'reason' in inquiry ? await inLightOfLinkBack(github, issue, inquiry) : inquiry,
  }
}
