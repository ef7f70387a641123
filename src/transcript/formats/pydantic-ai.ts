import { z } from 'zod'
import { strayCalls } from '../reading/call-signs.ts'
import { contentText } from '../reading/content.ts'
import { wrapsFailure } from '../reading/failure.ts'
import { usageIn } from '../reading/figures.ts'
import { buildTranscript, type Entry, missingStop, stopEntries } from '../reading/rounds.ts'
import {
  anyJson,
  argumentsOf,
  child,
  elements,
  type Fields,
  fieldsOf,
  listed,
  maybeText,
  type Row,
  read,
  textOf,
} from '../reading/rows.ts'
import { unread } from '../reading/unread.ts'
import type { Transcript } from '../transcript.ts'
import { sumUsage } from '../usage.ts'

const messageSchema = z.object({ kind: z.enum(['request', 'response']), finish_reason: maybeText, state: maybeText })
const partSchema = z.object({
  part_kind: z.string(),
  content: anyJson,
  tool_name: maybeText,
  tool_call_id: maybeText,
  args: anyJson,
  outcome: maybeText,
})
const textSchema = z.string()

/** Before parts had an outcome, only these words told that a call was passed over. */
const PASSED_OVER = /^(?:(?:Output|Result) tool not used|Tool not executed|Output tool processed, but)/

const HARMLESS_PARTS = ['system-prompt', 'instruction', 'thinking', 'file', 'compaction']

export const marks = [/"part_kind"\s*:/, /^\s*\[\s*\{\s*"parts"/]

export function detect(objects: Fields[]): boolean {
  const isMessage = ({ kind, parts }: Fields): boolean =>
    (kind === 'request' || kind === 'response') && Array.isArray(parts)
  return objects.some((row) => isMessage(row) || listed(row, 'messages').some(isMessage))
}

export function readTranscript(rows: Row[]): Transcript {
  const messages = rows.flatMap((row) => ('messages' in fieldsOf(row.value) ? elements(child(row, 'messages')) : [row]))
  const replies = messages.map(({ value }) => fieldsOf(value)).filter(({ kind }) => kind === 'response')
  return {
    ...buildTranscript([
      ...messages.flatMap(entriesOf),
      ...missingStop(replies.map((reply) => reply.finish_reason)),
      ...rows.flatMap((row) => strayCalls(row, ['messages', 'parts'])),
    ]),
    showsCalls: true,
    model: messages.map(({ value }) => textOf(fieldsOf(value).model_name)).findLast(Boolean),
    usage: sumUsage(replies.map(({ usage }) => usageIn(usage))),
    messageCount: messages.length,
  }
}

function entriesOf(row: Row): Entry[] {
  const { kind, finish_reason, state } = read(messageSchema, row)
  const entries = [
    ...elements(child(row, 'parts')).flatMap((part) => [
      ...partEntries(part),
      ...strayCalls(part, ['content', 'args']),
    ]),
    ...strayCalls(row, ['parts']),
  ]
  if (kind === 'request') {
    const withResults = entries.some((entry) => entry.kind === 'result')
    return entries.map((entry) => (entry.kind === 'user' ? { ...entry, withResults } : entry))
  }
  return [...entries, ...stopEntries((state ?? 'complete') === 'complete' ? finish_reason : 'incomplete')]
}

function partEntries(row: Row): Entry[] {
  const { part_kind: kind, content, tool_name: name, tool_call_id: id, args, outcome } = read(partSchema, row)
  if (kind === 'user-prompt') return [{ kind: 'user', text: contentText(content) }]
  if (kind === 'text') return [{ kind: 'text', text: read(textSchema, child(row, 'content')) }]
  if (kind.endsWith('tool-call')) {
    // Early versions wrapped the arguments.
    const { args_json, args_dict = args } = fieldsOf(args)
    return [
      {
        kind: 'call',
        id,
        name: read(textSchema, child(row, 'tool_name')),
        arguments: argumentsOf(args_json ?? args_dict),
      },
    ]
  }
  if (kind.endsWith('tool-return')) {
    if (outcome === 'interrupted') return []
    const text = contentText(content)
    return [
      {
        kind: 'result',
        id,
        name,
        text,
        failed: (outcome ?? 'success') !== 'success' || PASSED_OVER.test(text) || wrapsFailure(text),
      },
    ]
  }
  if (!kind.startsWith('retry-')) return HARMLESS_PARTS.includes(kind) ? [] : [unread('a part', row.at, kind)]
  // A retry that names no tool rejects the text that the model gave as its answer.
  return [name ? { kind: 'result', id, name, text: contentText(content), failed: true } : { kind: 'cut' }]
}
