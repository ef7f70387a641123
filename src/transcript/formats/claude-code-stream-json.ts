import { z } from 'zod'
import { claudeEntries, claudeModel, isClaudeMessage, isSubagent } from '../reading/claude-code-event.ts'
import { buildRounds, type Entry, stopEntries } from '../reading/rounds.ts'
import { anyJson, type Fields, fieldsOf, maybeText, type Row, read } from '../reading/rows.ts'
import type { Transcript } from '../transcript.ts'

const resultSchema = z.object({
  subtype: maybeText,
  is_error: z.boolean().nullish(),
  result: maybeText,
  stop_reason: maybeText,
  terminal_reason: maybeText,
  structured_output: anyJson,
})

export const marks = [
  /"type"\s*:\s*"assistant"/,
  /"type"\s*:\s*"(?:system|result|user)"\s*,\s*"(?:subtype|message|is_error)/,
]

/** A saved session may hold a stream's lines too. */
export function detect(objects: Fields[]): boolean {
  const isStreamLine = (row: Fields): boolean =>
    (row.type === 'system' && row.subtype === 'init') ||
    (row.type === 'result' && ('subtype' in row || 'is_error' in row)) ||
    (isClaudeMessage(row) && ('session_id' in row || 'parent_tool_use_id' in row))
  const isSessionLine = (row: Fields): boolean => isClaudeMessage(row) && ('parentUuid' in row || 'sessionId' in row)
  return objects.some(isStreamLine) && !objects.some(isSessionLine)
}

export function readTranscript(rows: Row[]): Transcript {
  const types = new Set(rows.map(({ value }) => fieldsOf(value).type))
  return {
    rounds: buildRounds(entriesOf(rows)),
    showsCalls: types.has('assistant') || !types.has('result'),
    model: claudeModel(rows),
  }
}

function* entriesOf(rows: Row[]): Generator<Entry> {
  let ended = false
  let notified = false
  let last: Entry | undefined
  for (const row of rows) {
    const { type, subtype } = fieldsOf(row.value)
    if (subtype === 'task_notification') notified = true
    if (isSubagent(row)) {
      yield* claudeEntries(row)
      continue
    }
    const entries = type === 'result' ? resultEntries(row, ended ? undefined : last) : claudeEntries(row)
    if (!entries.length && type !== 'result' && subtype !== 'init') continue
    // The stream leaves prompts out, so work after a result answers a new one, unless a background task woke the agent.
    if (ended && !notified) yield { kind: 'user', text: '' }
    yield* entries
    last = entries.findLast((entry) => entry.kind !== 'text' || entry.text.trim()) ?? (ended ? undefined : last)
    ended = type === 'result'
    notified = false
  }
  if (!ended) yield { kind: 'cut' }
}

function resultEntries(row: Row, last: Entry | undefined): Entry[] {
  const result = read(resultSchema, row)
  if (result.is_error || (result.subtype ?? 'success') !== 'success') return [{ kind: 'cut' }]
  if (last?.kind === 'cut') return []
  const entries: Entry[] = []
  const data = result.structured_output
  if (result.result && last?.kind !== 'text' && last?.kind !== 'unfinished')
    entries.push({ kind: 'text', text: result.result })
  if (data !== undefined && data !== null) entries.push({ kind: 'data', data })
  return [...entries, ...stopEntries(result.stop_reason), ...stopEntries(result.terminal_reason)]
}
