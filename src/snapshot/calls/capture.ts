import { isDeepStrictEqual } from 'node:util'
import { groupBy } from '../../system/group.ts'
import { plural } from '../../system/text/shorten.ts'
import type { Fields } from '../../transcript/reading/rows.ts'
import { type Changed, changeSnapshot, type Draft, timeStamp } from '../store.ts'
import type { SnapshotContext } from '../visit.ts'
import { type Book, CallRedaction, type Entry, keyOf, readBook, writeBook } from './book.ts'

/** The same call with any input, or none. */
const withoutInput = ({ asked: { input: _, ...asked } }: Entry): string => keyOf({ asked })

/** Calls that were made for real. They stay in memory, unredacted, until they are stored. */
export class Capture {
  /** Whether a call that the snapshot holds is answered from it, and stays as it is. Otherwise it is made again. */
  readonly keepsHeld: boolean
  readonly warnings = new Set<string>()
  readonly #began = timeStamp()
  /** By the book's file, then by who made the call, and the call. */
  readonly #calls = new Map<string, Map<object, Map<string, Entry>>>()
  readonly #servers = new Map<string, NonNullable<Book['server']>>()

  constructor({ keepsHeld }: { keepsHeld: boolean }) {
    this.keepsHeld = keepsHeld
  }

  get hasCalls(): boolean {
    return this.#calls.size > 0
  }

  /** `caller` keeps one trial's polling apart from another's. */
  add(file: string, caller: object, asked: Fields, answer: Fields): void {
    const callers = this.#calls.get(file) ?? new Map<object, Map<string, Entry>>()
    const own = callers.get(caller) ?? new Map<string, Entry>()
    const entry = own.get(keyOf({ asked })) ?? { asked, answers: [] }
    entry.answers.push(answer)
    this.#calls.set(file, callers.set(caller, own.set(keyOf(entry), entry)))
  }

  addServer(file: string, server: NonNullable<Book['server']>): void {
    this.#servers.set(file, server)
  }

  /** Stores the calls in the case's snapshot. */
  async save(context: SnapshotContext): Promise<Changed> {
    return changeSnapshot(context.testCase, (draft) => this.store(draft, context))
  }

  /** Adds the calls to a snapshot, and returns lines that say what that did. */
  store(draft: Draft, context: SnapshotContext): string[] {
    const redaction = new CallRedaction(context)
    const madeOf = (file: string): Entry[] =>
      [...(this.#calls.get(file)?.values() ?? [])].flatMap((own) => [...own.values()])
    const files = new Set([...this.#calls.keys(), ...this.#servers.keys()])
    for (const entry of [...files].flatMap(madeOf)) redaction.read(entry)
    let [added, changed] = [0, 0]
    for (const file of files) {
      const old = readBook(draft.before, file)
      const calls = new Map(old.calls.map((entry) => [keyOf(entry), entry]))
      const made = groupBy(madeOf(file), (entry) => keyOf(redaction.entry({ ...entry, answers: [] })))
      for (const [key, twins] of made) {
        const longest = twins.reduce((best, one) => (one.answers.length > best.answers.length ? one : best))
        const [entry, held] = [redaction.entry(longest), calls.get(key)]
        if (
          twins.some((one) => keyOf(one) !== keyOf(longest) && !isDeepStrictEqual(one.answers[0], longest.answers[0]))
        ) {
          this.warnings.add('Some calls differ only in a secret, and had different answers, so none of them was kept.')
          continue
        }
        if (held && this.keepsHeld) continue
        // One that reads no input stands for the call with any, so the two kinds cannot both be held.
        const rivals = old.calls.filter(
          (one) => 'input' in one.asked !== 'input' in entry.asked && withoutInput(one) === withoutInput(entry),
        )
        const replaced = [held ?? [], rivals].flat()
        if (!replaced.length) added++
        if (
          replaced.some(
            ({ answers }) => !isDeepStrictEqual(answers[0], entry.answers[0]) || answers.length > entry.answers.length,
          )
        )
          changed++
        for (const one of rivals) calls.delete(keyOf(one))
        calls.set(key, entry)
      }
      writeBook(draft, file, { server: this.#serverOf(file, old, redaction), calls: [...calls.values()] })
    }
    draft.frozenAt.calls ??= this.#began
    draft.displaces ||= changed > 0
    const again = changed ? `, and ${changed} with another answer than before` : ''
    return [`Calls: ${plural(added, 'new one')}${again}.`, ...[...this.warnings].map((warning) => `  ${warning}`)]
  }

  /** A guessed list of tools never takes the place of a real one, and adds to an earlier guess. */
  #serverOf(file: string, { server: old }: Book, redaction: CallRedaction): Book['server'] {
    const found = this.#servers.get(file)
    if (!found || (old && !old.isGuessed && (found.isGuessed || this.keepsHeld))) return old
    const server = redaction.description(found)
    const tools = new Map(
      [...((server.isGuessed && old?.tools) || []), ...server.tools].map((tool) => [Object(tool).name, tool]),
    )
    return { ...server, tools: [...tools.values()] }
  }
}
