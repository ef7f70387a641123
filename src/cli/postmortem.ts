import path from 'node:path'
import { caseIds, caseOf, requireCaseId } from '../config/cases.ts'
import type { Truth } from '../rubric/draft.ts'
import { MOST_RUBRIC_BYTES } from '../rubric/rubric.ts'
import type { Incident } from '../run/incident.ts'
import type { Session } from '../run/session.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { requireText } from '../system/files/read.ts'
import { forShell } from '../system/text/escape.ts'
import { oneLine } from '../system/text/shorten.ts'
import { describeAttribution } from '../triage/attribution/wording.ts'
import { registerComplaint } from '../triage/discovery/complaint.ts'
import { type TakenIncident, takeIncident, truthFrom } from '../triage/incident.ts'
import { ticketsIn } from '../triage/ticket-key.ts'
import { readConversation, warnOfUnread } from './check.ts'
import { openSession } from './context.ts'
import { type ExitCode, say, tell } from './output.ts'
import { rescueAdvice } from './rescue-advice.ts'

const MOST_EXPLAINED = 3

interface Options {
  case?: string
  profile?: string
  truth?: string
  complaint?: string
}

/** The case of a workspace that has none yet. An ID that is unlike a ticket's key, such as OPS-20, counts where a case has it. */
export function caseIdOf(root: string, firstMessage: string, workspace: string): string {
  const named = caseIds(root).find((id) => firstMessage.trim() === `Diagnose ${id}`)
  return named ?? ticketsIn(firstMessage)[0] ?? workspace
}

/** Of a rerun it shows that run, and not the case's incident. */
export function showWritten(id: string, written: TakenIncident, isRerun = false): void {
  const { postmortem, file, issueIds, warnings, drafted, prompted } = written
  const { conclusion, findings, gaps } = isRerun ? (postmortem.latest ?? postmortem.subject) : postmortem.subject
  say(`${file}\n  The agent concluded: ${oneLine(conclusion) || 'nothing'}`)
  const explained = new Set(gaps.map(({ attribution }) => describeAttribution(attribution)))
  for (const sentence of [...explained].slice(0, MOST_EXPLAINED)) say(`  ${oneLine(sentence, 400)}`)
  for (const { cites, title } of findings) say(`  ${cites}: ${title}`)
  if (issueIds.length) say(`  Issues: ${issueIds.join(', ')}`)
  if (prompted) say(prompted)
  if (drafted) say(`Finish the TODO items in cases/${id}/expected.md, then run: npx vitest run cases/${forShell(id)}`)
  for (const warning of warnings) tell(`warning: ${warning}`)
}

async function readTruth(session: Session, file: string): Promise<Truth> {
  const writeUp = session.redact(requireText(path.resolve(file), MOST_RUBRIC_BYTES / 2)).trim()
  if (!writeUp) throw new ReplayerError(`${file} is empty. Give --truth a write-up of what really happened.`)
  return truthFrom(session, writeUp).catch((error: unknown) => {
    tell(`warning: no items were proposed from ${file}. ${messageOf(error)}`)
    return { rootCause: writeUp }
  })
}

/** Takes an incident, and makes an issue of what its reporter said was wrong, if they said anything. */
export async function takeComplaint(session: Session, incident: Incident, complaint = ''): Promise<TakenIncident> {
  const { id, imported } = incident
  const text = session.redact(complaint).trim()
  const taken = await takeIncident(session, { ...incident, complaint: text ? { text } : undefined })
  if (!text) return taken
  const asked = oneLine(imported.transcript.rounds[0]?.message ?? '', 600) || `Diagnose ${id}`
  const details = `${text} (The agent was asked: ${asked})`
  const issue = await registerComplaint(session.project.root, {
    text,
    details,
    case: id,
    workspace: imported.workspace,
  })
  return { ...taken, issueIds: [...new Set([...taken.issueIds, issue])] }
}

export async function run(source: string, options: Options): Promise<ExitCode> {
  const session = openSession('grade')
  const { case: listed, ...imported } = await readConversation(session, source, options.profile)
  const { workspace, transcript } = imported
  const asked = transcript.rounds[0]?.message ?? ''
  const id = requireCaseId(
    options.case ?? listed ?? (workspace ? caseIdOf(session.project.root, asked, workspace) : path.parse(source).name),
  )
  const truth = options.truth === undefined ? undefined : await readTruth(session, options.truth)
  const taken = await takeComplaint(session, { id, imported, truth }, options.complaint)
  showWritten(id, taken)
  if (truth && !taken.drafted) {
    tell(`warning: cases/${id}/expected.md exists, so the write-up was not put in it.`)
    for (const item of truth.items ?? []) say(`- [ ] TODO: ${oneLine(item, 400)}`)
  }
  const advice = workspace ? undefined : rescueAdvice(caseOf(session.project, id), transcript, path.resolve(source))
  if (advice) say(advice)
  warnOfUnread(transcript)
  return 0
}
