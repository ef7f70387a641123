import type { CaseResult } from '../replay/result.ts'
import { type RunOptions, runCase } from '../replay/run-case.ts'
import type { Session } from '../replay/session.ts'
import type { Rubric } from '../rubric/rubric.ts'
import { byText } from '../text/order.ts'
import { failedCalls } from './failed-calls.ts'
import type { Finding } from './finding.ts'
import { writePostmortem } from './postmortem.ts'
import { register } from './registry.ts'

/** All that is kept of a case once it is graded. It holds no transcript. */
export interface CaseReport {
  result: CaseResult
  /** Absent where the recording is stale or unreadable, and so nothing may be written from it. */
  review?: { findings: Finding[] }
}

/** The cases of one run, each diagnosed and graded once. */
export class Suite {
  readonly session: Session
  readonly #rubricOf?: (id: string) => Rubric
  readonly #reports = new Map<string, Promise<CaseReport>>()

  constructor(session: Session, rubricOf?: (id: string) => Rubric) {
    this.session = session
    this.#rubricOf = rubricOf
  }

  report(id: string, options?: RunOptions): Promise<CaseReport> {
    const report = this.#reports.get(id) ?? this.#grade(id, options)
    this.#reports.set(id, report)
    return report
  }

  register(reports: readonly CaseReport[]): Promise<void> {
    const found = reports.map(({ result, review }) => ({ id: result.id, findings: review?.findings ?? [] }))
    return register(
      this.session.project.root,
      found.sort((a, b) => byText(a.id, b.id)),
    )
  }

  async writePostmortems(reports: readonly CaseReport[]): Promise<void> {
    for (const { result, review } of reports) writePostmortem(this.session.project.root, result, review?.findings ?? [])
  }

  async #grade(id: string, options?: RunOptions): Promise<CaseReport> {
    const { result, trials } = await runCase(this.session, id, { ...options, rubric: this.#rubricOf?.(id) })
    if (result.fault || result.changes.length) return { result }
    return { result, review: { findings: trials.flatMap(({ transcript }) => failedCalls(transcript)) } }
  }
}
