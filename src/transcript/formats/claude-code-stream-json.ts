import { z } from 'zod'
import { claudeModel, isClaudeMessage, isFromMachine, isSubagent } from '../reading/claude-code-event.ts'
import { type Line, lineOf, reconcile } from '../reading/claude-code-run.ts'
import { streamUsage } from '../reading/claude-code-usage.ts'
import { buildTranscript, type Entry, stopEntries } from '../reading/rounds.ts'
import { anyJson, type Fields, fieldsOf, listed, maybeText, type Row, read, textOf } from '../reading/rows.ts'
import type { Transcript } from '../transcript.ts'

const resultSchema = z.object({
  subtype: maybeText,
  is_error: z.boolean().nullish(),
  result: maybeText,
  stop_reason: maybeText,
  terminal_reason: maybeText,
  structured_output: anyJson,
})

/** One run of the model's loop. The stream leaves out what set it off. */
interface Turn {
  entries: Entry[]
  replied: boolean
  /** Whether a background task ended just before it. */
  notified: boolean
  result?: Row
}

/** A tool that the client has, and was told not to offer. */
const WITHHELD = /No such tool available: .*(?:not enabled|is disabled)/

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
  const lines = rows.map(lineOf)
  reconcile(lines)
  markRefusals(lines)
  const turns = turnsOf(lines)
  const namesOrigins = turns.some(({ result }) => isFromMachine(fieldsOf(result?.value)))
  const woken = turns.map(({ result, notified }) =>
    namesOrigins && result ? isFromMachine(fieldsOf(result.value)) : notified,
  )
  const entries = turns.flatMap(({ entries, result }, i): Entry[] => {
    if (isLocalCommand(fieldsOf(result?.value))) return entries.filter(({ kind }) => kind === 'unread')
    // A client that lived to wake the agent had not cut it short, though it may print only the last result.
    const end = !result && woken[i + 1] ? [] : resultEntries(result, entries)
    return [woken[i] ? { kind: 'wake' } : { kind: 'user', text: '' }, ...entries, ...end]
  })
  return {
    ...buildTranscript(entries),
    showsCalls: types.has('assistant') || !types.has('result'),
    model: claudeModel(rows),
    ...streamUsage(rows),
  }
}

export function faultIn(objects: Fields[]): string | undefined {
  const result = objects.findLast(({ type }) => type === 'result')
  if (result && (result.is_error || (result.subtype ?? 'success') !== 'success')) {
    const errors = Array.isArray(result.errors) ? result.errors.map(textOf).join(' ') : ''
    return textOf(result.result) || errors || textOf(result.subtype) || 'an error with no message'
  }
  const servers = listed(objects.findLast(({ subtype }) => subtype === 'init') ?? {}, 'mcp_servers')
  const failed = servers.find(({ status }) => status === 'failed')
  return failed && `the MCP server ${textOf(failed.name)} did not start (failed).`
}

function markRefusals(lines: Line[]): void {
  const denials = lines.flatMap(({ row }) => {
    const event = fieldsOf(row.value)
    return event.subtype === 'permission_denied' ? [event] : listed(event, 'permission_denials')
  })
  const ids = new Set(denials.flatMap(({ tool_use_id }) => textOf(tool_use_id) ?? []))
  for (const entry of lines.flatMap(({ entries }) => entries)) {
    if (entry.kind !== 'result' || !entry.failed) continue
    if (ids.has(entry.id ?? '') || WITHHELD.test(entry.text ?? '')) entry.refused = true
  }
}

/** `/cost` or `/compact`, which the model never saw. A skill that runs as a subagent is `custom`, and does answer. */
function isLocalCommand({ num_turns, is_error, subtype, local_command }: Fields): boolean {
  return num_turns === 0 && subtype === 'success' && !is_error && local_command !== 'custom'
}

function turnsOf(lines: Line[]): Turn[] {
  const turns: Turn[] = []
  const order: (Turn | Row)[] = []
  /** What came after a turn's end, or before the first turn, and starts no turn itself. */
  let loose: Entry[] = []
  let owed = 0
  let ended = true
  let notified = false
  for (const { row, entries } of lines) {
    const event = fieldsOf(row.value)
    if (event.subtype === 'task_notification' && event.status !== 'stopped' && !event.ambient) notified = true
    const isOwn = isClaudeMessage(event) && !isSubagent(row) && entries.length > 0
    const begins = event.subtype === 'init' ? ended || turns.at(-1)?.replied : isOwn && ended
    if (begins || (event.type === 'result' && !owed)) {
      const turn = { entries: loose, replied: false, notified }
      turns.push(turn)
      order.push(turn)
      loose = []
      owed++
      ended = false
    }
    const turn = turns.at(-1)
    for (const entry of entries) (turn?.entries ?? loose).push(entry)
    if (turn && isOwn && event.type === 'assistant') turn.replied = true
    if (event.type === 'result') {
      order.push(row)
      owed--
      ended = true
    }
    // A task that ends in mid-turn is told to the agent with its next result.
    if (isOwn && event.type === 'user') notified = false
    if (begins) notified = false
  }
  // While a subagent runs, results are held back, and then come together. A turn that was killed has none.
  const results: Row[] = []
  for (const next of order.reverse()) {
    if ('entries' in next) next.result = results.shift()
    else results.push(next)
  }
  return loose.length ? [{ entries: loose, replied: false, notified }] : turns
}

function resultEntries(row: Row | undefined, before: Entry[]): Entry[] {
  if (!row) return [{ kind: 'cut' }]
  const result = read(resultSchema, row)
  if (result.is_error || (result.subtype ?? 'success') !== 'success') return [{ kind: 'cut' }]
  const last = before.findLast((entry) => {
    if (entry.kind === 'text') return entry.text.trim()
    return entry.kind !== 'unread' && entry.kind !== 'skill' && entry.kind !== 'wake' && !('delegated' in entry)
  })
  if (last?.kind === 'cut') return []
  const entries: Entry[] = []
  const data = result.structured_output
  if (data !== undefined && data !== null) entries.push({ kind: 'data', data })
  else if (result.result && last?.kind !== 'text' && last?.kind !== 'unfinished')
    entries.push({ kind: 'text', text: result.result })
  return [...entries, ...stopEntries(result.stop_reason), ...stopEntries(result.terminal_reason)]
}
