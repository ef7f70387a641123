import type { Transcript, Usage } from '../transcript.ts'
import { sumUsage } from '../usage.ts'
import { strayCalls } from './call-signs.ts'
import { usageIn } from './figures.ts'
import { messageEntries, roleOf } from './message.ts'
import { isRolelessItem, responseItemEntries, showsResponseItem } from './response-item.ts'
import { buildTranscript, type Entry, missingStop } from './rounds.ts'
import {
  child,
  Damage,
  elements,
  elementsAt,
  fieldsOf,
  invalid,
  isFields,
  listed,
  type Row,
  textOf,
  withSnakeKeys,
} from './rows.ts'
import { unread } from './unread.ts'

const WRAPPERS = ['request', 'body', 'response']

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
  if (/^(?:system|user|assistant|tool)$/.test(roleOf(fields) ?? ''))
    return 'content' in fields || 'tool_calls' in fields || 'toolCalls' in fields
  return WRAPPERS.some((key) => isFields(fields[key]) && holdsMessages({ value: fields[key], at: '' }))
}

/** The messages of a bare list, a request, a response, or a request with its response. */
export function messagesOf(rows: Row[]): Row[] {
  const requests = rows.filter(({ value }) => ['messages', 'request'].some((key) => key in fieldsOf(value)))
  if (requests.length > 1) throw new Damage(`it holds ${requests.length} conversations, where one is needed`)
  return rows.flatMap(unwrap)
}

/** Calls that stand in a request or response, outside its messages. */
export function straysAround(row: Row): Entry[] {
  const fields = fieldsOf(row.value)
  if ('role' in fields || isRolelessItem(fields)) return []
  const lists = [
    'messages' in fields ? 'messages' : 'input',
    'choices',
    ...(fields.object === 'response' ? ['output'] : []),
  ]
  return [
    ...strayCalls(row, [...lists, ...WRAPPERS.filter((key) => isFields(fields[key]))]),
    ...WRAPPERS.flatMap((key) => (isFields(fields[key]) ? straysAround(child(row, key)) : [])),
    // Only the first choice is read. The others are alternatives, which nothing acted on.
    ...elementsAt(row, 'choices').flatMap((choice) =>
      fieldsOf(choice.value).message ? strayCalls(choice, ['message']) : unread('a choice with no message', choice.at),
    ),
  ]
}

function unwrap(row: Row): Row[] {
  const fields = withSnakeKeys(row.value)
  if ('role' in fields || isRolelessItem(fields)) return [row]
  const found: Row[][] = []
  if ('messages' in fields) found.push(elements(child(row, 'messages')))
  else if (Array.isArray(fields.input)) found.push(elementsAt(row, 'input'))
  else if (fields.model && typeof fields.input === 'string')
    found.push([{ at: row.at, value: { role: 'user', content: fields.input } }])
  for (const key of WRAPPERS) if (isFields(fields[key])) found.push(unwrap(child(row, key)))
  const [choice] = elementsAt(row, 'choices')
  if (choice) {
    const { value, at } = child(choice, 'message')
    if (!isFields(value)) throw invalid(at)
    found.push([
      { at, value: { role: 'assistant', ...value, finish_reason: withSnakeKeys(choice.value).finish_reason ?? null } },
    ])
  }
  if (fields.object === 'response') found.push(elementsAt(row, 'output'))
  const stop =
    fields.error ||
    /^(?:error|incomplete|in_progress|cancell?ed|aborted|interrupted|timeout)$/.test(textOf(fields.status) ?? '')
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
  const messages = messagesOf(rows).map(({ value }) => withSnakeKeys(value))
  const calls = messages.flatMap((message) => listed(message, 'tool_calls'))
  const hasToolRole = messages.some((message) => roleOf(message) === 'tool')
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

export function missingStopOf(messages: Row[]): Entry[] {
  const replies = messages.map(({ value }) => withSnakeKeys(value)).filter((message) => roleOf(message) === 'assistant')
  return missingStop(replies.map((reply) => reply.stop_reason ?? reply.finish_reason))
}

/** Text beside tool results is help, as it is where it comes in a message of its own. */
function asHelp(entry: Entry): Entry {
  return entry.kind === 'user' ? { kind: 'user', text: entry.text } : entry
}

/** What each of the model's replies took. A request's history holds replies whose figures are gone. */
function replyUsages(row: Row): (Usage | undefined)[] {
  const fields = fieldsOf(row.value)
  if ('role' in fields) return roleOf(fields) === 'assistant' ? [usageIn(fields.usage)] : []
  if (isRolelessItem(fields)) return [undefined]
  const earlier = [
    ...['messages', 'input'].flatMap((key) => (Array.isArray(fields[key]) ? elementsAt(row, key) : [])),
    ...WRAPPERS.flatMap((key) => (isFields(fields[key]) ? child(row, key) : [])),
  ].flatMap(replyUsages)
  if (fields.choices || fields.object === 'response') return [...earlier, usageIn(fields.usage)]
  // Beside several replies, a count may be that of the last alone.
  return earlier.length === 1 ? [earlier[0] ?? usageIn(fields.usage)] : earlier
}

export function readMessages(rows: Row[]): Transcript {
  const messages = messagesOf(rows)
  const approvals = new Set<string>()
  const entriesOf = (row: Row): Entry[] =>
    isRolelessItem(fieldsOf(row.value)) ? responseItemEntries(row, approvals) : messageEntries(row).map(asHelp)
  const counted = messages.filter(({ value }) => {
    const role = roleOf(fieldsOf(value))
    return fieldsOf(value).type !== 'stop' && (role === 'user' || role === 'assistant')
  })
  const entries = [...messages.flatMap(entriesOf), ...missingStopOf(messages), ...rows.flatMap(straysAround)]
  // A model's last response, saved alone, says nothing of the calls that came before it.
  const { choices, object, usage } = fieldsOf(rows[0]?.value)
  const isLoneResponse =
    rows.length === 1 &&
    Boolean(choices || object === 'response' || (usage && messages[0] === rows[0])) &&
    entries.every(({ kind }) => kind !== 'user' && kind !== 'call')
  return {
    ...buildTranscript(entries),
    showsCalls: !isLoneResponse,
    model: lastModel([...messages, ...rows]),
    usage: sumUsage(rows.flatMap(replyUsages)),
    messageCount: counted.length,
  }
}
