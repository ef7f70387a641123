import path from 'node:path'
import { ReplayerError } from '../system/errors.ts'
import { requireText, shown } from '../system/files/read.ts'
import type { Redact } from '../system/text/redact.ts'
import { importAtif } from './formats/atif.ts'
import { importClaudeSession } from './formats/claude-code-session.ts'
import { importClaudeStream } from './formats/claude-code-stream-json.ts'
import { importCodexExec } from './formats/codex-exec-json.ts'
import { importCodexRollout } from './formats/codex-rollout.ts'
import { importOtel } from './formats/otel-genai.ts'
import { importPydanticAi } from './formats/pydantic-ai.ts'
import { FORMATS, type Format } from './formats.ts'
import { detectFormat, resemblesTranscript } from './reading/detect.ts'
import { unfenced } from './reading/json-text.ts'
import { importMessageList } from './reading/message-list.ts'
import { buildRounds } from './reading/rounds.ts'
import { Damage, onlyRow, type Row, read, readRows } from './reading/rows.ts'
import { redactTranscript } from './redact-transcript.ts'
import { transcriptSchema } from './schema.ts'
import { callsOf, type Transcript } from './transcript.ts'

export interface ImportOptions {
  /** The file's name, for messages and for its extension. */
  name: string
  /** Skips detection. */
  format?: Format
  /** For a command's output: text that is no transcript is a plain answer. A damaged transcript is still refused. */
  plainFallback?: boolean
}

export interface Imported {
  format: Format
  transcript: Transcript
  /** The workspace that held it, where it came from a backend and not from a file. */
  workspace?: string
}

const IMPORTERS: Record<Exclude<Format, 'text'>, (rows: Row[]) => Transcript> = {
  workspace: (rows) => importMessageList(rows, 'workspace'),
  'openai-chat': (rows) => importMessageList(rows, 'openai-chat'),
  'anthropic-messages': (rows) => importMessageList(rows, 'anthropic-messages'),
  'claude-code-session': importClaudeSession,
  'claude-code-stream-json': importClaudeStream,
  'codex-rollout': importCodexRollout,
  'codex-exec-json': importCodexExec,
  'pydantic-ai': importPydanticAi,
  atif: importAtif,
  'otel-genai': importOtel,
  replayer: (rows) => read(transcriptSchema, onlyRow(rows)),
}

/** Reads a transcript in any supported format. Nothing is redacted here. */
export type Importer = (text: string, options: ImportOptions) => Imported

export async function loadImporter(): Promise<Importer> {
  return importTranscript
}

function importTranscript(text: string, options: ImportOptions): Imported {
  try {
    const { format, transcript } = convert(text, options)
    if (transcript.model === undefined) delete transcript.model
    return { format, transcript }
  } catch (error) {
    if (!(error instanceof Damage)) throw error
    throw new ReplayerError(
      `Cannot import ${options.name}: ${error.message}. Export the whole transcript again, or save a plain answer ` +
        `as .txt or .md. Supported formats: ${FORMATS.join(', ')}.`,
    )
  }
}

function convert(text: string, { name, format, plainFallback }: ImportOptions): Imported {
  if (!text.trim()) throw new Damage('it is empty')
  if (format === 'text' || (!format && ['.txt', '.md'].includes(path.extname(name).toLowerCase()))) return plain(text)
  let found = format
  let rows: Row[]
  try {
    rows = readRows(plainFallback ? text : unfenced(text))
    found ??= detectFormat(rows)
    if (!found) throw new Damage('it is in no known format')
  } catch (error) {
    if (error instanceof Damage && plainFallback && !format && !resemblesTranscript(text)) return plain(text)
    throw error
  }
  try {
    return { format: found, transcript: IMPORTERS[found](rows) }
  } catch (error) {
    throw error instanceof Damage ? new Damage(`read as ${found}, ${error.message}`) : error
  }
}

function plain(text: string): Imported {
  return { format: 'text', transcript: { rounds: buildRounds([{ kind: 'text', text }]), showsCalls: false } }
}

/** A stored recording is larger than its source, and must stay within what can be read back. */
export const MOST_TRANSCRIPT_BYTES = 100 * 1024 * 1024

function textOf(file: string): string {
  try {
    return requireText(file, MOST_TRANSCRIPT_BYTES)
  } catch (error) {
    const isBinary = error instanceof ReplayerError && error.message.includes('UTF-8')
    throw isBinary ? new ReplayerError(`${error.message} Supported formats: ${FORMATS.join(', ')}.`) : error
  }
}

function isTranscript(text: string): boolean {
  try {
    return callsOf(importTranscript(text, { name: '' }).transcript.rounds).length > 0
  } catch {
    return false
  }
}

/** A user's transcript file, with its secrets removed. */
export async function readTranscriptFile(
  file: string,
  redact: Redact,
  format?: Format,
): Promise<Imported & { warning?: string }> {
  const text = textOf(file)
  const imported = importTranscript(text, { name: shown(file), format })
  const isMisnamed = !format && imported.format === 'text' && /^\s*[[{]/.test(text) && isTranscript(text)
  const warning = `${shown(file)} holds a transcript, but its name makes all of it a plain answer, tool output included. Rename it to .json or .jsonl.`
  return {
    format: imported.format,
    transcript: redactTranscript(imported.transcript, redact),
    ...(isMisnamed && { warning }),
  }
}
