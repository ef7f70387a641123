import { groupBy } from '../../system/group.ts'
import type { Fields } from '../../transcript/reading/rows.ts'
import type { Snapshot } from '../store.ts'
import type { SnapshotContext } from '../visit.ts'
import { type Book, type Entry, keyOf, readBook, spelt } from './book.ts'

const MOST_NAMED = 10

/** A snapshot's captured calls. All of a case's trials share them. */
export class FrozenCalls {
  readonly #snapshot?: Snapshot
  readonly #context: SnapshotContext
  readonly #books = new Map<string, Book & { byCall: Map<string, Entry[]> }>()

  constructor(snapshot: Snapshot | undefined, context: SnapshotContext) {
    this.#snapshot = snapshot
    this.#context = context
  }

  book(file: string): Book & { byCall: Map<string, Entry[]> } {
    const known = this.#books.get(file)
    if (known) return known
    const book = readBook(this.#snapshot, file)
    const indexed = { ...book, byCall: groupBy(book.calls, ({ asked: { input: _, ...asked } }) => keyOf({ asked })) }
    this.#books.set(file, indexed)
    return indexed
  }

  /** The entries of a call, whatever their input. */
  withAnyInput(file: string, asked: Fields): Entry[] {
    return this.book(file).byCall.get(keyOf({ asked: spelt(asked, this.#context).asked })) ?? []
  }

  /** An agent may repeat a `[REDACTED]` that it was shown. That finds a call only where it can mean no other. */
  find(file: string, asked: Fields): Entry | undefined {
    const { input: _, ...call } = asked
    const own = spelt(asked, this.#context)
    const alike = this.withAnyInput(file, call).filter(
      (one) => keyOf({ asked: one.asked }) === keyOf({ asked: own.asked }),
    )
    return alike.find(({ tag }) => tag === own.tag) ?? (!own.tag && alike.length === 1 ? alike[0] : undefined)
  }
}

/** Gives a polled call's answers in order. Each trial starts from the first. */
export class Turns {
  readonly #taken = new Map<Entry, number>()

  next(entry: Entry): Fields {
    const turn = this.#taken.get(entry) ?? 0
    this.#taken.set(entry, turn + 1)
    return entry.answers[Math.min(turn, entry.answers.length - 1)] ?? {}
  }
}

/** What a miss says of the calls that are held. Those that share most words with it come first. */
export function describeHeld(what: string, missed: string, held: readonly string[]): string {
  if (!held.length) return `It holds no call of ${what}.`
  const words = new Set(missed.split(/\W+/))
  const shared = (call: string): number => call.split(/\W+/).filter((word) => words.has(word)).length
  const nearest = [...new Set(held)].sort((a, b) => shared(b) - shared(a))
  const more = nearest.length > MOST_NAMED ? [`and ${nearest.length - MOST_NAMED} more`] : []
  return [
    `It holds these calls of ${what}, which match only as they are written:`,
    ...nearest.slice(0, MOST_NAMED),
    ...more,
  ].join('\n  ')
}
