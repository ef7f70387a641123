import { z } from 'zod'
import type { Json } from '../transcript.ts'
import { flagsFailure, resultOf } from './failure.ts'
import { messageEntries } from './message.ts'
import type { CallEntry, Entry, ResultEntry } from './rounds.ts'
import { anyJson, argumentsOf, child, type Fields, fieldsOf, maybeText, type Row, read, textOf } from './rows.ts'
import { unread } from './unread.ts'

const itemSchema = z.object({
  type: z.string(),
  id: maybeText,
  call_id: maybeText,
  name: maybeText,
  namespace: maybeText,
  server_label: maybeText,
  status: maybeText,
  output: anyJson,
  error: anyJson,
})
type Item = z.infer<typeof itemSchema>
const nameSchema = z.string().min(1)

const NAMED = ['function_call', 'custom_tool_call', 'mcp_call', 'mcp_approval_request']
const RUN_BY_CLIENT = ['function_call', 'local_shell_call']
const HARMLESS =
  /^(?:reasoning|(?:context_)?compaction\w*|mcp_list_tools|additional_tools|ghost_snapshot|configuration_update)$/
const KNOWN_CALL =
  /^(?:function|custom_tool|mcp|(?:local_)?shell|apply_patch|computer|(?:web|file|tool)_search|code_interpreter|image_generation)_call(?:_output)?$|^mcp_approval_request$/

/** Whether a row of a message list is an item that is no message. */
export function isRolelessItem({ role, type }: Fields): boolean {
  return !role && /_call$|_output$|^reasoning$|^compaction|^mcp_/.test(textOf(type) ?? '')
}

/** Stricter, for detection, where the value may be an answer that happens to have a `type`. */
export function showsResponseItem(fields: Fields): boolean {
  if (fields.type === 'reasoning') return Array.isArray(fields.summary)
  return KNOWN_CALL.test(textOf(fields.type) ?? '') && ('call_id' in fields || 'id' in fields)
}

/**
 * An item of OpenAI's Responses API, which is also what Codex saves. `approvals` gathers the ids of the file's requests
 * for approval, so that a request and the call that it allowed count as one.
 */
export function responseItemEntries(row: Row, approvals: Set<string>): Entry[] {
  const item = read(itemSchema, row)
  const fields = fieldsOf(row.value)
  const id = item.call_id ?? item.id ?? row.at
  const request = textOf(fields.approval_request_id) ?? ''
  const partial = item.status === 'in_progress' || item.status === 'incomplete'
  if (item.type === 'message') return messageEntries(row)
  if (item.type === 'mcp_approval_request') {
    approvals.add(id)
    return [callOf(row, item, id)]
  }
  if (item.type === 'mcp_approval_response')
    return fields.approve === false ? [resultOf(request, fields.reason ?? 'Approval was denied', true)] : []
  if (item.type.endsWith('_output')) return [partial ? { kind: 'unfinished' } : outputOf(item, id)]
  if (!item.type.endsWith('_call')) return HARMLESS.test(item.type) ? [] : [unread('an item', row.at, item.type)]
  const approved = approvals.has(request)
  const calls = approved ? [] : [callOf(row, item, id)]
  if (partial) return [...calls, { kind: 'cut' }]
  // A tool that the provider runs has no call_id, and no output item follows it.
  const hosted = !item.call_id && !RUN_BY_CLIENT.includes(item.type)
  if (!hosted || !['completed', 'failed'].includes(item.status ?? 'completed')) return calls
  const output = item.error || (item.output ?? fields.outputs ?? fields.results)
  return [...calls, resultOf(approved ? request : id, output, item.status === 'failed' || Boolean(item.error))]
}

function callOf(row: Row, item: Item, id: string): CallEntry {
  const tool = NAMED.includes(item.type) ? read(nameSchema, child(row, 'name')) : item.type.replace(/_call$/, '')
  const server = item.server_label
    ? `mcp__${item.server_label}`
    : item.namespace?.startsWith('mcp__') && item.namespace.replace(/__$/, '')
  return { kind: 'call', id, name: server ? `${server}__${tool}` : tool, arguments: givenTo(fieldsOf(row.value)) }
}

/** Each built-in tool has its own field for what it was asked to do. */
function givenTo(item: Fields): Json {
  const own = Object.entries(item).filter(
    ([key, value]) => ['actions', 'queries', 'code', 'revised_prompt'].includes(key) && value !== null,
  )
  return argumentsOf(item.arguments ?? item.input ?? item.action ?? item.operation ?? Object.fromEntries(own))
}

function outputOf({ type, status, output }: Item, id: string): ResultEntry {
  const flagged = status === 'failed' || flagsFailure(fieldsOf(output))
  const commands = type === 'shell_call_output' && Array.isArray(output) ? output : []
  const outcomes = commands.map((command) => fieldsOf(fieldsOf(command).outcome))
  return resultOf(
    id,
    output,
    flagged || outcomes.some((outcome) => outcome.type === 'timeout' || flagsFailure(outcome)),
  )
}
