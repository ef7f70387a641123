import { setImmediate as nextTurn } from 'node:timers/promises'
import type { TestSpecification } from 'vitest/node'
import { messageOf } from '../system/errors.ts'
import { forTerminal, printable } from '../system/text/escape.ts'
import type { CaseModules } from './case-modules.ts'
import { Grader } from './grader/grader.ts'
import { markAsLoaded } from './internals.ts'
import { isFiltered, selectsAnItem } from './selection.ts'
import type { Suite } from './suite.ts'
import type { CaseTests, Pack, PackedCase } from './worker/protocol.ts'

/** A smaller run keeps a module for each case: packing would save it nothing that could be noticed. */
const PACK_FROM = 10
const PACK_SIZE = 25

export function isWorthPacking(scheduled: readonly TestSpecification[]): boolean {
  return scheduled.length >= PACK_FROM && !scheduled[0]?.project.vitest.config.watch
}

interface Sources {
  suite: Suite
  modules: CaseModules
  resultsOf(id: string): Promise<CaseTests>
}

/** A filter may leave few of a case's tests or none, so a filtered case is graded only when its turn comes. */
function gradeAhead(scheduled: readonly TestSpecification[], { suite, modules }: Sources): Grader | undefined {
  const whole = scheduled.filter((specification) => !isFiltered(specification))
  if (!isWorthPacking(whole)) return undefined
  const { project, checkout } = suite.session
  const ids = whole.flatMap(({ moduleId }) => modules.caseOf(moduleId) ?? [])
  return new Grader(
    { project, skillSets: checkout.skillSets, ids, batchSize: PACK_SIZE },
    {
      onGraded({ id, rubric, kept }): void {
        modules.adopt(id, rubric)
        suite.adopt(id, kept)
      },
      onFault(error): void {
        const warning = `replayer: The grading thread failed, so the main one takes over: ${messageOf(error)}`
        whole[0]?.project.vitest.logger.error(forTerminal(warning))
      },
    },
  )
}

/** Cuts a large replay into packs, and prepares each while the worker runs the one before. */
export class Packs {
  readonly #scheduled: readonly TestSpecification[]
  readonly #places: Map<string, number>
  readonly #sources: Sources
  readonly #grader?: Grader
  #next?: { start: number; cases: Promise<Pack> }
  #isStopped = false

  constructor(scheduled: readonly TestSpecification[], sources: Sources) {
    this.#scheduled = scheduled
    this.#places = new Map(scheduled.map(({ moduleId }, index) => [moduleId, index]))
    this.#sources = sources
    this.#grader = gradeAhead(scheduled, sources)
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
    this.#grader?.stop()
  }

  async #prepare(start: number): Promise<Pack> {
    const cases: Pack = new Map()
    for (const specification of this.#scheduled.slice(start, start + PACK_SIZE)) {
      const id = this.#sources.modules.caseOf(specification.moduleId)
      if (id === undefined) continue
      // The worker waits for the main thread after every case, so grading here must let its messages through.
      if (!(await this.#grader?.delivers(id))) await nextTurn()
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
