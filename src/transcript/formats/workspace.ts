import { z } from 'zod'
import { strayCalls } from '../reading/call-signs.ts'
import { contentText } from '../reading/content.ts'
import { wrapsFailure } from '../reading/failure.ts'
import { messageEntries } from '../reading/message.ts'
import { dialectOf, lastModel, messagesOf, missingStopOf, straysAround } from '../reading/message-list.ts'
import { buildTranscript, type Entry } from '../reading/rounds.ts'
import { anyJson, argumentsOf, elementsAt, fieldsOf, type Row, read, withSnakeKeys } from '../reading/rows.ts'
import { isClosingTool, type Transcript } from '../transcript.ts'

const DONE = ['completed', 'complete', 'success', 'succeeded', 'ok', 'done']
const FAILED = ['error', 'failed', 'failure', 'cancelled', 'canceled', 'denied', 'timeout']
const WAITING = ['running', 'pending', 'in_progress']

const callSchema = z.object({
  name: z.string().min(1),
  arguments: anyJson,
  status: z
    .string()
    .toLowerCase()
    .pipe(z.enum([...DONE, ...FAILED, ...WAITING])),
  args: anyJson,
  input: anyJson,
  result: anyJson,
  output: anyJson,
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
    ...buildTranscript([
      ...messages.flatMap((row, i) => entriesOf(row, messages[i + 1])),
      ...missingStopOf(messages),
      ...rows.flatMap(straysAround),
    ]),
    showsCalls: true,
    model: lastModel([...messages, ...rows]),
    messageCount: messages.filter(({ value }) => fieldsOf(value).type !== 'stop').length,
  }
}

/** A workspace message carries its calls together with their results. */
function entriesOf({ value, at }: Row, next: Row | undefined): Entry[] {
  const row = { at, value: withSnakeKeys(value) }
  const rows = elementsAt(row, 'tool_calls')
  const calls = rows.map((call) => ({ id: call.at, ...read(callSchema, call) }))
  if (!calls.length) return messageEntries(row)
  const said = messageEntries({ at, value: { ...row.value, tool_calls: null } })
  const finished = calls.filter(({ status }) => !WAITING.includes(status))
  const work = [
    ...calls.map(
      ({ id, name, ...call }): Entry => ({
        kind: 'call',
        id,
        name,
        arguments: argumentsOf(call.arguments ?? call.args ?? call.input),
      }),
    ),
    ...finished.map(({ id, status, ...call }): Entry => {
      const output = call.result ?? call.output ?? call.error ?? undefined
      const text = output === undefined ? output : contentText(output)
      return { kind: 'result', id, failed: FAILED.includes(status) || wrapsFailure(text ?? ''), text }
    }),
    ...rows.flatMap((call) => strayCalls(call, Object.keys(callSchema.shape))),
  ]
  const closes =
    fieldsOf(next?.value).role !== 'assistant' &&
    calls.every(({ name, status }) => isClosingTool(name) || !WAITING.includes(status))
  return closes ? [...work, ...said] : [...said, ...work]
}
