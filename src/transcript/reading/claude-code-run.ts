// What takes several of Claude Code's lines to see, in a session or a stream.
import { claudeEntries, failedTask, isSubagent, messageText } from './claude-code-event.ts'
import type { CallEntry, Entry } from './rounds.ts'
import { fieldsOf, type Row, textOf } from './rows.ts'
import { unread } from './unread.ts'

export interface Line {
  row: Row
  entries: Entry[]
}

const LAUNCHERS = ['Agent', 'Task', 'Workflow']
const NOT_LAUNCHED = /^(?:<tool_use_error>|Permission |Agent type |The user doesn't want)/

export function lineOf(row: Row): Line {
  return { row, entries: claudeEntries(row) }
}

/** Corrects each line's entries by what the other lines show. */
export function reconcile(lines: Line[]): void {
  dropRepeats(lines)
  joinContinuations(lines)
  settleResults(lines)
  noteUnseenSubagents(lines)
}

/** A subagent's lines may repeat its parent's calls or be saved twice, and a skill's text follows the call that loads it. */
function dropRepeats(lines: Line[]): void {
  const made = new Map<string, { signature: string; returned: boolean }>()
  const called = new Set<string | undefined>()
  const isNew = (entry: Entry): boolean => {
    if (entry.kind === 'skill') return !called.has(entry.name)
    if ((entry.kind !== 'call' && entry.kind !== 'result') || !entry.id) return true
    const earlier = made.get(entry.id)
    if (entry.kind === 'result') {
      if (earlier) earlier.returned = true
      return true
    }
    if (entry.name === 'Skill') called.add(textOf(fieldsOf(entry.arguments).skill))
    // Some providers number calls afresh in each message, so an id alone does not make a repeat.
    const signature = JSON.stringify([entry.name, entry.arguments])
    if (earlier?.signature === signature && (entry.delegated || !earlier.returned)) return false
    made.set(entry.id, { signature, returned: false })
    return true
  }
  for (const line of lines) line.entries = line.entries.filter(isNew)
}

/** At the token limit the client tells the model to go on, and the pieces are one reply. */
function joinContinuations(lines: Line[]): void {
  const own = lines.filter(({ row, entries }) => entries.length && !isSubagent(row))
  const isReply = (line: Line | undefined): line is Line => fieldsOf(line?.row.value).type === 'assistant'
  for (const [index, line] of own.entries()) {
    if (line.entries[0]?.kind !== 'wake' || !messageText(line.row).startsWith('Output token limit hit')) continue
    line.entries = isReply(own[index + 1]) ? [] : [{ kind: 'cut' }]
    for (let at = index - 1, piece = own[at]; isReply(piece); piece = own[--at])
      piece.entries = piece.entries.filter(({ kind }) => kind !== 'cut')
  }
}

/** A background command returns at once and fails later. Structured output is the answer once it is accepted. */
function settleResults(lines: Line[]): void {
  const failures = new Map(lines.map(({ row }) => failedTask(row)).filter((failure) => failure !== undefined))
  const outputs = new Map<CallEntry['id'], CallEntry>()
  for (const line of lines) {
    line.entries = line.entries.flatMap((entry): Entry[] => {
      if (entry.kind === 'call' && entry.name === 'StructuredOutput' && !entry.delegated) outputs.set(entry.id, entry)
      if (entry.kind !== 'result' || entry.failed) return [entry]
      const failure = failures.get(entry.id ?? '')
      if (failure) return [{ ...entry, failed: true, text: failure }]
      const output = outputs.get(entry.id)
      return output ? [entry, { kind: 'data', data: output.arguments }] : [entry]
    })
  }
}

/** The subagent that a call's result names. */
export function launchedBy({ value }: Row): string | undefined {
  const { toolUseResult, tool_use_result } = fieldsOf(value)
  return textOf(fieldsOf(toolUseResult ?? tool_use_result).agentId)
}

/** Each subagent whose lines are there, as the names that it goes by: its own id and that of the call. */
function subagentsIn(lines: Line[]): string[][] {
  const found = new Map<string, string[]>()
  for (const { row } of lines) {
    const event = fieldsOf(row.value)
    const data = fieldsOf(event.data)
    if (!isSubagent(row) && !(event.type === 'progress' && data.message)) continue
    const ids = [event.agentId, event.agent_id, data.agentId, event.parent_tool_use_id, event.parentToolUseID]
    const names = ids.flatMap((id) => textOf(id) ?? [])
    found.set(names[0] ?? '', [...new Set([...(found.get(names[0] ?? '') ?? []), ...names])])
  }
  return [...found.values()]
}

function noteUnseenSubagents(lines: Line[]): void {
  const launches = new Map<CallEntry['id'], { line: Line; agent?: string }>()
  for (const line of lines) {
    const event = fieldsOf(line.row.value)
    const agent = launchedBy(line.row)
    for (const entry of line.entries) {
      if (entry.kind === 'call' && LAUNCHERS.includes(entry.name)) launches.set(entry.id, { line })
      if (entry.kind !== 'result') continue
      const details = fieldsOf(event.toolUseResult ?? event.tool_use_result)
      const isLaunch = launches.has(entry.id) || details.status === 'forked'
      if (details.totalToolUseCount === 0 || (entry.failed && NOT_LAUNCHED.test(entry.text ?? '')))
        launches.delete(entry.id)
      else if (isLaunch) launches.set(entry.id, { line, agent })
    }
  }
  const subagents = subagentsIn(lines)
  // The first versions wrote subagents into the session, with nothing to tell them apart.
  if (subagents.some((names) => !names.length)) return
  const seen = new Set(subagents.flat())
  const claimed = new Set([...launches].flatMap(([id, { agent }]) => [id, agent]))
  // A call that was interrupted never names its subagent.
  let unclaimed = subagents.filter((names) => !names.some((name) => claimed.has(name))).length
  for (const [id, { line, agent }] of launches) {
    if (seen.has(id ?? '') || (agent ? seen.has(agent) : unclaimed-- > 0)) continue
    line.entries.push(unread('a subagent whose calls are not in the file or in its subagents folder', line.row.at))
  }
}
