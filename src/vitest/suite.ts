import type { Rubric } from '../rubric/rubric.ts'
import { runCase } from '../run/run-case.ts'
import type { Session } from '../run/session.ts'
import type { IssueIds } from '../triage/postmortem/parts.ts'
import { type Postmortem, type WriteUp, writeUpOf } from '../triage/postmortem/postmortem.ts'
import { registerFindings } from '../triage/postmortem/write.ts'
import { type ReplayerMeta, testResults } from './test-results.ts'
import type { TestResult } from './worker/protocol.ts'

/** What a run keeps of a graded case, whose transcripts it lets go. */
export interface Kept extends WriteUp {
  tests: TestResult<ReplayerMeta>[]
}

export async function runAndKeep(session: Session, id: string, rubric: Rubric): Promise<Kept> {
  const graded = await runCase(session, id, { rubric })
  const isLive = session.mode === 'live'
  return { tests: testResults(graded, isLive), ...(!isLive && writeUpOf(graded)) }
}

/** The cases of one run, each diagnosed and graded once. */
export class Suite {
  readonly session: Session
  readonly #rubricOf: (id: string) => Rubric
  readonly #cases = new Map<string, Promise<Kept>>()
  #issueIds?: Promise<IssueIds>

  constructor(session: Session, rubricOf: (id: string) => Rubric) {
    this.session = session
    this.#rubricOf = rubricOf
  }

  run(id: string): Promise<Kept> {
    const kept = this.#cases.get(id) ?? runAndKeep(this.session, id, this.#rubricOf(id))
    this.#cases.set(id, kept)
    return kept
  }

  /** Takes a case that was graded on another thread. */
  adopt(id: string, kept: Kept): void {
    this.#cases.set(id, Promise.resolve(kept))
  }

  /** Both reporters need the issues, and they are entered once. */
  register(postmortems: readonly Postmortem[]): Promise<IssueIds> {
    this.#issueIds ??= registerFindings(this.session.project.root, postmortems)
    return this.#issueIds
  }
}
