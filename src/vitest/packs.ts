import { setImmediate as nextTurn } from 'node:timers/promises'
import type { TestSpecification } from 'vitest/node'
import type { Pack, PackedCase } from './worker/protocol.ts'

/** A smaller run keeps a module for each case: packing would save it nothing that could be noticed. */
const PACK_FROM = 10
const PACK_SIZE = 50

/** Cuts a large run into packs, and prepares each while the worker runs the one before. */
export class Packs {
  readonly #scheduled: readonly TestSpecification[]
  readonly #places: Map<string, number>
  readonly #pack: (specification: TestSpecification) => Promise<PackedCase | undefined>
  #next?: { start: number; cases: Promise<Pack> }

  constructor(
    scheduled: readonly TestSpecification[],
    pack: (specification: TestSpecification) => Promise<PackedCase | undefined>,
  ) {
    const isPacked = scheduled.length >= PACK_FROM && !scheduled[0]?.project.vitest.config.watch
    this.#scheduled = isPacked ? scheduled : []
    this.#places = new Map(this.#scheduled.map(({ moduleId }, index) => [moduleId, index]))
    this.#pack = pack
  }

  async holding(moduleId: string): Promise<Pack> {
    const start = this.#places.get(moduleId)
    if (start === undefined) return new Map()
    const cases = await (this.#next?.start === start ? this.#next.cases : this.#prepare(start))
    this.#next = { start: start + PACK_SIZE, cases: this.#prepare(start + PACK_SIZE) }
    return cases
  }

  async #prepare(start: number): Promise<Pack> {
    const cases: Pack = new Map()
    for (const specification of this.#scheduled.slice(start, start + PACK_SIZE)) {
      // The worker waits for the main process after every case, so grading must let its messages through.
      await nextTurn()
      cases.set(specification.moduleId, await this.#pack(specification))
    }
    return cases
  }
}
