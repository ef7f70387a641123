import fs from 'node:fs'
import path from 'node:path'
import type { Session } from '../run/session.ts'
import type { WorkspaceApi } from '../target/investibook/workspace-api.ts'
import type { Imported } from '../transcript/import.ts'
import { readTranscriptFile } from '../transcript/import.ts'
import { redactTranscript } from '../transcript/redact-transcript.ts'

export async function readWorkspace(session: Session, api: WorkspaceApi, workspace: string): Promise<Imported> {
  const { format, transcript } = await api.read(workspace, session.signal)
  return { format, workspace, transcript: redactTranscript(transcript, session.redact) }
}

/** Reads, and redacts, what a FILE|WS argument names. A mistyped path is not sent to a backend as a workspace's ID. */
export async function readConversation(session: Session, source: string, profile?: string): Promise<Imported> {
  const isFile = /[/\\]|\.(jsonl?|txt|md)$/i.test(source) || fs.existsSync(source)
  if (isFile) return readTranscriptFile(path.resolve(source), session.redact)
  const { connect } = await import('../target/investibook/connect.ts')
  return readWorkspace(session, connect(session.project, { profile, target: session.project.settings.target }), source)
}
