import { flagsFailure, headerOf } from '../reading/failure.ts'
import { holdsMessages } from '../reading/message-list.ts'
import { responseItemEntries } from '../reading/response-item.ts'
import { buildRounds, type Entry, type ResultEntry } from '../reading/rounds.ts'
import { child, type Fields, fieldsOf, invalid, isFields, type Row, textOf } from '../reading/rows.ts'
import type { Transcript } from '../transcript.ts'

const REFUSED =
  /^(?:aborted\b|failed (?:to|in) |exec(?:_command| command)? (?:failed|rejected)|execution error|write_stdin failed|apply_patch verification failed|patch rejected|unsupported call|tool call error|unsupported custom tool call|retry failed:|command timed out after|err: )/

export const marks = [/"type"\s*:\s*"(?:session_meta|response_item|event_msg)"/]

export function detect(objects: Fields[]): boolean {
  return objects.some(
    (row) =>
      row.record_type === 'state' ||
      ('payload' in row && /^(?:session_meta|response_item|event_msg|turn_context)$/.test(textOf(row.type) ?? '')),
  )
}

/** Early Codex rollouts open with an untyped header, and not all of them hold a state row. */
export function guess([first, ...rest]: Row[]): boolean {
  const header = fieldsOf(first?.value)
  if (!first || !textOf(header.id) || !textOf(header.timestamp) || 'type' in header || holdsMessages(first))
    return false
  return rest.some((row) => 'type' in fieldsOf(row.value) && holdsMessages(row))
}

export function readTranscript(rows: Row[]): Transcript {
  const entries: Entry[] = []
  const prompts: number[] = []
  const failed = new Set<string | null | undefined>()
  const approvals = new Set<string>()
  let model: string | undefined
  let working = false
  for (const row of rows) {
    if (!isFields(row.value)) throw invalid(row.at)
    const { type } = row.value
    const payload = fieldsOf(row.value.payload)
    if (type === 'turn_context') model = textOf(payload.model) ?? model
    else if (type === 'event_msg') {
      const event = textOf(payload.type) ?? ''
      if (/^(?:task|turn)_started$/.test(event)) {
        if (working) entries.push({ kind: 'cut' })
        working = true
      } else if (/^(?:task|turn)_complete$|^turn_aborted$/.test(event)) working = false
      if (event === 'turn_aborted' || event === 'error' || (event.endsWith('_complete') && payload.error))
        entries.push({ kind: 'cut' })
      if (event.endsWith('_end') && endedBadly(payload)) failed.add(textOf(payload.call_id) ?? row.at)
      if (event === 'thread_rolled_back' && typeof payload.num_turns === 'number' && payload.num_turns > 0) {
        entries.length = prompts.splice(-payload.num_turns)[0] ?? entries.length
      }
    } else if (type === 'response_item' || (type && !('payload' in row.value))) {
      // Early versions saved items bare.
      for (const entry of responseItemEntries(type === 'response_item' ? child(row, 'payload') : row, approvals)) {
        if (entry.kind === 'user') prompts.push(entries.length)
        entries.push(entry)
      }
    }
  }
  if (working) entries.push({ kind: 'cut' })
  markFailures(entries, failed)
  return { rounds: buildRounds(entries), showsCalls: true, model }
}

function endedBadly(event: Fields): boolean {
  const result = fieldsOf(event.result)
  return flagsFailure(event) || 'Err' in result || flagsFailure(fieldsOf(result.Ok))
}

/** A slow command returns a session, and its exit code comes with a later poll of that session. */
function markFailures(entries: Entry[], failed: Set<string | null | undefined>): void {
  const commands = new Map<string, ResultEntry>()
  const polls = new Map<string | null | undefined, string>()
  for (const entry of entries) {
    if (entry.kind === 'call' && entry.name === 'write_stdin')
      polls.set(entry.id, JSON.stringify(fieldsOf(entry.arguments).session_id))
    if (entry.kind !== 'result') continue
    const header = headerOf(entry.text ?? '')
    entry.failed ||= failed.has(entry.id) || REFUSED.test(entry.text ?? '')
    const polled = polls.get(entry.id)
    const session = /^Process running with session ID (\d+)/m.exec(header)?.[1]
    if (session && !polled) commands.set(session, entry)
    const command = commands.get(polled ?? '')
    if (command && header && entry.failed) Object.assign(command, { failed: true, text: entry.text })
  }
}
