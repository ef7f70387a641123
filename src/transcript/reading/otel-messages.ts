import type { Json } from '../transcript.ts'
import { messageEntries } from './message.ts'
import { adkInput, adkOutput, retellsAnotherAgent } from './otel-adk.ts'
import type { Span } from './otel-spans.ts'
import { type Entry, stopEntries } from './rounds.ts'
import { elements, type Fields, fieldsOf, isFields, textOf, unpack } from './rows.ts'

/** What a model was given, and what it replied. */
export interface Exchange {
  input: Entry[]
  output: Entry[]
}

/** A span's messages, in whichever generation of the conventions it uses. Undefined where it holds none. */
export function exchangeOf(span: Span): Exchange | undefined {
  const attributes: Fields = Object.fromEntries(
    [...span.events, span].flatMap((part) => Object.entries(part.attributes)),
  )
  const input =
    attributes['gen_ai.input.messages'] ??
    indexed(attributes, 'gen_ai.prompt.') ??
    whole(attributes['gen_ai.prompt']) ??
    promptEvents(span) ??
    adkInput(attributes)
  const output =
    attributes['gen_ai.output.messages'] ??
    indexed(attributes, 'gen_ai.completion.') ??
    whole(attributes['gen_ai.completion']) ??
    choiceEvents(span) ??
    adkOutput(attributes)
  if (input === undefined && output === undefined) return undefined
  const messages = (value: Json | undefined, side: string, role: string): Entry[][] =>
    elements({ value: unpack(value) ?? [], at: `${span.at}.${side}` }).map((row) =>
      role === 'user' && retellsAnotherAgent(fieldsOf(row.value))
        ? [{ kind: 'text', text: '' }]
        : messageEntries({
            at: row.at,
            value: isFields(row.value) ? { role, ...(role === 'user' && { content: '' }), ...row.value } : row.value,
          }),
    )
  const replies = messages(output, 'output', 'assistant')
  const reasons = unpack(attributes['gen_ai.response.finish_reasons'])
  // A model's several replies are alternatives. An agent's are its whole run.
  const reply = attributes['gen_ai.operation.name'] === 'invoke_agent' ? replies.flat() : (replies[0] ?? [])
  return {
    input: messages(input, 'input', 'user').flat(),
    output: [...reply, ...stopEntries(textOf(Array.isArray(reasons) ? reasons[0] : reasons))],
  }
}

function whole(value: Json | undefined): Json | undefined {
  if (value === undefined) return undefined
  // Damaged JSON stays a string, to be refused.
  if (typeof value !== 'string' || /^\s*\[\s*\{/.test(value)) return value
  const { messages } = fieldsOf(unpack(value))
  return messages ?? [{ content: value }]
}

/** Gathers `PREFIX0.role`, `PREFIX0.tool_calls.1.name` and so on into a list. */
function indexed(attributes: Fields, prefix: string): Fields[] | undefined {
  const groups = new Map<number, [string, Json][]>()
  for (const [key, value] of Object.entries(attributes)) {
    const match = key.startsWith(prefix) && /^(\d+)\.(.+)$/.exec(key.slice(prefix.length))
    if (!match) continue
    const group = groups.get(Number(match[1])) ?? []
    group.push([(match[2] ?? '').replace(/^(?:function|message)\./, ''), value])
    groups.set(Number(match[1]), group)
  }
  if (!groups.size) return undefined
  return [...groups]
    .sort(([a], [b]) => a - b)
    .map(([, pairs]) => {
      const fields = Object.fromEntries(pairs)
      if (prefix === 'tool_calls.') return fields
      const legacy: Fields[] = fields['function_call.name']
        ? [{ name: fields['function_call.name'], arguments: fields['function_call.arguments'] ?? null }]
        : []
      return { ...withParts(fields), tool_calls: indexed(fields, 'tool_calls.') ?? unpack(fields.tool_calls) ?? legacy }
    })
}

/** Attributes are flat, so content parts come as a JSON string. An answer that is JSON of its own must stay text. */
function withParts(message: Fields): Fields {
  const content = unpack(message.content)
  const isParts =
    Array.isArray(content) &&
    content.length > 0 &&
    content.every((part) =>
      /^(?:text|thinking|image|image_url|tool_use|tool_result)$/.test(textOf(fieldsOf(part).type) ?? ''),
    )
  return isParts ? { ...message, content } : message
}

function bodyOf(attributes: Fields): Fields {
  const body = unpack(attributes['gen_ai.event.content'] ?? attributes.body)
  return isFields(body) ? body : attributes
}

function promptEvents({ events }: Span): Json | undefined {
  const messages = events.flatMap(({ name, attributes }) => {
    const role = /^gen_ai\.(system|user|assistant|tool)\.message$/.exec(name)?.[1]
    const body = bodyOf(attributes)
    return role
      ? [
          {
            ...withParts(body),
            role,
            tool_call_id: body.id ?? body.tool_call_id ?? null,
            tool_calls: unpack(body.tool_calls) ?? null,
          },
        ]
      : []
  })
  return messages.length ? messages : undefined
}

function choiceEvents({ events }: Span): Json | undefined {
  const choice = events.find(({ name }) => name === 'gen_ai.choice')
  if (!choice) return undefined
  const body = bodyOf(choice.attributes)
  const given = unpack(body.message)
  const message =
    isFields(given) && ('content' in given || 'tool_calls' in given || 'role' in given)
      ? given
      : withParts({
          content: (isFields(body.message) ? null : body.message) ?? body.content ?? body['message.content'] ?? null,
        })
  return [{ tool_calls: unpack(body.tool_calls) ?? null, ...message, finish_reason: body.finish_reason ?? null }]
}
