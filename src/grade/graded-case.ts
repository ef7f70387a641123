import type { Change } from '../recording/pins.ts'
import type { Item } from '../rubric/rubric.ts'

export type Outcome = 'pass' | 'assisted' | 'known' | 'fail' | 'undecided' | 'stale' | 'error'

/** Whether one item is met at one point of one transcript. */
export interface Grade {
  result: 'met' | 'unmet' | 'undecided' | 'error'
  wanted?: string
  /** What the agent said, or came closest with. */
  closest?: string
  quote?: string
  /** The judge's reason, or the cause of an error. */
  reason?: string
  /** No judge has looked at it yet. */
  unjudged?: true
  /** A person settled it. */
  overridden?: true
  /** How to get a verdict where it is undecided. */
  advice?: string
}

/** One item in one trial: after the first round, and after the last. */
export interface TrialGrade {
  first: Grade
  last: Grade
}

export interface ItemResult {
  item: Item
  outcome: Outcome
  green: boolean
  /** Empty where nothing could be graded. */
  trials: TrialGrade[]
  /** The grade that best explains the outcome. */
  shown: Grade
}

export interface CaseResult {
  id: string
  items: ItemResult[]
  /** Why the recording is stale. Empty where it is not. */
  changes: Change[]
  /** Why there is nothing to grade: no recording, an unreadable one, or a live run that failed. */
  fault?: string
  /** Whether every trial is known to have run the pinned skills. */
  skillsVerified: boolean
  /** Whether a trial came from a live run, as against an import. */
  ranLive: boolean
  tracksSkills: boolean
  warnings: { line: number; message: string }[]
  /** The command that gets a new recording. */
  advice: string
}

export function isMetUnaided({ first, last }: TrialGrade): boolean {
  return first.result === 'met' && last.result === 'met'
}

export function isMetAtLast({ last }: TrialGrade): boolean {
  return last.result === 'met'
}

/** The first grade that `holds`, in any trial. Within a trial, the last round's comes before the first's. */
export function findGrade(trials: readonly TrialGrade[], holds: (grade: Grade) => unknown): Grade | undefined {
  const trial = trials.find(({ first, last }) => holds(last) || holds(first))
  return trial && (holds(trial.last) ? trial.last : trial.first)
}

/** A trial with an error is never dropped, however the others went. */
export function brokenGrade(trials: readonly TrialGrade[]): Grade | undefined {
  return findGrade(trials, ({ result }) => result === 'error')
}
