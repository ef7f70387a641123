import fs from 'node:fs'
import { type Fields, fieldsOf, textOf, unpack } from './reading/rows.ts'

/** A rollout's first line holds the client's whole instructions. */
const MOST_HEADER_BYTES = 1 << 20

function headOf(file: string): string {
  const handle = fs.openSync(file, 'r')
  try {
    const head = Buffer.alloc(MOST_HEADER_BYTES)
    return head.toString('utf8', 0, fs.readSync(handle, head))
  } finally {
    fs.closeSync(handle)
  }
}

const firstLine = (file: string): string => headOf(file).split('\n', 1)[0] ?? ''

/** The `info` that opens an export of OpenCode's, which is one indented value. */
function exportInfo(file: string): Fields {
  const info = /^\s*\{\s*"info":\s*(\{\s*"id":\s*"ses_.*?\}),\s*"messages":/s.exec(headOf(file))?.[1]
  return fieldsOf(unpack(info))
}

function headerOf(file: string): Fields {
  try {
    if (!fs.statSync(file).isFile()) return {}
    if (file.endsWith('.json')) return { info: exportInfo(file) }
    return file.endsWith('.jsonl') ? fieldsOf(unpack(firstLine(file).trim())) : {}
  } catch {
    // The import says why it cannot be read.
    return {}
  }
}

/** Whether a file is the rollout of a subagent. Codex and OpenCode save those as they do whole runs. */
export function isSubagentRollout(file: string): boolean {
  const { type, payload, info } = headerOf(file)
  if (fieldsOf(info).parentID) return true
  return type === 'session_meta' && 'subagent' in fieldsOf(fieldsOf(payload).source)
}

/** The streams among these files whose run is there as a saved session or rollout too, which shows more. */
export function repeatedStreams(files: readonly string[]): string[] {
  const headers = files.map(headerOf)
  const saved = new Set(
    headers.flatMap(({ sessionId, payload, info }) => textOf(sessionId ?? fieldsOf(payload ?? info).id) ?? []),
  )
  return files.filter((_, index) => {
    const { sessionId, session_id, thread_id, sessionID } = headers[index] ?? {}
    return !sessionId && saved.has(textOf(session_id ?? thread_id ?? sessionID) ?? '')
  })
}
