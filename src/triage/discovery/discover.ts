import { caseOf } from '../../config/cases.ts'
import type { Project } from '../../config/project.ts'
import { markerFor } from '../../github/body.ts'
import type { GitHub } from '../../github/github.ts'
import { hasLabel, type Issue, listIssues } from '../../github/issues.ts'
import { readIncident } from '../../recording/recording.ts'
import type { Session } from '../../run/session.ts'
import { messageOf } from '../../system/errors.ts'
import { codeSpan, forMarkdown } from '../../system/text/escape.ts'
import { backendAt } from '../../target/investibook/connect.ts'
import { readWorkspace } from '../../target/investibook/workspace.ts'
import { type TakenIncident, takeIncident } from '../incident.ts'
import type { Entry } from '../registry/entries.ts'
import { register } from '../registry/register.ts'
import { TRIAGED } from '../ticket.ts'
import { classifyComplaint, parseReport, type Report, type Reported, sightingOf } from './complaint.ts'

/** A postmortem, or why there is none. `reason` is fit for GitHub; a `failure` is for the terminal only. */
export type Inquiry = { case: string; incident: TakenIncident } | { reason: string; failure?: string }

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
function caseFor(project: Project, id: string, number: number, workspace: string, url: URL): string {
  const held = readIncident(caseOf(project, id))?.source
  return !held || held.workspace === workspace || held.workspaceUrl === url.href ? id : `${id}-issue-${number}`
}

async function inquire(
  session: Session,
  github: GitHub,
  { number }: Issue,
  complaint: Reported,
  report: Report,
): Promise<Inquiry> {
  if (complaint.kind === 'product') return { reason: 'the complaint is about the product, not about a diagnosis' }
  if (!report.workspace?.url) return { reason: 'the issue links to no workspace' }
  const { id: workspace, url } = report.workspace
  const { project, signal } = session
  let reason = 'the workspace could not be read'
  try {
    const backend = backendAt(project, url)
    if (!backend) return { reason: `no profile or target has the host ${url.host}` }
    const imported = await readWorkspace({ project, signal, redact: github.redact }, backend, workspace)
    if (!imported.transcript.rounds.length) return { reason: 'the workspace holds no conversation' }
    reason = 'it could not be written'
    const id = caseFor(project, complaint.case, number, workspace, url)
    const incident = await takeIncident(session, {
      id,
      imported,
      title: complaint.text,
      complaint: { text: complaint.text, url: complaint.url },
      workspaceUrl: url.href,
    })
    return { case: id, incident }
  } catch (error) {
    return { reason, failure: messageOf(error) }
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
  const complaint: Reported = {
    text: report.complaint,
    kind: classifyComplaint(report.complaint),
    source: `${github.owner}/${github.repo}#${issue.number}`,
    url: issue.url,
    details,
    case: report.ticket ?? `issue-${issue.number}`,
    workspace: workspaceOf(project, report),
  }
  const inquiry = await inquire(session, github, issue, complaint, report)
  const sighting = sightingOf('case' in inquiry ? { ...complaint, case: inquiry.case } : complaint)
  const ids = await register(project.root, [sighting])
  const complaintId = ids.get(sighting.finding.fingerprint) ?? ''
  return { issue, complaintId, inquiry }
}

export const LINK_BACK = markerFor('link-back')

/** The comment that tells the reporter what came of the complaint. */
export function linkBack({ complaintId, inquiry }: Triaged, entries: readonly Entry[]): string {
  const linked = (id: string): string => {
    const url = entries.find((entry) => entry.id === id)?.github_issue ?? ''
    return /^https?:\/\/[\w.:/-]+$/.test(url) ? `${forMarkdown(id)} (${url})` : forMarkdown(id)
  }
  const feedback = `- User feedback triaged: ${linked(complaintId)}`
  if ('reason' in inquiry) {
    return ['Replayer triage completed.', feedback, `- Postmortem: none, because ${forMarkdown(inquiry.reason)}.`].join(
      '\n',
    )
  }
  const { postmortem, issueIds, file } = inquiry.incident
  const overall = postmortem.subject.scores.at(-1)?.value
  return [
    'Replayer postmortem completed.',
    `- Diagnosis quality: ${overall === undefined ? 'not scored' : `${overall}/5`}`,
    `- Issues found: ${[...new Set(issueIds)].map(linked).join(', ') || 'none'}`,
    feedback,
    `- Postmortem: ${codeSpan(file)}`,
  ].join('\n')
}
