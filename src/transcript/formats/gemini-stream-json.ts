import { z } from 'zod'
import { foreignCalls } from '../reading/call-signs.ts'
import { unknownKind } from '../reading/client-lines.ts'
import { contentText } from '../reading/content.ts'
import { resultOf } from '../reading/failure.ts'
import { AGENT_TOOL, count, REFUSAL, SHELL_TOOL, toolName, usageOf } from '../reading/gemini-cli.ts'
import { buildTranscript, type Entry } from '../reading/rounds.ts'
import { argumentsOf, type Fields, fieldsOf, isFields, type Row, read, textOf } from '../reading/rows.ts'
import { unread } from '../reading/unread.ts'
import type { Transcript } from '../transcript.ts'

const eventSchema = z.object({ type: z.string() })
const messageSchema = z.object({ role: z.enum(['user', 'assistant']), content: z.string() })
const callSchema = z.object({ tool_name: z.string(), tool_id: z.string() })
const resultSchema = z.object({ tool_id: z.string(), status: z.string() })

/** A command that fails has the status `success`. Its exit code shows only if it printed nothing. */
const FAILED_COMMAND =
  /^(?:Command (?:exited with code|terminated by signal|failed): |Command (?:was automatically )?cancelled|[\w./-]+: .*(?:command not found|No such file or directory|Permission denied)$)/

export const marks = [/"type"\s*:\s*"init"\s*,\s*"timestamp"/, /"tool_id"\s*:\s*"[^"]*"\s*,\s*"(?:parameters|status)"/]

export function detect(objects: Fields[]): boolean {
  return objects.some(
    (one) =>
      (one.type === 'init' && 'session_id' in one && 'model' in one) ||
      (one.type === 'tool_use' && 'tool_id' in one && 'tool_name' in one) ||
      isSummary(one),
  )
}

/** All that `-o json` prints. */
function isSummary({ type, stats, session_id, error, response }: Fields): boolean {
  if (type) return false
  return (
    (isFields(fieldsOf(stats).models) && 'tools' in fieldsOf(stats)) ||
    Boolean(session_id && !response && fieldsOf(error).type)
  )
}

export function faultIn(objects: Fields[]): string | undefined {
  const run = objects.slice(
    Math.max(
      objects.findLastIndex(({ type }) => type === 'init'),
      0,
    ),
  )
  const end = run.findLast((one) => one.type === 'result' || isSummary(one))
  // A run that the client stopped, as in a loop, may still end in `success`.
  const last = run.findLast(({ type }) => type !== 'result')
  const stopped = last?.type === 'error' ? textOf(last.message) : undefined
  return textOf(fieldsOf(end?.error).message) ?? stopped ?? (end?.status === 'error' ? 'the run failed' : undefined)
}

export function readTranscript(rows: Row[]): Transcript {
  const events = rows.map(({ value }) => fieldsOf(value))
  if (events.every(isSummary)) return summarized(events)
  const stats = events.flatMap(({ type, stats }) => (type === 'result' ? [fieldsOf(stats)] : []))
  const tokens = stats.map((one) => ({
    input: one.input_tokens,
    cached: one.cached,
    output: one.output_tokens,
    total: one.total_tokens,
  }))
  return {
    ...buildTranscript(entriesOf(rows)),
    showsCalls: true,
    model: textOf(events.findLast(({ type }) => type === 'init')?.model),
    ...usageOf(
      tokens,
      stats.reduce((all, { duration_ms }) => all + count(duration_ms), 0),
    ),
  }
}

function summarized(runs: Fields[]): Transcript {
  const entries = runs.flatMap(({ response, error, warnings }): Entry[] => [
    { kind: 'user', text: '' },
    { kind: 'text', text: contentText(response) },
    ...(error || /loop|turns|stopped/i.test(contentText(warnings)) ? [{ kind: 'cut' as const }] : []),
  ])
  const tokens = runs
    .flatMap(({ stats }) => Object.values(fieldsOf(fieldsOf(stats).models)))
    .map((model) => fieldsOf(fieldsOf(model).tokens))
    .map((one) => ({ ...one, input: one.prompt, output: one.candidates }))
  return { ...buildTranscript(entries), showsCalls: false, ...usageOf(tokens, 0) }
}

function* entriesOf(rows: Row[]): Generator<Entry> {
  const names = new Map<string, string>()
  let working = false
  // A reply comes in pieces, which may split a word.
  let said = ''
  for (const row of rows) {
    const { type } = read(eventSchema, row)
    const event = fieldsOf(row.value)
    const message = type === 'message' ? read(messageSchema, row) : undefined
    if (!/^(?:init|message|tool_use|tool_result|error|result)$/.test(type)) {
      yield* unknownKind('a line', row, type)
      continue
    }
    if (message?.role === 'assistant') {
      said += message.content
      working = true
      continue
    }
    if (said) yield { kind: 'text', text: said }
    said = ''
    if (type === 'error' || (type === 'init' && working) || (type === 'result' && event.status !== 'success'))
      yield { kind: 'cut' }
    if (type === 'init') yield { kind: 'user', text: '' }
    if (message) {
      yield { kind: 'user', text: message.content }
      if (/@\S*SKILL\.md/.test(message.content)) yield unread('a skill file that the prompt may have attached', row.at)
    }
    if (type === 'tool_use') {
      const { tool_id: id, tool_name: name } = read(callSchema, row)
      names.set(id, name)
      yield { kind: 'call', id, name: toolName(name), arguments: argumentsOf(event.parameters) }
      if (AGENT_TOOL.test(name)) yield unread('a subagent, whose calls the stream leaves out', row.at)
    }
    if (type === 'tool_result') {
      const { tool_id: id, status } = read(resultSchema, row)
      const result = resultOf(id, fieldsOf(event.error).message ?? event.output, status !== 'success')
      const [opening = ''] = (result.text ?? '').split('\n', 1)
      const failed = result.failed || (names.get(id) === SHELL_TOOL && FAILED_COMMAND.test(opening))
      // The stream has what a person is shown, which for a file that was read is nothing.
      yield {
        ...result,
        text: result.text || undefined,
        failed,
        refused: status !== 'success' && REFUSAL.test(opening),
      }
    }
    working = type !== 'result'
  }
  if (said) yield { kind: 'text', text: said }
  if (working) yield { kind: 'cut' }
  yield* foreignCalls(rows, (fields, key) => !key && 'tool_id' in fields)
}
