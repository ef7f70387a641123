import { setImmediate as nextTurn } from 'node:timers/promises'
import type { TestSpecification } from 'vitest/node'
import { printable } from '../system/text/escape.ts'
import type { CaseModules } from './case-modules.ts'
import type { Grader } from './grader/grader.ts'
import { markAsLoaded } from './internals.ts'
import { isFiltered, selectsAnItem } from './selection.ts'
import type { CaseTests, Pack, PackedCase } from './worker/protocol.ts'

/** A smaller run keeps a module for each case: packing would save it nothing that could be noticed. */
const PACK_FROM = 10
export const PACK_SIZE = 25

export function isWorthPacking(scheduled: readonly TestSpecification[]): boolean {
  return scheduled.length >= PACK_FROM && !scheduled[0]?.project.vitest.config.watch
}

interface Sources {
  modules: CaseModules
  grader?: Grader
  resultsOf(id: string): Promise<CaseTests>
}

/** The cases that run whole. A filter may leave few of a case's tests or none, so such a case is graded only when its turn comes. */
export function wholeCases(scheduled: readonly TestSpecification[], modules: CaseModules): string[] {
  return scheduled.flatMap((specification) =>
    isFiltered(specification) ? [] : (modules.caseOf(specification.moduleId) ?? []),
  )
}

/** Cuts a large replay into packs, and prepares each while the worker runs the one before. */
export class Packs {
  readonly #scheduled: readonly TestSpecification[]
  readonly #places: Map<string, number>
  readonly #sources: Sources
  #next?: { start: number; cases: Promise<Pack> }
  #isStopped = false

  constructor(scheduled: readonly TestSpecification[], sources: Sources) {
    this.#scheduled = scheduled
    this.#places = new Map(scheduled.map(({ moduleId }, index) => [moduleId, index]))
    this.#sources = sources
  }

  async holding(moduleId: string): Promise<Pack> {
    const start = this.#places.get(moduleId)
    if (start === undefined) return new Map()
    const cases = await (this.#next?.start === start ? this.#next.cases : this.#prepare(start))
    this.#next = { start: start + PACK_SIZE, cases: this.#prepare(start + PACK_SIZE) }
    return cases
  }

  stop(): void {
    this.#isStopped = true
  }

  async #prepare(start: number): Promise<Pack> {
    const cases: Pack = new Map()
    for (const specification of this.#scheduled.slice(start, start + PACK_SIZE)) {
      const id = this.#sources.modules.caseOf(specification.moduleId)
      if (id === undefined) continue
      // The worker waits for the main thread after every case, so grading here must let its messages through.
      if (!(await this.#sources.grader?.delivers(id))) await nextTurn()
      if (this.#isStopped) break
      cases.set(specification.moduleId, await this.#pack(id, specification))
    }
    return cases
  }

  async #pack(id: string, specification: TestSpecification): Promise<PackedCase> {
    const rubric = this.#sources.modules.rubricOf(id)
    const results = selectsAnItem(specification, rubric) ? await this.#sources.resultsOf(id) : undefined
    markAsLoaded(specification)
    return { id, tests: rubric.items.map(({ line, title }) => ({ line, title: printable(title) })), results }
  }
}
