import path from 'node:path'
import { requireCaseId } from '../config/cases.ts'
import type { Project } from '../config/project.ts'
import type { Truth } from '../rubric/draft.ts'
import { MOST_RUBRIC_BYTES } from '../rubric/rubric.ts'
import type { Session } from '../run/session.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { requireText } from '../system/files/read.ts'
import { forShell } from '../system/text/escape.ts'
import { oneLine } from '../system/text/shorten.ts'
import type { Imported } from '../transcript/import.ts'
import { takeIncident, truthFrom } from '../triage/incident.ts'
import { readConversation, warnOfUnread } from './check.ts'
import { openSession } from './context.ts'
import { type ExitCode, say, tell } from './output.ts'

interface Options {
  case?: string
  profile?: string
  truth?: string
  complaint?: string
}

function caseIdOf({ entries }: Project, source: string, { workspace, transcript }: Imported): string {
  if (!workspace) return path.parse(source).name
  const listed = [...entries.values()].find((entry) => entry.workspace === workspace)
  return listed?.id ?? /\b[A-Z][A-Z0-9]+-\d{3,}\b/.exec(transcript.rounds[0]?.message ?? '')?.[0] ?? workspace
}

async function readTruth(session: Session, file: string): Promise<Truth> {
  const writeUp = session.redact(requireText(path.resolve(file), MOST_RUBRIC_BYTES / 2)).trim()
  if (!writeUp) throw new ReplayerError(`${file} is empty. Give --truth a write-up of what really happened.`)
  return truthFrom(session, writeUp).catch((error: unknown) => {
    tell(`warning: no items were proposed from ${file}. ${messageOf(error)}`)
    return { rootCause: writeUp }
  })
}

export async function run(source: string, options: Options): Promise<ExitCode> {
  const session = openSession('grade')
  const imported = await readConversation(session, source, options.profile)
  const id = requireCaseId(options.case ?? caseIdOf(session.project, source, imported))
  const truth = options.truth === undefined ? undefined : await readTruth(session, options.truth)
  const complaint = options.complaint ? { text: options.complaint } : undefined
  const { postmortem, file, issueIds, warnings, drafted } = await takeIncident(session, {
    id,
    imported,
    truth,
    complaint,
  })
  const rubric = `cases/${id}/expected.md`
  say(`${file}\n  The agent concluded: ${oneLine(postmortem.subject.conclusion) || 'nothing'}`)
  for (const { cites, title } of postmortem.subject.findings) say(`  ${cites}: ${title}`)
  if (issueIds.length) say(`  Issues: ${issueIds.join(', ')}`)
  if (drafted) say(`Finish the TODO items in ${rubric}, then run: npx vitest run cases/${forShell(id)}`)
  else if (truth) {
    tell(`warning: ${rubric} exists, so the write-up was not put in it.`)
    for (const item of truth.items ?? []) say(`- [ ] TODO: ${oneLine(item, 400)}`)
  }
  warnOfUnread(imported.transcript)
  for (const warning of warnings) tell(`warning: ${warning}`)
  return 0
}
