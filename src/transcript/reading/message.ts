import { z } from 'zod'
import { holdsCall, strayCalls } from './call-signs.ts'
import { contentText, withoutContext } from './content.ts'
import { flagsFailure, resultOf, wrapsFailure } from './failure.ts'
import { codeEntry, geminiType, unwrapped } from './gemini-part.ts'
import { type Entry, stopEntries } from './rounds.ts'
import {
  anyJson,
  argumentsOf,
  child,
  Damage,
  elements,
  elementsAt,
  type Fields,
  fieldsOf,
  isFields,
  maybeText,
  type Row,
  read,
  textOf,
  unpack,
  withSnakeKeys,
} from './rows.ts'
import { unread } from './unread.ts'

const ROLES = new Map([
  ['human', 'user'],
  ['model', 'assistant'],
  ['ai', 'assistant'],
  ['developer', 'system'],
  ['function', 'tool'],
])

/** A message's role, under the one name that the readers use. */
export function roleOf({ role }: Fields): string | undefined {
  const given = textOf(role)?.toLowerCase()
  return ROLES.get(given ?? '') ?? given
}

/** Parts that are neither a call nor anything that the agent said to the user. */
const HARMLESS_PART =
  /thinking|reasoning|^(?:input_|output_)?(?:image|audio|video|document|file|blob|uri|inline_data)|^(?:compaction|container_upload|fallback|step[-_](?:start|finish)|source(?:-url|-document)?|citations?|reference)$/

const messageSchema = z.object({
  role: z.enum(['system', 'user', 'assistant', 'tool']),
  name: maybeText,
  tool_call_id: maybeText,
  stop_reason: maybeText,
  finish_reason: maybeText,
})
const name = z.string().min(1)
const callSchema = z.object({ name, arguments: anyJson, input: anyJson, args: anyJson, parameters: anyJson })
const textSchema = z.string()

/** One chat message. OpenAI, Anthropic and OpenTelemetry spell it differently, but never in ways that conflict. */
export function messageEntries({ value, at }: Row): Entry[] {
  const fields = withSnakeKeys(value)
  const role = roleOf(fields) ?? null
  const row = { at, value: { ...fields, role, tool_calls: unpack(fields.tool_calls || null) ?? null } }
  const taken = role === 'assistant' ? ['tool_calls', 'function_call'] : []
  return [...spokenEntries(row), ...strayCalls(row, [...taken, 'parts' in fields ? 'parts' : 'content'])]
}

function spokenEntries(row: Row): Entry[] {
  const message = read(messageSchema, row)
  const fields = fieldsOf(row.value)
  const content = child(row, 'parts' in fields ? 'parts' : 'content')
  if (message.role === 'system') return holdsCall(content.value) ? [unread('a call in a system message', row.at)] : []
  if (message.role === 'tool' && !('parts' in fields)) {
    const id = message.tool_call_id ?? textOf(fields.tool_use_id ?? fields.call_id)
    const failed = flagsFailure(fields) || Boolean(fields.error)
    return [{ ...resultOf(id, content.value, failed), name: message.name ?? textOf(fields.tool_name) }]
  }
  if (message.role !== 'assistant') return userEntries(content)
  const calls = elementsAt(row, 'tool_calls').flatMap((call) => {
    const { id, function: named, custom } = fieldsOf(call.value)
    const inner = named ? child(call, 'function') : custom ? child(call, 'custom') : undefined
    return [...callEntries(inner ?? call, textOf(id)), ...(inner ? strayCalls(call, ['function', 'custom']) : [])]
  })
  const isReasoning = fields.channel === 'analysis' || fields.type === 'reasoning'
  const parts = content.value === undefined || content.value === null || isReasoning ? [] : partEntries(content)
  if (textOf(fields.recipient)?.includes('.')) parts.push(unread('a message to a tool', row.at), { kind: 'unfinished' })
  // SWE-agent keeps the command that it ran beside the text.
  if (!calls.length && textOf(fields.action))
    parts.push(unread('a call in a field', row.at, 'action'), { kind: 'unfinished' })
  if (!content.value && (fields.text || fields.message)) parts.push(unread('a message with no content field', row.at))
  const failed = fields.refusal || fields.error || fields.error_message || fields.done === false
  return [
    // Even an empty reply ends the run of user messages that make one round.
    { kind: 'text', text: '' },
    ...parts,
    ...calls,
    ...(fields.function_call ? callEntries(child(row, 'function_call')) : []),
    ...(fields.phase === 'commentary' || fields.channel === 'commentary' ? [{ kind: 'unfinished' } as const] : []),
    ...stopEntries(failed ? 'error' : (message.stop_reason ?? message.finish_reason)),
    ...stopEntries(
      /^(?:in_progress|running|streaming|pending|stopped)$/.test(textOf(fields.status) ?? '')
        ? 'incomplete'
        : textOf(fields.status),
    ),
  ]
}

