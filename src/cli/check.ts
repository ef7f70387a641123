import fs from 'node:fs'
import path from 'node:path'
import type { Session } from '../run/session.ts'
import { locateWorkspace } from '../target/investibook/names.ts'
import { readWorkspace } from '../target/investibook/workspace.ts'
import { type Imported, readTranscriptFile } from '../transcript/import.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { auditOf } from '../triage/audit.ts'
import { openSession } from './context.ts'
import { type ExitCode, sayJson, tell } from './output.ts'

/** Reads, and redacts, what a FILE|WS argument names. A mistyped path is not sent to a backend as a workspace's ID. */
export async function readConversation(
  session: Session,
  source: string,
  profile?: string,
): Promise<Imported & { case?: string }> {
  const isFile = /[/\\]|\.(jsonl?|txt|md)$/i.test(source) || fs.existsSync(source)
  if (isFile) return readTranscriptFile(path.resolve(source), session.redact)
  const { api, workspace, case: id } = locateWorkspace(session.project, source, { profile })
  return { ...(await readWorkspace(session, api, workspace)), case: id }
}

/** On standard error, since scripts read the audit. */
export function warnOfUnread({ unread = [] }: Transcript): void {
  for (const part of unread) tell(`warning: not read, and may be a call or a message: ${part}`)
}

export function printAudit({ project }: Session, id: string, transcript: Transcript): ExitCode {
  const audit = auditOf(id, transcript, project.settings)
  sayJson(audit)
  const { coverage, quality } = project.settings
  if (
    !coverage &&
    !quality &&
    !Object.keys(audit.data_coverage).some((name) => /sql|slow/.test(name) && audit.data_coverage[name])
  )
    tell('These are the default sources and signs. For ones that fit this project: npx replayer init')
  warnOfUnread(transcript)
  return audit.all_passed ? 0 : 1
}

export async function run(source: string, options: { profile?: string }): Promise<ExitCode> {
  const session = openSession('replay')
  const { workspace, transcript } = await readConversation(session, source, options.profile)
  return printAudit(session, workspace ?? path.parse(source).name, transcript)
}
