// One line of Claude Code, as sessions and streams both write it.
import path from 'node:path'
import type { Json } from '../transcript.ts'
import { strayCalls } from './call-signs.ts'
import { tagged, textsOf, unknownKind } from './client-lines.ts'
import { contentText } from './content.ts'
import { messageEntries } from './message.ts'
import { delegated, type Entry } from './rounds.ts'
import { child, type Fields, fieldsOf, invalid, isFields, listed, type Row, snakeCase, textOf } from './rows.ts'
import { unread } from './unread.ts'

/** The model that Claude Code names on messages that it wrote itself, such as API errors. */
const SYNTHETIC = '<synthetic>'

const words = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/))

/** Lines that hold no call or message, or only repeat one. */
const HARMLESS_LINES = words(`
  summary ai-title custom-title tag last-prompt task-summary agent-name agent-color agent-setting mode permission-mode
  pr-link frame-link bridge-session worktree-state relocated cost-state tools-used atis-latch isolation-latch
  file-history-snapshot file-history-delta attribution-snapshot content-replacement fork-context-ref
  marble-origami-commit marble-origami-snapshot marble-origami-reset api-request api-request-route api-request-shape
  api-request-blob queue-operation call-started result stream_event rate_limit_event tool_progress tool_use_summary
  auth_status prompt_suggestion control_request control_response control_cancel_request command_lifecycle`)
const HARMLESS_NOTICES = words(`
  init status notification informational thinking_tokens turn_duration away_summary bridge_status local_command
  local_command_output compact_boundary microcompact_boundary api_error api_retry api_metrics model_fallback
  model_refusal_fallback model_refusal_no_fallback permission_denied permission_retry stop_hook_summary hook_started
  hook_progress hook_response task_started task_progress task_updated task_notification task_summary post_turn_summary
  background_tasks_changed session_state_changed scheduled_task_fire agents_killed memory_saved memory_recall
  files_persisted file_snapshot commands_changed plugin_install`)

/** Who a message came from, where that is no person. */
const MACHINES = words('task-notification coordinator peer observer observer-activity auto-continuation plugin')
/** A person's words that the client relays, and so marks as its own. */
const RELAYS = words('channel slack-ping voice-call')
const NOTIFICATION =
  /^\s*(?:Another Claude session sent a message[^\n]*\s*)?<(task-notification|bash-notification|agent-notification|teammate-message|cross-session-message|agent-message|tick)[\s>]/
/** How some versions hand the model a message typed in mid-turn: alone, or at the end of a result. */
const REMINDED =
  /(?:^|\n)<system-reminder>\nThe user sent (?:the following message|a new message while you were working):\n(.{1,20000}?)\n(?:\n|<\/system-reminder>)/s
const REFUSED_WITH_REASON = /^The user doesn't want to proceed with this tool use\..{0,200}? the user said:\s*(\S.*)/s

export function isClaudeMessage({ type, message }: Fields): boolean {
  return (type === 'user' || type === 'assistant') && isFields(message)
}

export function isSubagent({ value }: Row): boolean {
  const event = fieldsOf(value)
  return event.isSidechain === true || Boolean(event.parent_tool_use_id)
}

export function isFromMachine({ origin }: Fields): boolean {
  return MACHINES.has(textOf(fieldsOf(origin).kind) ?? '')
}

/** Whether a message is a task's or another agent's news. A person may quote such a tag, and goes on after it. */
export function isNotification(event: Fields, text: string): boolean {
  if (isFields(event.origin)) return isFromMachine(event)
  const [opening, tag] = NOTIFICATION.exec(text) ?? []
  if (!opening) return false
  const end = text.lastIndexOf(`</${tag}>`)
  const rest = end < 0 ? '' : text.slice(end + `</${tag}>`.length).trim()
  return /^(?:$|Read the output file|Full transcript available)/.test(rest) || !opening.trimStart().startsWith('<')
}

export function messageText({ value }: Row): string {
  return textsOf(fieldsOf(fieldsOf(value).message).content).join('\n')
}

export function claudeEntries(row: Row): Entry[] {
  const entries = entriesOf(row)
  return isSubagent(row) ? delegated(entries) : entries
}

function entriesOf(row: Row): Entry[] {
  const event = fieldsOf(row.value)
  const { type, subtype } = event
  if (typeof type !== 'string') throw invalid(child(row, 'type').at)
  if (type === 'user') return userEntries(row)
  if (type === 'assistant') return assistantEntries(row)
  if (type === 'attachment') return attachmentEntries(child(row, 'attachment'))
  if (type === 'progress') {
    const inner = child(child(row, 'data'), 'message')
    return isFields(inner.value) ? delegated(entriesOf(inner)) : []
  }
  if (type === 'system')
    return !subtype || HARMLESS_NOTICES.has(textOf(subtype) ?? '') ? [] : unknownKind('a system line', row, subtype)
  if (type === 'continued-in') return [unread('a session that goes on in another file', row.at)]
  return HARMLESS_LINES.has(type) ? [] : unknownKind('a line', row, type)
}

function contentEntries(row: Row): Entry[] {
  const { type = null } = fieldsOf(row.value)
  const { value: message, at } = child(row, 'message')
  if (!isFields(message)) throw invalid(at)
  // What a tool returned is data, whatever it looks like.
  const details = Object.keys(fieldsOf(row.value))
    .map(snakeCase)
    .filter((key) => key.includes('result'))
  return [...messageEntries({ at, value: { role: type, ...message } }), ...strayCalls(row, ['message', ...details])]
}

