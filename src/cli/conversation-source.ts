import fs from 'node:fs'
import path from 'node:path'
import type { Session } from '../run/session.ts'
import { connect } from '../target/investibook/connect.ts'
import { readWorkspace } from '../target/investibook/workspace.ts'
import type { Imported } from '../transcript/import.ts'
import { readTranscriptFile } from '../transcript/import.ts'

/** Reads, and redacts, what a FILE|WS argument names. A mistyped path is not sent to a backend as a workspace's ID. */
export async function readConversation(session: Session, source: string, profile?: string): Promise<Imported> {
  const isFile = /[/\\]|\.(jsonl?|txt|md)$/i.test(source) || fs.existsSync(source)
  if (isFile) return readTranscriptFile(path.resolve(source), session.redact)
  return readWorkspace(session, connect(session.project, { profile }), source)
}