function userEntries(content: Row): Entry[] {
  const parts = partEntries(content, true)
  const results = parts.filter((entry) => entry.kind === 'result')
  const lost = parts.flatMap((entry) =>
    entry.kind === 'call' ? unread("a call in a user's message", content.at) : entry.kind === 'unread' ? entry : [],
  )
  const texts = parts.flatMap((entry) => (entry.kind === 'text' ? [entry.text] : []))
  if (texts.some((text) => text.startsWith('[Request interrupted by user')))
    return [...results, { kind: 'cut' }, ...lost]
  const text = texts.map(withoutContext).filter(Boolean).join('\n\n')
  if (!text && (results.length || texts.some(Boolean))) return [...results, ...lost]
  return [...results, { kind: 'user', text, withResults: results.length > 0 }, ...lost]
}

function callEntries(row: Row, id?: string, server?: string): Entry[] {
  const call = read(callSchema, row)
  const given = argumentsOf(call.arguments ?? call.input ?? call.args ?? call.parameters)
  return [
    { kind: 'call', id, name: server ? `mcp__${server}__${call.name}` : call.name, arguments: given },
    ...strayCalls(row, ['arguments', 'input', 'args', 'parameters']),
  ]
}

function partEntries(content: Row, fromUser = false): Entry[] {
  if (typeof content.value === 'string') return [{ kind: 'text', text: content.value }]
  const entries: Entry[] = []
  let cited = false
  for (const part of isFields(content.value) ? [content] : elements(content)) {
    const [entry, ...more] = readPart(part, fromUser)
    const last = entries.at(-1)
    const cites = Array.isArray(fieldsOf(part.value).citations)
    // Citations split a sentence into blocks.
    if (entry?.kind === 'text' && last?.kind === 'text' && (cites || cited)) last.text += entry.text
    else if (entry) entries.push(entry)
    entries.push(...more)
    cited = cites
  }
  return entries
}

function readPart({ value, at }: Row, fromUser: boolean): Entry[] {
  if (typeof value === 'string') return [{ kind: 'text', text: value }]
  const typed = textOf(fieldsOf(value).type)
  const row = { at, value: withSnakeKeys(value) }
  const part = row.value
  const type = typed ?? geminiType(row)
  if (/tool_(?:use|call)$/.test(type)) return callEntries(row, textOf(part.id), textOf(part.server_name))
  const strays = strayCalls(row, [type, 'content', 'response', 'result'])
  if (type === 'function_call') return [...callEntries(child(row, type), textOf(fieldsOf(part[type]).id)), ...strays]
  const entry = partEntry(row, type, fromUser)
  return entry ? [entry, ...strays] : strays
}

function partEntry(row: Row, type: string, fromUser: boolean): Entry | undefined {
  const part = fieldsOf(row.value)
  // A call is made even when it is marked as a thought.
  if (type === 'thought' || (part.thought === true && !/function_|tool_|code/.test(type))) return undefined
  if (type === 'executable_code' || type === 'code_execution_result') return codeEntry(type, part)
  if (/^(?:input_|output_)?text$/.test(type)) {
    const text = child(row, 'content' in part ? 'content' : 'text')
    // The Assistants API wraps the text with its annotations.
    return { kind: 'text', text: read(textSchema, isFields(text.value) ? child(text, 'value') : text) }
  }
  if (type === 'refusal') return { kind: 'cut' }
  if (type.endsWith('tool_result')) {
    const text = contentText(part.content)
    const failed =
      part.is_error === true || flagsFailure(fieldsOf(part.content)) || (part.is_error !== false && wrapsFailure(text))
    return { kind: 'result', id: textOf(part.tool_use_id ?? part.tool_call_id), text, failed }
  }
  if (type.endsWith('tool_call_response')) {
    return { ...resultOf(textOf(part.id), part.response ?? part.result), name: textOf(part.name) }
  }
  if (type === 'function_response') {
    const { id, name, response } = fieldsOf(part[type])
    return { ...resultOf(textOf(id), unwrapped(response)), name: textOf(name) }
  }
  // Another SDK's messages, whose every call would be lost.
  if (/tool.?(?:call|use|result|invocation|request|response)|^tool\b|-tool$|call$/i.test(type))
    throw new Damage(`${row.at} is an unknown kind of tool call`)
  if (fromUser && !holdsCall(part)) return { kind: 'text', text: contentText([part]) }
  return HARMLESS_PART.test(type) ? undefined : unread('a content part', row.at, type)
}
