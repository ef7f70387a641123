import { z } from 'zod'
import { flagsFailure, resultOf } from './failure.ts'
import { messageEntries } from './message.ts'
import type { Entry } from './rounds.ts'
import { anyJson, argumentsOf, child, fieldsOf, maybeText, type Row, read } from './rows.ts'

const itemSchema = z.object({
  type: z.string(),
  id: maybeText,
  call_id: maybeText,
  name: maybeText,
  namespace: maybeText,
  server_label: maybeText,
  status: maybeText,
  phase: maybeText,
  arguments: anyJson,
  input: anyJson,
  action: anyJson,
  output: anyJson,
  error: anyJson,
})
const nameSchema = z.string().min(1)

/** An item of OpenAI's Responses API, which is also what Codex saves. */
export function responseItemEntries(row: Row): Entry[] {
  const item = read(itemSchema, row)
  const id = item.call_id ?? item.id ?? row.at
  if (item.type === 'message') {
    return item.phase === 'commentary' ? [...messageEntries(row), { kind: 'unfinished' }] : messageEntries(row)
  }
  if (item.type.endsWith('_output')) return [resultOf(id, item.output, flagsFailure(fieldsOf(item.output)))]
  if (!item.type.endsWith('_call')) return []
  const named = ['function_call', 'custom_tool_call', 'mcp_call'].includes(item.type)
  const tool = named ? read(nameSchema, child(row, 'name')) : item.type.replace(/_call$/, '')
  const server = item.server_label
    ? `mcp__${item.server_label}`
    : item.namespace?.startsWith('mcp__') && item.namespace.replace(/__$/, '')
  const call: Entry = {
    kind: 'call',
    id,
    name: server ? `${server}__${tool}` : tool,
    arguments: argumentsOf(item.arguments ?? item.input ?? item.action),
  }
  // A tool that the provider runs has no call_id, and no output item follows it.
  const hosted = !item.call_id && item.type !== 'function_call'
  if (!hosted || !['completed', 'failed'].includes(item.status ?? 'completed')) return [call]
  return [call, resultOf(id, item.error ?? item.output, item.status === 'failed' || Boolean(item.error))]
}
