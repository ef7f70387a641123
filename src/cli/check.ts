import path from 'node:path'
import type { Session } from '../run/session.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { checkTranscript } from '../triage/audit.ts'
import { readConversation } from './conversation-source.ts'
import { type ExitCode, sayJson } from './output.ts'
import { openSession } from './session.ts'

export function printCheck({ project }: Session, id: string, transcript: Transcript): ExitCode {
  const report = checkTranscript(id, transcript, project.settings.coverage)
  sayJson(report)
  return report.all_passed ? 0 : 1
}

export async function run(source: string, options: { profile?: string }): Promise<ExitCode> {
  const session = openSession('replay')
  const { workspace, transcript } = await readConversation(session, source, options.profile)
  return printCheck(session, workspace ?? path.parse(source).name, transcript)
}
