import { FORMATS, type Format } from '../config/formats.ts'
import { ReplayerError } from '../system/errors.ts'
import { requireText, shown } from '../system/files/read.ts'
import type { Redact } from '../system/text/redact.ts'
import { importTranscript } from './import.ts'
import { redactTranscript } from './redact-transcript.ts'
import { callsOf, type Transcript } from './transcript.ts'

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
export function readTranscriptFile(
  file: string,
  redact: Redact,
  format?: Format,
): { format: Format; transcript: Transcript; warning?: string } {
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