function assistantEntries(row: Row): Entry[] {
  const event = fieldsOf(row.value)
  const entries = contentEntries(row)
  if (event.isApiErrorMessage || event.error) return [...entries.filter(({ kind }) => kind !== 'text'), { kind: 'cut' }]
  if (fieldsOf(event.message).model !== SYNTHETIC || event.local_command_source) return entries
  return messageText(row) === 'No response requested.' ? [] : [{ kind: 'cut' }]
}

function userEntries(row: Row): Entry[] {
  const event = fieldsOf(row.value)
  const entries = contentEntries(row)
  const work = entries.filter(({ kind }) => kind !== 'user' && kind !== 'wake' && kind !== 'skill')
  const said = entries.find((entry) => entry.kind === 'user')
  const skills = textsOf(fieldsOf(event.message).content).flatMap((text) =>
    skillAt(/^Base directory for this skill: (.+)/.exec(text)?.[1]),
  )
  const texts = [messageText(row), ...work.map((entry) => (entry.kind === 'result' && entry.text) || '')]
  const reminded = texts.flatMap((text) => queuedEntries(REMINDED.exec(text)?.[1]))
  if (reminded.length) return [...work, ...skills, ...reminded]
  if (work.some(({ kind }) => kind === 'result')) {
    // A person may add a word when they allow a call. The client adds a note or an image to some results.
    const added = said?.text.replace(/^(?:Tool loaded\.|\[\w+\])$/gm, '').trim()
    const help = [...replies(event, work), ...(added && !isFromClient(event, added) ? [added] : [])]
    return [...work, ...skills, ...help.map((text): Entry => ({ kind: 'help', text }))]
  }
  if (said && !isFromClient(event, messageText(row))) return [...work, said, ...skills]
  return work.some(({ kind }) => kind === 'cut') ? work : [...work, { kind: 'wake' }, ...skills]
}

function isFromClient(event: Fields, text: string): boolean {
  if (RELAYS.has(textOf(fieldsOf(event.origin).kind) ?? '')) return false
  return Boolean(event.isMeta || event.isSynthetic || event.isCompactSummary) || isNotification(event, text)
}

/** What a person told the agent through a call's result: an answer to its question, or why they refused the call. */
function replies(event: Fields, work: Entry[]): string[] {
  const details = fieldsOf(event.toolUseResult ?? event.tool_use_result)
  if (details.questions && isFields(details.answers)) {
    const answers = Object.values(details.answers).map(contentText).join('\n')
    return answers ? [answers] : []
  }
  return work.flatMap((entry) => {
    if (entry.kind !== 'result' || !entry.failed || !entry.text) return []
    return REFUSED_WITH_REASON.exec(entry.text)?.[1] ?? (event.holdsPersonsWords ? entry.text : [])
  })
}

function skillAt(folder: string | undefined): Entry[] {
  const name = folder && path.win32.basename(folder.trim())
  return name ? [{ kind: 'skill', name }] : []
}

/** A message that was waiting when the agent's call returned. */
export function queuedEntries(prompt: Json | undefined, details: Fields = {}): Entry[] {
  const text = contentText(prompt)
  const isPrompt = (details.commandMode ?? 'prompt') === 'prompt'
  return text && isPrompt && !isFromClient(details, text) ? [{ kind: 'wake' }, { kind: 'help', text }] : []
}

/** Attachments are context that the client gives the model. There are dozens of kinds, and few carry anyone's words. */
function attachmentEntries({ value, at }: Row): Entry[] {
  const attachment = fieldsOf(value)
  const { type } = attachment
  if (type === 'queued_command') return queuedEntries(attachment.prompt, attachment)
  if (type === 'invoked_skills') return listed(attachment, 'skills').flatMap(({ name }) => skillAt(textOf(name)))
  if (type === 'file') return skillAt(/^(.*)[\\/]SKILL\.md$/.exec(textOf(attachment.filename) ?? '')?.[1])
  if (/^(?:hook_|teammate_|async_hook_)/.test(textOf(type) ?? '')) return []
  const speaks =
    /(?:^|_)(?:user|human|queued|steer\w*)(?:_|$)|tool_(?:use|call)$/.test(textOf(type) ?? '') ||
    ['prompt', 'message', 'messages', 'input', 'arguments'].some((key) => key in attachment)
  return speaks ? [unread('an attachment', at, type)] : []
}

/** The call whose background task a line reports as failed, and the report. */
export function failedTask(row: Row): [id: string, summary: string] | undefined {
  const event = fieldsOf(row.value)
  const text = messageText(row) || contentText(fieldsOf(event.attachment).prompt)
  const isTagged = event.type !== 'assistant' && text.startsWith('<task-notification>')
  if (!isTagged && event.subtype !== 'task_notification') return undefined
  const [id, status, summary] = ['tool_use_id', 'status', 'summary'].map((key) =>
    isTagged ? tagged(text, key.replaceAll('_', '-')) : textOf(event[key]),
  )
  return id && status === 'failed' ? [id, summary ?? 'The task failed'] : undefined
}

export function claudeModel(rows: Row[]): string | undefined {
  return rows
    .filter((row) => !isSubagent(row))
    .map(({ value }) => textOf(fieldsOf(fieldsOf(value).message).model) ?? textOf(fieldsOf(value).model))
    .findLast((model) => model && model !== SYNTHETIC)
}
