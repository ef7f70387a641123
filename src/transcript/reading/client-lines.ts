// What the readers of agent clients share.
import type { Json } from '../transcript.ts'
import type { Entry } from './rounds.ts'
import { fieldsOf, type Row, textOf } from './rows.ts'
import { unread } from './unread.ts'

/** What a client stamps on every line, whatever its kind. */
const ENVELOPE = /^(?:cwd|gitBranch|userType|entrypoint|timestamp|version|slug)$|(?:uuid|Uuid|UUID|Id|ID|_id)$/
const WORK =
  /tool|call|command|cmd|exec|shell|function|action|patch|message|prompt|content|text|input|arg|role|user|assistant|agent/i

function mightHoldWork(value: Json | undefined, key = ''): boolean {
  if (ENVELOPE.test(key) || value === null || typeof value === 'number' || typeof value === 'boolean') return false
  if (WORK.test(key)) return true
  if (typeof value === 'string') return /\s|.{65}/.test(value) || (/type$|^name$/.test(key) && WORK.test(value))
  return Object.entries(value ?? {}).some(([name, inner]) => mightHoldWork(inner, name))
}

/**
 * Clients add kinds of line with most releases. One that holds only figures, flags and short labels, under names that
 * suggest no call or message, cannot hide either.
 */
export function unknownKind(what: string, { value, at }: Row, type: Json | undefined): Entry[] {
  return mightHoldWork(value) ? [unread(what, at, type)] : []
}

export function timeOf({ value }: Row): number {
  return Date.parse(textOf(fieldsOf(value).timestamp) ?? '')
}

/** Puts what subagents did among the agent's own lines, where it happened. What has no time comes last. */
export function interleaved<T extends { time: number }>(own: readonly T[], others: readonly T[]): T[] {
  const waiting = others.filter(({ time }) => !Number.isNaN(time)).sort((a, b) => a.time - b.time)
  const all: T[] = []
  let next = 0
  for (const line of own) {
    for (let other = waiting[next]; other && other.time < line.time; other = waiting[++next]) all.push(other)
    all.push(line)
  }
  return all.concat(
    waiting.slice(next),
    others.filter(({ time }) => Number.isNaN(time)),
  )
}

export interface Stretch {
  entries: Entry[]
  /** The person went back to an earlier point of the conversation, and left this behind. */
  rewound?: boolean
}

const LASTING: readonly Entry['kind'][] = ['call', 'result', 'unread', 'skill']

/**
 * Rewinding takes back words, not calls. Those open the round that took their place, or the last round if none did,
 * since after an answer they would undo it.
 */
export function withRewoundCalls(stretches: Iterable<Stretch>): Entry[] {
  let all: Entry[] = []
  let held: Entry[] = []
  for (const { entries, rewound } of stretches) {
    for (const entry of entries) {
      if (rewound) {
        if (LASTING.includes(entry.kind)) held.push(entry)
        continue
      }
      all.push(entry)
      if (entry.kind !== 'user' || !held.length) continue
      all = all.concat(held)
      held = []
    }
  }
  const opening = all.findLastIndex(({ kind }) => kind === 'user' || kind === 'help') + 1
  return [...all.slice(0, opening), ...held, ...all.slice(opening)]
}

/** The text between a tag and its end. */
export function tagged(text: string, tag: string): string | undefined {
  return text.split(`<${tag}>`, 2)[1]?.split(`</${tag}>`, 1)[0]
}

/** The text parts of a message's content. */
export function textsOf(content: Json | undefined): string[] {
  return (Array.isArray(content) ? content : [content]).flatMap((part) => textOf(fieldsOf(part).text ?? part) ?? [])
}
