import path from 'node:path'
import type { Session } from '../run/session.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { auditOf } from '../triage/audit.ts'
import { openSession } from './context.ts'
import { readConversation } from './conversation-source.ts'
import { type ExitCode, sayJson } from './output.ts'

export function printAudit({ project }: Session, id: string, transcript: Transcript): ExitCode {
  const audit = auditOf(id, transcript, project.settings.coverage)
  sayJson(audit)
  return audit.all_passed ? 0 : 1
}

export async function run(source: string, options: { profile?: string }): Promise<ExitCode> {
  const session = openSession('replay')
  const { workspace, transcript } = await readConversation(session, source, options.profile)
  return printAudit(session, workspace ?? path.parse(source).name, transcript)
}
