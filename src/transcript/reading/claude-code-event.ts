import { contentText } from './content.ts'
import { messageEntries } from './message.ts'
import { delegated, type Entry } from './rounds.ts'
import { child, type Fields, fieldsOf, invalid, isFields, type Row, textOf } from './rows.ts'

/** The model that Claude Code names on messages that it wrote itself, such as API errors. */
const SYNTHETIC = '<synthetic>'

export function isClaudeMessage({ type, message }: Fields): boolean {
  return (type === 'user' || type === 'assistant') && isFields(message)
}

export function isSubagent({ value }: Row): boolean {
  const event = fieldsOf(value)
  return event.isSidechain === true || Boolean(event.parent_tool_use_id)
}

/** A user or assistant line, which sessions and streams share. Any other line gives nothing. */
export function claudeEntries(row: Row): Entry[] {
  const event = fieldsOf(row.value)
  if (typeof event.type !== 'string') throw invalid(child(row, 'type').at)
  if (event.type === 'progress') {
    const inner = child(child(row, 'data'), 'message')
    return fieldsOf(event.data).type === 'agent_progress' && inner.value ? delegated(claudeEntries(inner)) : []
  }
  if (event.type !== 'user' && event.type !== 'assistant') return []
  const { value: message, at } = child(row, 'message')
  if (!isFields(message)) throw invalid(at)
  const entries = messageEntries({ at, value: { role: event.type, ...message } })
  if (isSubagent(row)) return delegated(entries)
  if (event.type === 'user') {
    const injected =
      event.isMeta || event.isSynthetic || event.isCompactSummary || fieldsOf(event.origin).kind === 'task-notification'
    return injected ? entries.filter(({ kind }) => kind !== 'user') : entries
  }
  if (event.isApiErrorMessage || event.error) return [{ kind: 'cut' }]
  if (message.model !== SYNTHETIC) return entries
  return contentText(message.content) === 'No response requested.' ? [] : [{ kind: 'cut' }]
}

export function claudeModel(rows: Row[]): string | undefined {
  return rows
    .filter((row) => !isSubagent(row))
    .map(({ value }) => textOf(fieldsOf(fieldsOf(value).message).model) ?? textOf(fieldsOf(value).model))
    .findLast((model) => model && model !== SYNTHETIC)
}
