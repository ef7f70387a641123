import { z } from 'zod'
import { contentText } from '../reading/content.ts'
import { messageEntries } from '../reading/message.ts'
import { dialectOf, lastModel, messagesOf } from '../reading/message-list.ts'
import { buildTranscript, type Entry } from '../reading/rounds.ts'
import { anyJson, argumentsOf, elementsAt, fieldsOf, type Row, read } from '../reading/rows.ts'
import { isClosingTool, type Transcript } from '../transcript.ts'

const callSchema = z.object({
  name: z.string().min(1),
  arguments: anyJson,
  status: z.enum(['completed', 'error', 'failed', 'running', 'pending']),
  result: anyJson,
  error: anyJson,
})

export const marks = [
  /"messages"\s*:\s*(?:\[\s*)?(?:$|\{\s*(?:$|"(?:role|content)))/,
  /"tool_calls"\s*:\s*\[\s*\{\s*"id"/,
]

export function guess(rows: Row[]): boolean {
  return dialectOf(rows) === 'workspace'
}

export function readTranscript(rows: Row[]): Transcript {
  const messages = messagesOf(rows)
  return {
    ...buildTranscript(messages.flatMap((row, i) => entriesOf(row, messages[i + 1]))),
    showsCalls: true,
    model: lastModel([...messages, ...rows]),
    messageCount: messages.filter(({ value }) => fieldsOf(value).type !== 'stop').length,
  }
}

/** A workspace message carries its calls together with their results. */
function entriesOf(row: Row, next: Row | undefined): Entry[] {
  const calls = elementsAt(row, 'tool_calls').map((call) => ({ id: call.at, ...read(callSchema, call) }))
  if (!calls.length) return messageEntries(row)
  const said = messageEntries({ at: row.at, value: { ...fieldsOf(row.value), tool_calls: null } })
  const finished = calls.filter(({ status }) => status !== 'running' && status !== 'pending')
  const work = [
    ...calls.map(
      ({ id, name, arguments: given }): Entry => ({ kind: 'call', id, name, arguments: argumentsOf(given) }),
    ),
    ...finished.map(({ id, status, result, error }): Entry => {
      const output = result ?? error ?? undefined
      return {
        kind: 'result',
        id,
        failed: status !== 'completed',
        text: output === undefined ? output : contentText(output),
      }
    }),
  ]
  const closes =
    fieldsOf(next?.value).role !== 'assistant' &&
    calls.every(({ name, status }) => isClosingTool(name) || (status !== 'running' && status !== 'pending'))
  return closes ? [...work, ...said] : [...said, ...work]
}
