import type { CaseOverview, Detail, ItemOverview, Overview, Report } from '../../src/report/html/page-data.ts'
import { callText } from '../shared/call.tsx'
import { ask } from '../shared/server.ts'

export interface Chosen {
  owner: CaseOverview
  item: ItemOverview
}

const block = (id: string): string | undefined => document.getElementById(id)?.textContent ?? undefined
const worst = ({ items }: CaseOverview): number => Math.max(...items.map(severity))

/** The steepest fall comes first, then what is red. */
export function severity({ fall = 0, green, outcome }: ItemOverview): number {
  return fall > 1 ? 10 * fall : Number(!green) + Number(outcome === 'fail') / 10 + fall * 2
}

/** The cases of a page. A case's transcripts are parsed only when it is opened or searched. */
export class Suite {
  readonly overview: Overview
  /** Whether a server takes decisions. */
  readonly isReview: boolean
  /** In the order of the list. It holds through a review, so that nothing moves under the reader. */
  readonly cases: CaseOverview[]
  readonly #json = new Map<string, () => string | undefined>()
  readonly #texts = new Map<string, string>()

  private constructor(overview: Overview, details?: string[]) {
    this.overview = overview
    this.isReview = details !== undefined
    this.cases = overview.cases
      .map((one) => [one, worst(one)] as const)
      .sort(([, a], [, b]) => b - a)
      .map(([one]) => one)
    for (const [at, { id }] of overview.cases.entries()) this.#json.set(id, () => details?.[at] ?? block(`case-${at}`))
  }

  static async open(): Promise<Suite> {
    const inline = block('overview')
    if (inline) return new Suite(JSON.parse(inline))
    const { overview, details } = await ask<Report>('GET', '/api/report')
    return new Suite(overview, details)
  }

  detail({ id }: CaseOverview): Detail {
    return JSON.parse(this.#json.get(id)?.() ?? '')
  }

  /** All that a case's transcripts say, in lower case. */
  textOf(owner: CaseOverview): string {
    const known = this.#texts.get(owner.id)
    if (known !== undefined) return known
    const { timelines, before, rootCause = '' } = this.detail(owner)
    const parts = [...timelines, ...before]
      .flatMap(({ rounds }) => rounds)
      .flatMap(({ message, steps, answer }) => [
        message,
        answer,
        ...steps.map((step) => (step.type === 'call' ? callText(step) : step.text)),
      ])
    const text = [rootCause, ...parts].join('\n').toLowerCase()
    this.#texts.set(owner.id, text)
    return text
  }

  /** Reads a case again from the server, unless `accepts` turns down what it has become. */
  async refresh({ id }: CaseOverview, accepts: (fresh: CaseOverview) => boolean): Promise<void> {
    const { overview, details } = await ask<Report>('GET', caseRoute(id))
    const [fresh] = overview.cases
    if (!fresh || !accepts(fresh)) return
    this.cases[this.cases.findIndex((one) => one.id === id)] = fresh
    this.#json.set(id, () => details[0])
    this.#texts.delete(id)
  }
}

export function caseRoute(id: string, part = ''): string {
  return `/api/cases/${encodeURIComponent(id)}${part}`
}
