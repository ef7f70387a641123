import { z } from 'zod'
import { contentText, withoutContext } from './content.ts'
import { flagsFailure, resultOf } from './failure.ts'
import { codeEntry, geminiType, unwrapped, withSnakeKeys } from './gemini-part.ts'
import { type Entry, stopEntries } from './rounds.ts'
import {
  anyJson,
  argumentsOf,
  child,
  Damage,
  elements,
  elementsAt,
  fieldsOf,
  maybeText,
  type Row,
  read,
  textOf,
} from './rows.ts'

const messageSchema = z.object({
  role: z.enum(['system', 'developer', 'user', 'human', 'assistant', 'model', 'tool', 'function']),
  name: maybeText,
  tool_call_id: maybeText,
  stop_reason: maybeText,
  finish_reason: maybeText,
})
const name = z.string().min(1)
const callSchema = z.object({ name, arguments: anyJson, input: anyJson, args: anyJson })
const textSchema = z.string()

/** One chat message. OpenAI, Anthropic and OpenTelemetry spell it differently, but never in ways that conflict. */
export function messageEntries(row: Row): Entry[] {
  const message = read(messageSchema, row)
  const fields = fieldsOf(row.value)
  const content = child(row, 'parts' in fields ? 'parts' : 'content')
  if (message.role === 'system' || message.role === 'developer') return []
  if ((message.role === 'tool' || message.role === 'function') && !('parts' in fields)) {
    return [{ ...resultOf(message.tool_call_id, content.value, flagsFailure(fields)), name: message.name }]
  }
  if (message.role !== 'assistant' && message.role !== 'model') return userEntries(content)
  const calls = elementsAt(row, 'tool_calls').map((call) => {
    const { id, function: named, custom } = fieldsOf(call.value)
    return callEntry(named ? child(call, 'function') : custom ? child(call, 'custom') : call, textOf(id))
  })
  const parts = content.value === undefined || content.value === null ? [] : partEntries(content)
  return [
    // Even an empty reply ends the run of user messages that make one round.
    { kind: 'text', text: '' },
    ...parts,
    ...calls,
    ...(fields.function_call ? [callEntry(child(row, 'function_call'))] : []),
    ...(fields.phase === 'commentary' ? [{ kind: 'unfinished' } as const] : []),
    ...stopEntries(fields.refusal ? 'refusal' : (message.stop_reason ?? message.finish_reason)),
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
  const texts = parts.flatMap((entry) => (entry.kind === 'text' ? [entry.text] : []))
  if (texts.some((text) => text.startsWith('[Request interrupted by user'))) return [...results, { kind: 'cut' }]
  const text = texts.map(withoutContext).filter(Boolean).join('\n\n')
  if (!text && (results.length || texts.some(Boolean))) return results
  return [...results, { kind: 'user', text, withResults: results.length > 0 }]
}

function callEntry(row: Row, id?: string): Entry {
  const call = read(callSchema, row)
  return { kind: 'call', id, name: call.name, arguments: argumentsOf(call.arguments ?? call.input ?? call.args) }
}

function partEntries(content: Row, fromUser = false): Entry[] {
  if (typeof content.value === 'string') return [{ kind: 'text', text: content.value }]
  const entries: Entry[] = []
  let cited = false
  for (const part of elements(content)) {
    const entry = partEntry(part, fromUser)
    const last = entries.at(-1)
    const cites = Array.isArray(fieldsOf(part.value).citations)
    // Citations split a sentence into blocks.
    if (entry?.kind === 'text' && last?.kind === 'text' && (cites || cited)) last.text += entry.text
    else if (entry) entries.push(entry)
    cited = cites
  }
  return entries
}

function partEntry({ value, at }: Row, fromUser: boolean): Entry | undefined {
  if (typeof value === 'string') return { kind: 'text', text: value }
  const typed = textOf(fieldsOf(value).type)
  const row = { at, value: typed ? value : withSnakeKeys(value) }
  const part = fieldsOf(row.value)
  const type = typed ?? geminiType(row)
  // A call is made even when it is marked as a thought.
  if (type === 'thought' || (part.thought === true && !/function_|tool_|code/.test(type))) return undefined
  if (type === 'executable_code' || type === 'code_execution_result') return codeEntry(type, part)
  if (/^(?:input_|output_)?text$/.test(type)) {
    return { kind: 'text', text: read(textSchema, child(row, 'content' in part ? 'content' : 'text')) }
  }
  if (type === 'refusal') return { kind: 'cut' }
  if (/tool_(?:use|call)$/.test(type)) {
    const server = textOf(part.server_name)
    const call = callEntry(row, textOf(part.id))
    return server && call.kind === 'call' ? { ...call, name: `mcp__${server}__${call.name}` } : call
  }
  if (type.endsWith('tool_result')) {
    const failed = part.is_error === true || flagsFailure(fieldsOf(part.content))
    return { kind: 'result', id: textOf(part.tool_use_id), text: contentText(part.content), failed }
  }
  if (type.endsWith('tool_call_response')) {
    return { ...resultOf(textOf(part.id), part.response ?? part.result), name: textOf(part.name) }
  }
  if (type === 'function_call') return callEntry(child(row, type), textOf(fieldsOf(part[type]).id))
  if (type === 'function_response') {
    const { id, name, response } = fieldsOf(part[type])
    return { ...resultOf(textOf(id), unwrapped(response)), name: textOf(name) }
  }
  // To skip a call would let `never calls` pass.
  if (/tool.?(?:call|use|result|invocation)|^tool\b|call$/i.test(type))
    throw new Damage(`${row.at} is an unknown kind of tool call`)
  return fromUser ? { kind: 'text', text: contentText([part]) } : undefined
}
