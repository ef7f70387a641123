import { z } from 'zod'
import { unknownKind } from './client-lines.ts'
import type { Entry } from './rounds.ts'
import { child, elementsAt, type Fields, fieldsOf, invalid, isFields, type Row, read, textOf } from './rows.ts'

const messageSchema = z.object({ type: z.string() })

export interface Message {
  row: Row
  fields: Fields
  rewound?: boolean
}

export interface Log {
  sessionId?: string
  messages: Message[]
  unread: Entry[]
}

/** The client names the model on each reply that came from one, and not on what it copies or makes up. */
export const isReply = ({ fields }: Message): boolean => fields.type === 'gemini' && 'model' in fields

/**
 * A Gemini CLI session is a log of changes to the model's context, or in early versions one object. This gives what
 * happened, and not what the model is left with: so a patch, which masks, shortens or removes a message, is not applied.
 */
export function readLog(rows: Row[]): Log {
  const messages = new Map<string, Message>()
  const unread: Entry[] = []
  let sessionId: string | undefined
  const idOf = (row: Row): string => textOf(fieldsOf(row.value).id) ?? row.at
  const add = (row: Row): void => {
    const { type } = read(messageSchema, row)
    // A notice of the error that made the client take a prompt back goes with that prompt.
    const isNotice = type !== 'user' && type !== 'gemini'
    const rewound = (isNotice ? [...messages.values()].at(-1) : messages.get(idOf(row)))?.rewound
    messages.set(idOf(row), { row, fields: fieldsOf(row.value), rewound })
  }
  for (const row of rows) {
    const line = row.value
    if (!isFields(line)) throw invalid(row.at)
    if ('$rewindTo' in line) {
      const from = [...messages.keys()].indexOf(textOf(line.$rewindTo) ?? '')
      for (const message of [...messages.values()].slice(Math.max(from, 0))) message.rewound = true
    } else if ('$patch' in line) {
      const removed = new Set(elementsAt(child(row, '$patch'), 'removeIds').map(({ value }) => value))
      if (removed.size) dropCopies(messages, (id) => !removed.has(id))
    } else if ('$set' in line) {
      const context = elementsAt(child(row, '$set'), 'messages')
      const kept = new Set(context.map(idOf))
      if (context.length) dropCopies(messages, (id) => kept.has(id))
      const fresh = context.filter((one) => !messages.has(idOf(one)))
      const hasBegun = [...messages.values()].some(isReply)
      if (!hasBegun || fresh.some(({ value }) => 'model' in fieldsOf(value))) fresh.forEach(add)
    } else if ('sessionId' in line) {
      sessionId ??= textOf(line.sessionId)
      elementsAt(row, 'messages').forEach(add)
    } else if ('type' in line) add(row)
    else unread.push(...unknownKind('a line', row, undefined))
  }
  return { sessionId, messages: [...messages.values()], unread }
}

/** To compress, the client saves a summary and the latest messages under new ids, and then removes all that went before. */
function dropCopies(messages: Map<string, Message>, isKept: (id: string) => boolean): void {
  const all = [...messages]
  const fresh = all.slice(all.findLastIndex(([id, message]) => !isKept(id) || isReply(message)) + 1)
  if (fresh.length < all.length && fresh.some(([, { fields }]) => fields.type === 'gemini'))
    for (const [id] of fresh) messages.delete(id)
}
