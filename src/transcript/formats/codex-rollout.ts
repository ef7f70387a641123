import { strayCalls } from '../reading/call-signs.ts'
import { interleaved, type Stretch, timeOf, unknownKind, withRewoundCalls } from '../reading/client-lines.ts'
import { endedBadly, isHarmless, reportedBy, threadsIn, userMessageEntries } from '../reading/codex-event.ts'
import { Script } from '../reading/codex-script.ts'
import { contentText } from '../reading/content.ts'
import { headerOf } from '../reading/failure.ts'
import { usageIn, workingSeconds } from '../reading/figures.ts'
import { holdsMessages } from '../reading/message-list.ts'
import { responseItemEntries } from '../reading/response-item.ts'
import { buildTranscript, type CallEntry, delegated, type Entry, type ResultEntry } from '../reading/rounds.ts'
import { child, type Fields, fieldsOf, invalid, isFields, type Row, textOf, unpack } from '../reading/rows.ts'
import type { SideFiles } from '../reading/side-files.ts'
import { unread } from '../reading/unread.ts'
import type { Transcript } from '../transcript.ts'
import { UsageMeter } from '../usage.ts'

interface Line extends Stretch {
  time: number
  /** Its entries are known only when every event has been read. */
  script?: Script
}

const HARMLESS_LINE = /^(?:world_state|token_usage_record|inter_agent_communication\w*|retained_context)$/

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

export function readTranscript(rows: Row[], beside?: SideFiles): Transcript {
  const rollout = new Rollout(withHistory(rows, beside), new Set())
  const built = buildTranscript(withRewoundCalls(withSubagents(rollout, beside, new Set())))
  const usage = { ...rollout.meter.total, seconds: workingSeconds(rollout.lines) }
  return { ...built, showsCalls: true, model: rollout.model, usage }
}

/** A rollout's name ends with its thread's id. */
function rowsOf(thread: string, beside: SideFiles | undefined): Row[] | undefined {
  const file = beside?.list('.').find((name) => name.endsWith(`-${thread}.jsonl`))
  return file ? beside?.rows(file) : undefined
}

/** A fork holds only its own turns, and names the rollout that has those before them. */
function withHistory(rows: Row[], beside: SideFiles | undefined, before = Infinity): Row[] {
  const { thread_id, end_ordinal_exclusive: end } = fieldsOf(fieldsOf(fieldsOf(rows[0]?.value).payload).history_base)
  const base = typeof thread_id === 'string' && typeof end === 'number' && end < before && rowsOf(thread_id, beside)
  if (!base) return rows
  const earlier = base.filter(({ value }) => Number(fieldsOf(value).ordinal) < end)
  return earlier.length ? [...withHistory(earlier, beside, end), ...rows.slice(1)] : rows
}

/** A subagent has a rollout of its own. */
function withSubagents(rollout: Rollout, beside: SideFiles | undefined, opened: Set<string>): Line[] {
  const { lines, threads, spawns, callIds } = rollout
  let missing = spawns.length > threads.size
  const others = [...threads].flatMap((thread) => {
    if (opened.has(thread)) return []
    opened.add(thread)
    const rows = rowsOf(thread, beside)
    missing ||= !rows
    if (!rows) return []
    const subagent = new Rollout(rows, callIds)
    const theirs = withSubagents(subagent, beside, opened)
    rollout.meter.add(subagent.meter.total)
    return theirs
  })
  const all = interleaved(
    lines,
    others.map(({ time, entries }) => ({ time, entries: delegated(entries) })),
  )
  if (!missing) return all
  rollout.meter.add(undefined)
  return [
    ...all,
    { time: Number.NaN, entries: [unread('a subagent whose rollout is not beside this one', spawns[0] ?? '')] },
  ]
}

class Rollout {
  readonly lines: Line[] = []
  readonly threads = new Set<string>()
  /** Where the agent started a subagent. */
  readonly spawns: string[] = []
  /** The calls that the model made itself. An event for any other is a script's. */
  readonly callIds: Set<string>
  readonly meter = new UsageMeter()
  model?: string
  readonly #inherited: ReadonlySet<string>
  readonly #calls = new Map<CallEntry['id'], CallEntry>()
  readonly #scripts = new Map<CallEntry['id'], Script>()
  readonly #failed = new Set<CallEntry['id']>()
  readonly #reported = new Set<string>()
  readonly #approvals = new Set<string>()
  #savesCommands = false
  #working = false
  #marksTurns = false
  /** An event confirms that the turn's message was a person's. */
  #prompt?: 'sent' | 'confirmed'

