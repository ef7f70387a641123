import { z } from 'zod'
import { strayCalls } from '../reading/call-signs.ts'
import { unknownKind } from '../reading/client-lines.ts'
import { contentText } from '../reading/content.ts'
import { flagsFailure } from '../reading/failure.ts'
import { usageIn } from '../reading/figures.ts'
import { buildTranscript, type Entry } from '../reading/rounds.ts'
import { argumentsOf, child, type Fields, fieldsOf, maybeText, type Row, read, textOf } from '../reading/rows.ts'
import { unread } from '../reading/unread.ts'
import type { Json, Transcript } from '../transcript.ts'
import { UsageMeter } from '../usage.ts'

const eventSchema = z.object({ type: z.string() })
const itemSchema = z.object({ id: maybeText, type: maybeText, item_type: maybeText, status: maybeText })
const textSchema = z.string()

const EVENTS = /^(?:(?:thread|turn|item)\.(?:started|updated|completed|failed)|session\.created|error)$/
const CALLS = ['command_execution', 'file_change', 'mcp_tool_call', 'collab_tool_call', 'web_search']
const UNAPPROVED = /requires approval|user (?:cancelled|rejected) MCP tool call/

export const marks = [/"type"\s*:\s*"(?:thread|turn|item)\.(?:started|completed|failed)/]

export function detect(objects: Fields[]): boolean {
  return objects.some(({ type }) =>
    /^(?:thread\.started|turn\.(?:started|completed|failed)|item\.(?:started|completed))$/.test(textOf(type) ?? ''),
  )
}

export function readTranscript(rows: Row[]): Transcript {
  return { ...buildTranscript(entriesOf(rows)), showsCalls: true, ...streamUsage(rows) }
}

/** Each turn ends with its thread's running total, which leaves out subagents. */
function streamUsage(rows: Row[]): Pick<Transcript, 'usage' | 'usageOf'> {
  const meter = new UsageMeter()
  const threads = new Set<string | undefined>()
  let thread: string | undefined
  let working = false
  for (const { type, thread_id, usage, item } of rows.map(({ value }) => fieldsOf(value))) {
    if (fieldsOf(item).type === 'collab_tool_call') return {}
    if (type === 'thread.started') thread = textOf(thread_id)
    if (type === 'turn.started') working = true
    if (type !== 'turn.completed') continue
    working = false
    meter.add(usageIn(usage), thread ?? 'unnamed')
    threads.add(thread)
  }
  return working ? {} : { usage: meter.total, usageOf: threads.size === 1 ? thread : undefined }
}

/** An `error` that the turn outlives was a retry. */
export function faultIn(objects: Fields[]): string | undefined {
  const last = objects.findLast(({ type }) => type === 'turn.completed' || type === 'turn.failed' || type === 'error')
  if (!last || last.type === 'turn.completed') return undefined
  return textOf(fieldsOf(last.error).message ?? last.message) ?? 'the turn failed'
}

function* entriesOf(rows: Row[]): Generator<Entry> {
  const started = new Set<string>()
  let working = false
  for (const row of rows) {
    const { type } = read(eventSchema, row)
    if (!EVENTS.test(type)) yield* unknownKind('a line', row, type)
    if (type === 'turn.started') {
      if (working) yield { kind: 'cut' }
      yield { kind: 'user', text: '' }
      started.clear()
    }
    yield* strayCalls(row, ['item'])
    yield* strayCalls(child(row, 'item'), ['arguments', 'result', 'action'])
    if (type === 'turn.failed') yield { kind: 'cut' }
    if (type.startsWith('item.')) yield* itemEntries(child(row, 'item'), type === 'item.completed', started)
    if (type === 'turn.completed' || type === 'turn.failed') working = false
    else if (
      type === 'turn.started' ||
      type === 'item.started' ||
      (type === 'item.completed' && isMessage(child(row, 'item')))
    )
      working = true
  }
  if (working) yield { kind: 'cut' }
}

function isMessage({ value }: Row): boolean {
  const { type, item_type } = fieldsOf(value)
  return type === 'agent_message' || item_type === 'assistant_message'
}

function* itemEntries(row: Row, completed: boolean, started: Set<string>): Generator<Entry> {
  const item = read(itemSchema, row)
  const fields = fieldsOf(row.value)
  if (isMessage(row)) {
    if (!completed) return
    // Codex's final response is a turn's last message. Those before it are commentary.
    yield { kind: 'unfinished' }
    yield { kind: 'text', text: read(textSchema, child(row, 'text')) }
    if (fields.phase === 'commentary') yield { kind: 'unfinished' }
    // A hook may send it back to work, and a slow command may end after it.
    if (fields.phase === 'final_answer') yield { kind: 'wake' }
    return
  }
  const type = item.item_type ?? read(textSchema, child(row, 'type'))
  if (['reasoning', 'todo_list', 'plan', 'error'].includes(type)) return
  if (!CALLS.includes(type)) {
    yield* item.status ? [unread('an item', row.at, type)] : unknownKind('an item', row, type)
    if (!item.status) return
  }
  if (type === 'collab_tool_call' && completed && item.status !== 'failed')
    yield unread('a subagent, whose calls the stream leaves out', row.at)
  const id = item.id ?? row.at
  // A search is announced before its query is known.
  if (type === 'web_search' && !completed) return
  if (!started.has(id)) yield { kind: 'call', id, ...callOf(type, fields) }
  started.add(id)
  if (!completed || item.status === 'in_progress') return
  const result = fieldsOf(fields.result)
  const output =
    fieldsOf(fields.error).message ?? fields.aggregated_output ?? result.content ?? result.structured_content
  const failed =
    (item.status ?? 'completed') !== 'completed' ||
    Boolean(fields.error) ||
    flagsFailure(fields) ||
    flagsFailure(result)
  const refused = item.status === 'declined' || UNAPPROVED.test(textOf(fieldsOf(fields.error).message) ?? '')
  yield { kind: 'result', id, text: contentText(output), failed, refused }
}

function callOf(type: string, item: Fields): { name: string; arguments: Json } {
  if (type === 'mcp_tool_call')
    return { name: `mcp__${textOf(item.server)}__${textOf(item.tool)}`, arguments: argumentsOf(item.arguments) }
  const given = Object.entries(item).filter(
    ([key]) => !/^(?:id|type|item_type|status|aggregated_output|exit_code)$/.test(key),
  )
  return { name: textOf(item.tool) ?? type, arguments: Object.fromEntries(given) }
}
