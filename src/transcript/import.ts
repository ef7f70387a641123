import path from 'node:path'
import { FORMATS, type Format } from '../config/formats.ts'
import { ReplayerError } from '../system/errors.ts'
import { importAtif } from './importers/atif.ts'
import { importClaudeSession } from './importers/claude-code-session.ts'
import { importClaudeStream } from './importers/claude-code-stream-json.ts'
import { importCodexExec } from './importers/codex-exec-json.ts'
import { importCodexRollout } from './importers/codex-rollout.ts'
import { detectFormat, resemblesTranscript } from './importers/detect.ts'
import { unfenced } from './importers/json-text.ts'
import { importMessageList } from './importers/message-list.ts'
import { importOtel } from './importers/otel-genai.ts'
import { importPydanticAi } from './importers/pydantic-ai.ts'
import { buildRounds } from './importers/rounds.ts'
import { Damage, onlyRow, type Row, read, readRows } from './importers/rows.ts'
import { transcriptSchema } from './schema.ts'
import type { Transcript } from './transcript.ts'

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
export function importTranscript(text: string, options: ImportOptions): Imported {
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
