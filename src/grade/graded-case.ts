import type { Case } from '../config/cases.ts'
import type { Change } from '../recording/pins.ts'
import type { SkillSet } from '../recording/skills.ts'
import type { Trial } from '../recording/trial-file.ts'
import type { Item, Rubric } from '../rubric/rubric.ts'

const OUTCOMES = ['pass', 'assisted', 'known', 'fail', 'undecided', 'stale', 'error'] as const

export type Outcome = (typeof OUTCOMES)[number]

/** Whether one item is met after one round of one trial. */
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
  /** It passed on a verdict that an older version of the judge gave. */
  outdated?: true
  /** A person settled it. */
  overridden?: true
  /** How to get a verdict where it is undecided. */
  advice?: string
}

/** One item in one trial: after the first round, and after the last. */
export interface TrialGrades {
  first: Grade
  last: Grade
}

/** An item over all its trials. Where one of them is an error, none is counted. */
export interface Tally {
  met: number
  /** These count as not met. */
  undecided: number
  of: number
  /** Against `minPassRate`. It is undecided where the undecided trials would settle it. */
  result: Grade['result']
  /** A grade with that result. */
  shown: Grade
}

export interface GradedItem {
  item: Item
  outcome: Outcome
  green: boolean
  /** In the order of the case's trials, each with the outcome that it would have alone. */
  trials: (TrialGrades & { outcome: Outcome })[]
  /** Met after the first round and after the last. */
  unaided: Tally
  /** Met after the last round, with or without help. */
  final: Tally
  /** The grade that best explains the outcome. */
  shown: Grade
}

/** Trials, graded on a rubric. Transcripts are large, so a run keeps only what it has read from this. */
export interface GradedCase {
  testCase: Case
  rubric: Rubric
  trials: readonly Trial[]
  items: GradedItem[]
  /** Why the trials are stale. Empty where they are not. */
  changes: readonly Change[]
  /** The skills that the trials were compared with, if they were. */
  skills?: SkillSet
  /** Why there is nothing to grade: no recording, an unreadable one, or a live run that failed. */
  fault?: string
  warnings: Rubric['warnings']
  /** The incident, on the same rubric. It is also the only trial while the case has no recording. */
  incident?: GradedCase
}

/** Whether the items say something about the agent as it is now. */
export function isFresh({ fault, changes }: GradedCase): boolean {
  return !fault && !changes.length
}

/** Whether some trial is not known to have run the pinned skills. */
export function isUnverified({ trials }: GradedCase): boolean {
  return trials.some(({ source }) => !source.skillsVerified)
}

/** As in "6 pass, 1 fail". */
export function countOutcomes(items: readonly { outcome: Outcome }[]): string {
  const counts = OUTCOMES.map((name) => [items.filter(({ outcome }) => outcome === name).length, name] as const)
  return counts.flatMap(([count, name]) => (count ? `${count} ${name}` : [])).join(', ')
}
