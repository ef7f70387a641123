import type { Json } from '../transcript.ts'

/** Something that a reader did not understand, and that might be a call or a message. */
export interface UnreadEntry {
  kind: 'unread'
  what: string
  at: string
  /** The id of the call that it holds. If that call was read elsewhere, nothing is lost. */
  copyOf?: string
}

/** A file of junk must not make a recording as long as itself. */
const MOST_KINDS = 20

/** The file's own word for a kind of thing. Any other text may hold a secret, and is not repeated. */
const KIND_NAME = /^[a-z]+\d?(?:[-_./: ][a-z]+\d?)*$/i

/** As in `unread('a line', row.at, 'tool_progress')`, where `type` is what the file calls the thing. */
export function unread(what: string, at: string, type?: Json): UnreadEntry {
  const isName = typeof type === 'string' && type.length <= 60 && KIND_NAME.test(type)
  return { kind: 'unread', what: isName ? `${what} of type "${type}"` : what, at }
}

/** One description for each kind, with where it first stands. */
export function describeUnread(entries: readonly UnreadEntry[]): string[] {
  const places = new Map<string, Set<string>>()
  for (const { what, at } of entries) places.set(what, (places.get(what) ?? new Set<string>()).add(at))
  const kinds = [...places].map(([what, all]) => {
    const [first] = all
    return `${what} (${first || 'the top level'}${all.size > 1 ? ` and ${all.size - 1} more` : ''})`
  })
  return kinds.length > MOST_KINDS ? [...kinds.slice(0, MOST_KINDS), `${kinds.length - MOST_KINDS} more kinds`] : kinds
}
