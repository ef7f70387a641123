import { faultedResult } from '../grade/grade-case.ts'
import type { CaseResult } from '../grade/graded-case.ts'
import type { Rubric } from '../rubric/rubric.ts'
import { type RunOptions, runCase } from '../run/run-case.ts'
import type { Session } from '../run/session.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { readTemplate } from './postmortem/template.ts'
import { writePostmortem } from './postmortem/write.ts'
import { type Review, reviewOf } from './review.ts'

/** All that is kept of a case once it is graded. It holds no transcript. */
export interface CaseReport {
  result: CaseResult
  /** Absent where nothing may be written: in `live` mode, and where the recording is stale or unreadable. */
  review?: Review
}

export async function reportOn(session: Session, id: string, options: RunOptions): Promise<CaseReport> {
  const run = await runCase(session, id, options)
  const { result } = run
  if (result.fault || result.changes.length || session.mode === 'live') return { result }
  try {
    return { result, review: reviewOf(session, run) }
  } catch (error) {
    return { result: faultedResult(run.testCase, run.rubric, messageOf(error)) }
  }
}

/** The cases of one run, each diagnosed and graded once. */
export class Suite {
  readonly session: Session
  readonly #rubricOf?: (id: string) => Rubric
  readonly #reports = new Map<string, Promise<CaseReport>>()
  #issueIds?: Promise<Map<string, string>>

  constructor(session: Session, rubricOf?: (id: string) => Rubric) {
    this.session = session
    this.#rubricOf = rubricOf
  }

  report(id: string, options?: RunOptions): Promise<CaseReport> {
    const report = this.#reports.get(id) ?? reportOn(this.session, id, { ...options, rubric: this.#rubricOf?.(id) })
    this.#reports.set(id, report)
    return report
  }

  /** Takes the report of a case that was graded on another thread. */
  adopt(id: string, report: CaseReport): void {
    this.#reports.set(id, Promise.resolve(report))
  }

  /** Enters the findings in the registry, once, and gives the issue of each fingerprint. */
  register(reviews: readonly Review[]): Promise<Map<string, string>> {
    const sightings = reviews.flatMap((review) => review.sightings)
    this.#issueIds ??= sightings.length
      ? import('./registry/register.ts').then(({ register }) => register(this.session.project.root, sightings))
      : Promise.resolve(new Map())
    return this.#issueIds
  }

  async writePostmortems(reviews: readonly Review[]): Promise<void> {
    const { root } = this.session.project
    const ids = await this.register(reviews)
    const template = reviews.length ? readTemplate(root) : []
    const faults = reviews.flatMap((review) => {
      try {
        writePostmortem(root, template, review, ids)
        return []
      } catch (error) {
        return messageOf(error)
      }
    })
    if (faults.length) throw new ReplayerError(faults.slice(0, 5).join('\n'))
  }
}
