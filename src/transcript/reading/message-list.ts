import type { Transcript } from '../transcript.ts'
import { messageEntries } from './message.ts'
import { isRolelessItem, responseItemEntries, showsResponseItem } from './response-item.ts'
import { buildTranscript, type Entry } from './rounds.ts'
import { child, Damage, elements, elementsAt, fieldsOf, invalid, isFields, listed, type Row, textOf } from './rows.ts'

/** Whether a value is a message or an item, or a request or response that holds some. */
export function holdsMessages({ value }: Row): boolean {
  const fields = fieldsOf(value)
  const list = fields.messages ?? fields.input
  if (Array.isArray(list)) {
    return list.length
      ? list.some((message) => holdsMessages({ value: message, at: '' }))
      : 'messages' in fields &&
          Object.keys(fields).every((key) =>
            /^(?:messages|model|system|tools|max_tokens|total|count|has_more|(?:workspace_)?id)$/.test(key),
          )
  }
  if (Array.isArray(fields.choices)) return fields.choices.some((choice) => isFields(fieldsOf(choice).message))
  if (fields.object === 'response' || showsResponseItem(fields)) return true
  if (/^(?:system|developer|user|assistant|tool)$/.test(textOf(fields.role) ?? ''))
    return 'content' in fields || 'tool_calls' in fields
  return ['request', 'response', 'body'].some(
    (key) => isFields(fields[key]) && holdsMessages({ value: fields[key], at: '' }),
  )
}

/** The messages of a bare list, a request, a response, or a request with its response. */
export function messagesOf(rows: Row[]): Row[] {
  const requests = rows.filter(({ value }) => ['messages', 'request'].some((key) => key in fieldsOf(value)))
  if (requests.length > 1) throw new Damage(`it holds ${requests.length} conversations, where one is needed`)
  return rows.flatMap(unwrap)
}

function unwrap(row: Row): Row[] {
  const fields = fieldsOf(row.value)
  if ('role' in fields || isRolelessItem(fields)) return [row]
  const found: Row[][] = []
  if ('messages' in fields) found.push(elements(child(row, 'messages')))
  else if (Array.isArray(fields.input)) found.push(elementsAt(row, 'input'))
  else if (fields.model && typeof fields.input === 'string')
    found.push([{ at: row.at, value: { role: 'user', content: fields.input } }])
  for (const key of ['request', 'body', 'response']) if (isFields(fields[key])) found.push(unwrap(child(row, key)))
  const [choice] = elementsAt(row, 'choices')
  if (choice) {
    const { value, at } = child(choice, 'message')
    if (!isFields(value)) throw invalid(at)
    found.push([
      { at, value: { role: 'assistant', ...value, finish_reason: fieldsOf(choice.value).finish_reason ?? null } },
    ])
  }
  if (fields.object === 'response') found.push(elementsAt(row, 'output'))
  const stop = fields.error
    ? 'error'
    : (fields.stop_reason ??
      fields.finish_reason ??
      (fields.object === 'response' && fields.status !== 'completed' && fields.status && 'incomplete'))
  if (stop) found.push([{ at: row.at, value: { type: 'stop', role: 'assistant', stop_reason: stop } }])
  return found.length ? found.flat() : [row]
}

function modelOf(row: Row): string | undefined {
  const fields = fieldsOf(row.value)
  const inner = ['response', 'request', 'body'].filter((key) => isFields(fields[key]))
  return inner.map((key) => modelOf(child(row, key))).find(Boolean) ?? textOf(fields.model)
}

export function lastModel(rows: Row[]): string | undefined {
  return rows.map(modelOf).findLast(Boolean)
}

/** Lists of messages carry no sign of their maker, and are told apart by how they spell a call. */
export function dialectOf(rows: Row[]): 'workspace' | 'openai-chat' | 'anthropic-messages' | undefined {
  if (!rows.some(holdsMessages)) return undefined
  const objects = rows.map(({ value }) => fieldsOf(value))
  const messages = messagesOf(rows).map(({ value }) => fieldsOf(value))
  const calls = messages.flatMap((message) => listed(message, 'tool_calls'))
  const hasToolRole = messages.some(({ role }) => role === 'tool' || role === 'function')
  if (!hasToolRole && calls.some((call) => !call.function && !call.custom)) return 'workspace'
  if (calls.length || hasToolRole) return 'openai-chat'
  const blocks = messages.flatMap((message) => listed(message, 'content'))
  if (
    blocks.some(({ type }) => /tool_use$|tool_result$|thinking$/.test(textOf(type) ?? '')) ||
    [...objects, ...messages].some(
      (fields) =>
        'system' in fields ||
        ('stop_reason' in fields && fields.type !== 'stop') ||
        textOf(fields.model)?.startsWith('claude'),
    )
  ) {
    return 'anthropic-messages'
  }
  const bare = objects.every((row) => 'messages' in row && !('model' in row))
  return bare && messages.every((message) => message.role && !message.function_call) ? 'workspace' : 'openai-chat'
}

export function readMessages(rows: Row[]): Transcript {
  const messages = messagesOf(rows)
  const approvals = new Set<string>()
  const entriesOf = (row: Row): Entry[] =>
    isRolelessItem(fieldsOf(row.value)) ? responseItemEntries(row, approvals) : messageEntries(row)
  const counted = messages.filter(({ value }) => {
    const { role, type } = fieldsOf(value)
    return type !== 'stop' && (role === 'user' || role === 'assistant')
  })
  return {
    ...buildTranscript(messages.flatMap(entriesOf)),
    showsCalls: true,
    model: lastModel([...messages, ...rows]),
    messageCount: counted.length,
  }
}
