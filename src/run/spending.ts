import { ReplayerError } from '../system/errors.ts'
import type { Usage } from '../transcript/transcript.ts'
import { dollars } from '../transcript/usage.ts'

class NoCostError extends ReplayerError {
  constructor(id: string) {
    super(
      `--max-cost cannot bound this run, because the target of ${id} reports no cost. Leave it out, and limit the number of diagnoses instead.`,
    )
  }
}

/** Keeps a run's diagnoses within `--max-cost`. A cost is known only afterwards, so each is taken to be as dear as the dearest before it. */
export class Spending {
  /** Set once a diagnosis has come back with no cost. No other then starts. */
  fault?: NoCostError
  /** Whether a diagnosis was left out for want of money. */
  hasRunOut = false
  readonly #most: number
  readonly #dearest = new Map<string, number>()
  readonly #running = new Set<Promise<unknown>>()
  /** What finished diagnoses cost, and running ones are expected to. */
  #committed = 0
  /** Until one has ended, nothing shows what the change has done to the price. */
  #hasPaid = false

  constructor(most = Number.POSITIVE_INFINITY) {
    this.#most = most
  }

  /** A warning, where a diagnosis was so much dearer than expected that the bound was passed. */
  get excess(): string | undefined {
    if (this.#committed <= this.#most + 1e-9) return undefined
    return `warning: this run cost ${dollars(this.#committed)}, over --max-cost, because a diagnosis was dearer than any before it.`
  }

  /** Learns what a case's diagnoses cost, from earlier ones. */
  expect(id: string, usages: readonly (Usage | undefined)[]): void {
    for (const usage of usages) if (usage?.cost) this.#dearest.set(id, Math.max(usage.cost, this.#dearest.get(id) ?? 0))
  }

  /** Runs one diagnosis of a case, or gives undefined where too little is left. */
  async on<T extends { transcript: { usage?: Usage } }>(id: string, work: () => Promise<T>): Promise<T | undefined> {
    if (this.#most === Number.POSITIVE_INFINITY) return work()
    for (;;) {
      if (this.fault) throw this.fault
      const known = this.#dearest.get(id)
      const expected = known ?? Math.max(0, ...this.#dearest.values())
      // One whose price is a guess runs alone, so that no more than one can go over.
      const mayStart = !this.#running.size || (known !== undefined && this.#hasPaid)
      const fits = mayStart && this.#committed + expected <= this.#most + 1e-9
      if (fits) return this.#run(id, expected, work)
      if (!this.#running.size) break
      await Promise.race(this.#running)
    }
    this.hasRunOut = true
    return undefined
  }

  /** One that fails is charged what was expected of it. */
  #run<T extends { transcript: { usage?: Usage } }>(id: string, expected: number, work: () => Promise<T>): Promise<T> {
    this.#committed += expected
    const paid = work().then((done) => {
      const { usage } = done.transcript
      if (!usage?.cost) this.fault ??= new NoCostError(id)
      this.#committed += (usage?.cost ?? expected) - expected
      this.expect(id, [usage])
      this.#hasPaid = true
      return done
    })
    const ended: Promise<unknown> = Promise.allSettled([paid]).then(() => this.#running.delete(ended))
    this.#running.add(ended)
    return paid
  }
}
