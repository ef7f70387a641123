import path from 'node:path'
import { ReplayerError } from '../system/errors.ts'
import { requireText, shown } from '../system/files/read.ts'
import type { Redact } from '../system/redact/redact.ts'
import { FORMATS, type Format, type LoadedFormat, loadFormats } from './formats.ts'
import { bareReply } from './reading/bare-reply.ts'
import { openBrackets, unfenced } from './reading/json-text.ts'
import { holdsRun, lookalikeOf } from './reading/lookalikes.ts'
import { buildTranscript } from './reading/rounds.ts'
import { Damage, fieldsOf, type Row, readRows } from './reading/rows.ts'
import { sideFiles } from './reading/side-files.ts'
import { redactTranscript } from './redact-transcript.ts'
import { callsOf, type Transcript } from './transcript.ts'
import { sumUsage } from './usage.ts'

export interface ImportOptions {
  /** The file's name, for messages and for its extension. */
  name: string
  /** Where the text was read from, for a format that keeps part of a run in files beside it. */
  file?: string
  warn?: (text: string) => void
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
  /** Why the run failed, where the client that printed it says so. It is not redacted. */
  fault?: string
}

/** Reads a transcript in any supported format. Nothing is redacted here. */
export type Importer = (text: string, options: ImportOptions) => Imported

let loading: Promise<Importer> | undefined

/** The formats' readers load here, so that a replay, which imports nothing, does not pay for them. */
export function loadImporter(): Promise<Importer> {
  loading ??= loadFormats().then((formats) => (text, options) => importAmong(formats, text, options))
  return loading
}

function importAmong(formats: LoadedFormat[], text: string, options: ImportOptions): Imported {
  try {
    const { format, transcript, fault } = convert(formats, text, options)
    if (transcript.model === undefined) delete transcript.model
    const { usage, usageOf, ...rest } = transcript
    const figures = sumUsage([usage])
    const counted = figures && { usage: figures, ...(usageOf && { usageOf }) }
    return { format, transcript: { ...rest, ...counted }, ...(fault && { fault }) }
  } catch (error) {
    if (!(error instanceof Damage)) throw error
    throw new ReplayerError(
      `Cannot import ${options.name}: ${error.message}. Export the whole transcript again, or save a plain answer ` +
        `as .txt or .md. Supported formats: ${FORMATS.join(', ')}.`,
    )
  }
}

function convert(
  formats: LoadedFormat[],
  text: string,
  { name, file, warn, format, plainFallback }: ImportOptions,
): Imported {
  if (!text.trim()) throw new Damage('it is empty')
  if (format === 'text' || (!format && ['.txt', '.md'].includes(path.extname(name).toLowerCase()))) return plain(text)
  let found = formats.find((one) => one.name === format)
  let rows: Row[]
  try {
    rows = readRows(plainFallback ? text : unfenced(text))
    found ??= detect(formats, rows)
    if (!found) throw new Damage('it is in no known format')
  } catch (error) {
    if (!(error instanceof Damage) || !plainFallback || format || resemblesTranscript(formats, text)) throw error
    if (!holdsRun(text)) return plain(text)
    const reply = bareReply(text)
    if (reply) return plain(reply)
    throw new Damage(
      'it holds messages or tool calls in no known format (if all of it is the answer, give a command target `format: text`)',
    )
  }
  try {
    return {
      format: found.name,
      fault: found.faultIn?.(rows.map(({ value }) => fieldsOf(value))),
      transcript: found.readTranscript(rows, file ? sideFiles(file, MOST_TRANSCRIPT_BYTES, warn) : undefined),
    }
  } catch (error) {
    throw error instanceof Damage ? new Damage(`read as ${found.name}, ${error.message}`) : error
  }
}

function detect(formats: LoadedFormat[], rows: Row[]): LoadedFormat | undefined {
  const objects = rows.map(({ value }) => fieldsOf(value))
  const lookalike = lookalikeOf(objects)
  if (lookalike) throw new Damage(`it is ${lookalike}, which only resembles a supported format`)
  return formats.findLast((format) => format.detect?.(objects)) ?? formats.findLast((format) => format.guess?.(rows))
}

/** Whether text that could not be read as a transcript is part of one all the same. An answer may quote one as code. */
function resemblesTranscript(formats: LoadedFormat[], text: string): boolean {
  const startsAsJson = /^\s*(?:\[\s*)?\{/.test(text)
  // Cut before any mark, a transcript is known only by the brackets that it leaves open.
  if (/^\s*(?:\[\s*)?(?:\{\s*(?:"|$)|$)/.test(text) && openBrackets(text, Infinity) > 0) return true
  const unquoted = startsAsJson ? text : text.replace(/^```[\s\S]*?^```/gm, '').replace(/`[^`\n]*`/g, '')
  return formats.some(({ marks }) => marks.some((mark) => mark.test(unquoted)))
}

function plain(text: string): Imported {
  return { format: 'text', transcript: { ...buildTranscript([{ kind: 'text', text }]), showsCalls: false } }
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

function isTranscript(importTranscript: Importer, text: string): boolean {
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
  const importTranscript = await loadImporter()
  const text = textOf(file)
  const missing: string[] = []
  const imported = importTranscript(text, { name: shown(file), file, format, warn: (note) => missing.push(note) })
  const isMisnamed =
    !format &&
    imported.format === 'text' &&
    /^\s*[[{]/.test(text) &&
    (isTranscript(importTranscript, text) || holdsRun(text))
  const warning = `${shown(file)} holds a transcript, but its name makes all of it a plain answer, tool output included. Rename it to .json or .jsonl.`
  return {
    format: imported.format,
    transcript: redactTranscript(imported.transcript, redact),
    ...(isMisnamed && { warning }),
    ...(missing.length > 0 && { warning: redact(`beside ${shown(file)}, ${missing.join('; ')}.`) }),
  }
}
