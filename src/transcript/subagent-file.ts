import fs from 'node:fs'
import { fieldsOf, unpack } from './reading/rows.ts'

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

/** Whether a file is the rollout of a subagent. Codex saves those among the rollouts of whole runs. */
export function isSubagentRollout(file: string): boolean {
  try {
    if (!file.endsWith('.jsonl') || !fs.statSync(file).isFile()) return false
    const { type, payload } = fieldsOf(unpack(firstLine(file).trim()))
    return type === 'session_meta' && 'subagent' in fieldsOf(fieldsOf(payload).source)
  } catch {
    // The import says why it cannot be read.
    return false
  }
}