  /** A subagent's rollout opens with a copy of its parent's, whose calls are `inherited`. */
  constructor(rows: Row[], inherited: ReadonlySet<string>) {
    this.#inherited = inherited
    const items = rows.map(({ value }) => fieldsOf(value)).filter(({ type }) => type !== 'event_msg')
    this.callIds = new Set([
      ...inherited,
      ...items.flatMap((line) => textOf(fieldsOf(line.payload ?? line).call_id) ?? []),
    ])
    const start = fieldsOf(items[0]?.payload).subagent_history_start_ordinal
    for (const [index, row] of rows.entries()) {
      if (!isFields(row.value)) throw invalid(row.at)
      const { ordinal } = row.value
      if (index && typeof ordinal === 'number' && typeof start === 'number' && ordinal < start) continue
      const line: Line = { time: timeOf(row), entries: [] }
      line.entries = this.#read(row, line)
      this.lines.push(line)
      const strays = straysIn(row)
      if (strays.length) this.lines.push({ time: line.time, entries: strays })
    }
    if (this.#working || !this.meter.total) this.meter.add(undefined)
    if (this.#working) this.lines.push({ time: Number.NaN, entries: [{ kind: 'cut' }] })
    markFailures(
      this.lines.flatMap(({ entries }) => entries),
      this.#failed,
    )
    for (const line of this.lines) {
      if (line.script) line.entries = line.script.entries(this.#savesCommands)
      if (line.script && line.entries.some(isSpawn)) this.spawns.push('a script')
    }
  }

  #read(row: Row, line: Line): Entry[] {
    const fields = fieldsOf(row.value)
    const { type } = fields
    const inner = child(row, 'payload')
    const payload = fieldsOf(inner.value)
    if (type === 'event_msg') return this.#event(payload.type === 'item_completed' ? child(inner, 'item') : inner)
    if (fieldsOf(fields.metadata).compaction_output) return []
    if (type === 'response_item') return this.#item(inner, line)
    // Early versions saved items bare, after an untyped header and among rows of state.
    if (type && !('payload' in fields)) return this.#item(row, line)
    if (fields.record_type === 'state' || (!type && !this.lines.length && fields.id && fields.timestamp)) return []
    if (type === 'session_meta') {
      this.#savesCommands ||= payload.history_mode === 'paginated'
      return payload.history_base
        ? [unread('a conversation that begins in a rollout that is not beside this one', row.at)]
        : []
    }
    if (type === 'turn_context') this.model = textOf(payload.model) ?? this.model
    else if (type === 'compacted') this.#dropSummary(textOf(payload.message) ?? '')
    else if (!HARMLESS_LINE.test(textOf(type) ?? '')) return unknownKind('a line', row, type)
    return []
  }

  /** The model's summary for a compaction is saved like any reply. */
  #dropSummary(summary: string): void {
    const last = this.lines.findLast(({ entries, script }) => entries.length || script)
    const said = last?.entries.findLast((entry) => entry.kind === 'text')?.text
    if (last && said && summary.endsWith(`\n${said}`)) last.entries = []
  }

  #item(row: Row, line: Line): Entry[] {
    const item = fieldsOf(row.value)
    if (this.#inherited.has(textOf(item.call_id) ?? '')) return []
    if (item.type === 'agent_message') return [{ kind: 'wake' }]
    const entries = responseItemEntries(row, this.#approvals)
    if (item.role === 'user') return [...this.#message(item), ...entries.filter(({ kind }) => kind === 'unread')]
    const [first] = entries
    if (first?.kind === 'result') return this.#result(first, row.at)
    if (first?.kind !== 'call') return entries
    this.#calls.set(first.id, first)
    if (first.name !== 'exec' || typeof item.input !== 'string') return entries
    line.script = new Script(first, item.input, row.at)
    this.#scripts.set(first.id, line.script)
    return []
  }

  /** A second message in one turn was typed while the agent worked, even if it had not yet said anything. */
  #message(item: Fields): Entry[] {
    return userMessageEntries(item).flatMap((entry): Entry[] => {
      if (entry.kind !== 'user') return [entry]
      if (this.#working && this.#prompt === 'confirmed') return [{ kind: 'wake' }, { kind: 'help', text: entry.text }]
      this.#prompt = 'sent'
      return [entry]
    })
  }

  #result(result: ResultEntry, at: string): Entry[] {
    const { id, text = '' } = result
    const call = this.#calls.get(id)
    const script = this.#scripts.get(id)
    if (script) {
      script.hear(text)
      for (const line of text.split('\n')) if (line.startsWith('{"agent_id"')) this.#noteThreads(fieldsOf(unpack(line)))
      return []
    }
    if (call?.name === 'wait') {
      const { cell_id } = fieldsOf(call.arguments)
      const waiting = [...this.#scripts.values()].findLast(({ cell }) => cell && cell === contentText(cell_id))
      waiting?.hear(text)
      return [{ ...result, failed: result.failed || text.startsWith('Script failed') }]
    }
    if (call && isSpawn(call) && text.startsWith('{')) {
      this.spawns.push(at)
      this.#noteThreads(fieldsOf(unpack(text)))
    }
    if (call?.name !== 'request_user_input') return [result]
    const answers = Object.values(fieldsOf(fieldsOf(unpack(text)).answers)).map((one) =>
      contentText(fieldsOf(one).answers),
    )
    return answers.some(Boolean) ? [result, { kind: 'help', text: answers.join('\n') }] : [result]
  }

  #noteThreads(fields: Fields): void {
    for (const thread of threadsIn(fields)) this.threads.add(thread)
  }

  #event(row: Row): Entry[] {
    const event = fieldsOf(row.value)
    const type = textOf(event.type) ?? ''
    const id = textOf(event.call_id ?? event.id) ?? row.at
    if (/^(?:task|turn)_started$/.test(type)) {
      const wasWorking = this.#working
      this.#working = this.#marksTurns = true
      this.#prompt = undefined
      // A turn with no message of the user's goes on with the last round.
      return [{ kind: wasWorking ? 'cut' : 'wake' }]
    }
    if (/^(?:task|turn)_complete$|^turn_aborted$/.test(type)) this.#working = false
    if (type === 'turn_aborted' || type === 'error' || (type.endsWith('_complete') && event.error))
      return [{ kind: 'cut' }]
    const total = type === 'token_count' && usageIn(fieldsOf(event.info).total_token_usage)
    if (total) this.meter.add(total, 'own')
    if (this.#prompt && /^user_?message$/i.test(type)) this.#prompt = 'confirmed'
    if (type === 'thread_rolled_back' && typeof event.num_turns === 'number') this.#rollBack(event.num_turns)
    if (this.#inherited.has(id) || event.source === 'user_shell') return []
    this.#noteThreads(event)
    const reported = reportedBy(event, id)
    // Codex kills what still runs when it exits, which is no failure of the command.
    const isKilled = this.#marksTurns && !this.#working && (event.exit_code === 137 || event.exit_code === -1)
    if (this.callIds.has(id)) {
      if (!isKilled && endedBadly(event)) this.#failed.add(id)
      return []
    }
    if (!reported) return isHarmless(event) ? [] : unknownKind('an event', row, type)
    if (this.#reported.has(id)) return []
    this.#reported.add(id)
    if (isKilled) reported.result = undefined
    const scripts = [...this.#scripts.values()]
    const script =
      scripts.findLast((one) => one.awaits(reported)) ??
      scripts.findLast((one) => one.isRunning && one.mayHaveMade(reported)) ??
      scripts.findLast((one) => one.mayHaveMade(reported)) ??
      scripts.at(-1)
    script?.report(reported)
    return script ? [] : [reported.call, ...(reported.result ? [reported.result] : [])]
  }

  #rollBack(turns: number): void {
    const prompts = this.lines.filter(({ entries, rewound }) => !rewound && entries.some(({ kind }) => kind === 'user'))
    const from = turns > 0 ? prompts.slice(-turns)[0] : undefined
    if (from) for (const line of this.lines.slice(this.lines.indexOf(from))) line.rewound = true
  }
}

/** Calls in the fields of a response item, or beside it. A message's own fields are seen to as it is read. */
function straysIn(row: Row): Entry[] {
  if (fieldsOf(row.value).type !== 'response_item') return []
  const item = child(row, 'payload')
  const inside =
    fieldsOf(item.value).type === 'message' ? [] : strayCalls(item, ['arguments', 'input', 'action', 'output'])
  return [...strayCalls(row, ['payload']), ...inside]
}

function isSpawn(entry: Entry): boolean {
  return entry.kind === 'call' && /(?:^|__)spawn_agents?(?:_on_csv)?$/.test(entry.name)
}

/** A slow command returns a session, and its exit code comes with a later poll of that session. */
function markFailures(entries: Entry[], failed: Set<CallEntry['id']>): void {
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
