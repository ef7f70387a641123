import fs from 'node:fs'
import { type Fields, fieldsOf, textOf, unpack } from './reading/rows.ts'

/** A rollout's first line holds the client's whole instructions. */
const MOST_HEADER_BYTES = 1 << 20

function firstLine(file: string): string {
  const handle = fs.openSync(file, 'r')
  try {
    const head = Buffer.alloc(MOST_HEADER_BYTES)
    return head.toString('utf8', 0, fs.readSync(handle, head)).split('\n', 1)[0] ?? ''
  } finally {
    fs.closeSync(handle)
  }
}

function headerOf(file: string): Fields {
  try {
    return file.endsWith('.jsonl') && fs.statSync(file).isFile() ? fieldsOf(unpack(firstLine(file).trim())) : {}
  } catch {
    // The import says why it cannot be read.
    return {}
  }
}

/** Whether a file is the rollout of a subagent. Codex saves those among the rollouts of whole runs. */
export function isSubagentRollout(file: string): boolean {
  const { type, payload } = headerOf(file)
  return type === 'session_meta' && 'subagent' in fieldsOf(fieldsOf(payload).source)
}

/** The streams among these files whose run is there as a saved session or rollout too, which shows more. */
export function repeatedStreams(files: readonly string[]): string[] {
  const headers = files.map(headerOf)
  const saved = new Set(headers.flatMap(({ sessionId, payload }) => textOf(sessionId ?? fieldsOf(payload).id) ?? []))
  return files.filter((_, index) => {
    const { sessionId, session_id, thread_id } = headers[index] ?? {}
    return !sessionId && saved.has(textOf(session_id ?? thread_id) ?? '')
  })
}
