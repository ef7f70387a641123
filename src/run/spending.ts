import { ReplayerError } from '../system/errors.ts'
import type { Usage } from '../transcript/transcript.ts'

export class NoCostError extends ReplayerError {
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

  constructor(dollars = Number.POSITIVE_INFINITY) {
    this.#most = dollars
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
      const expected = this.#dearest.get(id) ?? Math.max(0, ...this.#dearest.values())
      const fits = expected ? this.#committed + expected <= this.#most + 1e-9 : !this.#running.size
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
      return done
    })
    const ended: Promise<unknown> = Promise.allSettled([paid]).then(() => this.#running.delete(ended))
    this.#running.add(ended)
    return paid
  }
}
