import {
  claudeModel,
  isClaudeMessage,
  isNotification,
  isSubagent,
  messageText,
  queuedEntries,
} from '../reading/claude-code-event.ts'
import { folderOf, restoreResults, subagentRows } from '../reading/claude-code-files.ts'
import { type Line, lineOf, reconcile } from '../reading/claude-code-run.ts'
import { sessionUsage } from '../reading/claude-code-usage.ts'
import { interleaved, tagged, timeOf, withRewoundCalls } from '../reading/client-lines.ts'
import { contentText } from '../reading/content.ts'
import { workingSeconds } from '../reading/figures.ts'
import { buildTranscript, type Entry } from '../reading/rounds.ts'
import { argumentsOf, type Fields, fieldsOf, type Row, textOf } from '../reading/rows.ts'
import type { SideFiles } from '../reading/side-files.ts'
import { unread } from '../reading/unread.ts'
import type { Transcript } from '../transcript.ts'

interface SessionLine extends Line {
  event: Fields
  time: number
  /** Whether it is the agent's own, and not a subagent's. */
  own: boolean
  rewound?: boolean
}

export const marks = [
  /"(?:parentUuid|leafUuid)"\s*:/,
  /"type"\s*:\s*"(?:queue-operation|file-history-snapshot|api-request-route|call-started)"/,
]

export function detect(objects: Fields[]): boolean {
  return objects.some(isClaudeMessage)
}

export function readTranscript(rows: Row[], beside?: SideFiles): Transcript {
  const folder = beside ? folderOf(rows, beside) : ''
  const seen = new Set<string>()
  const saved = linesOf(rows, seen)
  const lines = interleaved(saved, beside ? linesOf(subagentRows(rows, beside, folder), seen) : [])
  const own = saved.filter((line) => line.own)
  if (beside) restoreResults(lines, beside, folder)
  markRewound(lines)
  markUnfinished(own)
  addQueuedMessages(own)
  addStartedCalls(lines)
  reconcile(lines)
  addCommands(lines.filter(({ rewound }) => !rewound))
  const built = buildTranscript(withRewoundCalls(lines))
  const eventsOf = (some: SessionLine[]): Fields[] => some.map(({ event }) => event)
  const seconds = workingSeconds(own.map(({ row, entries }) => ({ time: timeOf(row), entries })))
  return {
    ...built,
    usage: { ...sessionUsage(eventsOf(saved), eventsOf(lines), !built.unread), seconds },
    showsCalls: true,
    model: claudeModel(own.filter(({ rewound }) => !rewound).map(({ row }) => row)),
  }
}

/** A resumed session repeats lines, and a forked subagent repeats its parent's. */
function linesOf(rows: Row[], seen: Set<string>): SessionLine[] {
  return rows.flatMap((row) => {
    const event = fieldsOf(row.value)
    const id = textOf(event.uuid) ?? row.at
    if (seen.has(id)) return []
    seen.add(id)
    const line = { ...lineOf(row), event, own: !isSubagent(row) }
    // Only the agent's work places a subagent's. Bookkeeping is written out of turn, and a command after it has run.
    const places = !line.own || event.type === 'system' || line.entries.some(({ kind }) => /text|result/.test(kind))
    return { ...line, time: places ? timeOf(row) : Number.NaN }
  })
}

function commandIn({ row, event }: SessionLine): string | undefined {
  const text = event.type === 'user' && !event.isMeta ? messageText(row).trimStart() : ''
  if (text.startsWith('<bash-input>')) return `!${tagged(text, 'bash-input')}`
  if (!text.startsWith('<command-')) return undefined
  return [tagged(text, 'command-name'), tagged(text, 'command-args')].join(' ').trim()
}

/**
 * Lines form a tree. Parallel calls branch it too, so a branch off the path to the last message
 * counts as rewound only from a prompt on.
 */
function markRewound(lines: SessionLine[]): void {
  const tree = lines.filter(({ own, event }) => own && event.uuid)
  const byId = new Map(tree.map((line) => [line.event.uuid, line]))
  // A compaction may name any older line as its parent, but it follows all that came before it.
  const parents = new Map(
    tree.map((line, i) => [
      line,
      line.event.subtype === 'compact_boundary' ? tree[i - 1] : byId.get(line.event.parentUuid),
    ]),
  )
  const isPrompt = (line: SessionLine): boolean => line.entries[0]?.kind === 'user' || Boolean(commandIn(line))
  const isFirstPrompt = (line: SessionLine): boolean => isPrompt(line) && line.event.parentUuid === null
  const live = new Set<SessionLine>()
  let at = tree.findLast(({ entries }) => entries.some(({ kind }) => kind === 'user' || kind === 'text'))
  const later = new Set(at ? tree.slice(tree.indexOf(at)) : [])
  for (; at && !live.has(at); at = parents.get(at)) live.add(at)
  const startedOver = [...live].some(isFirstPrompt)
  const attached = new Set(live)
  for (const line of tree) {
    if (live.has(line) || later.has(line)) continue
    const parent = parents.get(line)
    if (parent ? !attached.has(parent) : !(startedOver && isFirstPrompt(line))) continue
    attached.add(line)
    line.rewound = isPrompt(line) || parent?.rewound
  }
  // A line outside the tree belongs with the one before it.
  for (const [i, line] of lines.entries()) if (!parents.has(line)) line.rewound = lines[i - 1]?.rewound
}

/**
 * A reply with no stop reason was still being written. Some versions leave most replies without one,
 * and there it shows nothing.
 */
function markUnfinished(own: SessionLine[]): void {
  const replies = new Map<unknown, { last: SessionLine; stopped: boolean; ended?: boolean }>()
  let latest: unknown
  for (const line of own) {
    const { type, subtype, message } = line.event
    const reply = replies.get(latest)
    if (reply && (type === 'result' || subtype === 'turn_duration' || subtype === 'stop_hook_summary'))
      reply.ended = true
    if (type !== 'assistant' || !line.entries.length) continue
    const { id, stop_reason } = fieldsOf(message)
    latest = id ?? line
    replies.set(latest, { last: line, stopped: Boolean(stop_reason) })
  }
  const open = [...replies.values()].filter(({ stopped }) => !stopped)
  const final = replies.get(latest)
  // In any version, the last reply is unfinished if it got no further than its reasoning.
  if (final && !final.stopped && !messageText(final.last.row)) final.last.entries.push({ kind: 'unfinished' })
  if (open.length * 2 > replies.size) return
  for (const { last, ended } of open) if (!ended) last.entries.push({ kind: 'unfinished' })
}

/** Older versions save a message typed in mid-turn only as it enters and leaves the queue. */
function addQueuedMessages(own: SessionLine[]): void {
  const delivered = own.flatMap(({ entries }) =>
    entries.filter((entry) => entry.kind === 'help' || entry.kind === 'user'),
  )
  const isDelivered = (text: string): boolean =>
    delivered.some((entry) => (entry.text && text.includes(entry.text) && entry.kind === 'help') || entry.text === text)
  let queue: string[] = []
  for (const line of own) {
    const { type, operation, content, reason = 'absorbed_mid_turn' } = line.event
    if (type !== 'queue-operation') continue
    const named = contentText(content)
    if (operation === 'enqueue') queue.push(named)
    else if (operation === 'popAll') queue = []
    else {
      const [text = named] = queue.splice(Math.max(queue.indexOf(named), 0), 1)
      if (operation === 'remove' && reason === 'absorbed_mid_turn' && !isDelivered(text) && !text.startsWith('/'))
        line.entries = queuedEntries(text)
    }
  }
}

/** A call starts while its reply is still streaming, so a kill can leave this as its only trace. */
function addStartedCalls(lines: SessionLine[]): void {
  const saved = new Set(
    lines.flatMap(({ entries }) => entries.flatMap((entry) => (entry.kind === 'call' ? entry.id : []))),
  )
  for (const line of lines) {
    const { type, toolUseId, name, input, lastRowUuid } = line.event
    if (type !== 'call-started' || saved.has(textOf(toolUseId))) continue
    const before = lines.find(({ event }) => lastRowUuid && event.uuid === lastRowUuid) ?? line
    const call = { id: textOf(toolUseId), name: textOf(name) ?? 'unknown', arguments: argumentsOf(input) }
    before.entries.push({ kind: 'call', ...call, delegated: !line.own })
  }
}

/** A slash or shell command is the user's message only where the model takes it up. `/cost` and `/exit` are not. */
function addCommands(lines: SessionLine[]): void {
  let command: { line: SessionLine; text: string } | undefined
  let prompt: SessionLine | undefined
  let subagentReply: string | undefined
  let working = false
  for (const line of lines) {
    const { row, event, entries } = line
    const text = messageText(row) || (textOf(event.content) ?? '')
    if (!line.own) {
      if (event.type === 'assistant') subagentReply = text
      continue
    }
    const typed = commandIn(line)
    if (typed) command = { line, text: typed }
    else if (event.type === 'assistant' && entries.length) {
      if (command) command.line.entries = takenUp(command.text)
      working = entries.some(({ kind }) => kind === 'call' || kind === 'unfinished')
      command = prompt = undefined
    } else if (entries[0]?.kind === 'user') {
      prompt = line
      command = subagentReply = undefined
    } else if (text.startsWith('<local-command-stdout>')) {
      if (prompt && !command && messageText(prompt.row).startsWith('/')) line.entries = forkEntries(line, subagentReply)
      if (working) command = undefined
    } else if (event.type === 'user' && isNotification(event, text)) command = undefined
  }
}

function takenUp(command: string): Entry[] {
  const name = /^\/(\S+)/.exec(command)?.[1]
  return [{ kind: 'user', text: command }, ...(name ? [{ kind: 'skill', name } as const] : [])]
}

/** A skill with `context: fork` runs as a subagent, and its reply is printed. An error is printed in the same way. */
function forkEntries({ row }: SessionLine, reply: string | undefined): Entry[] {
  if (reply === undefined) return [unread('a command whose subagent is not in the subagents folder', row.at)]
  return (textOf(fieldsOf(row.value).content) ?? messageText(row)).includes(reply)
    ? [{ kind: 'text', text: reply }]
    : []
}
