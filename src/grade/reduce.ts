import type { Settings } from '../config/settings.ts'
import type { Item } from '../rubric/rubric.ts'
import type { Grade, GradedItem, Outcome, Tally, TrialGrades } from './graded-case.ts'

export function reaches(met: number, trials: number, minPassRate: number): boolean {
  return trials > 0 && met / trials >= minPassRate - 1e-9
}

function brokenGrade({ first, last }: TrialGrades): Grade | undefined {
  return last.result === 'error' ? last : first.result === 'error' ? first : undefined
}

function unaidedGrade({ first, last }: TrialGrades): Grade {
  if (first.result === 'met') return last.result === 'met' ? first : last
  return first.result !== 'unmet' && last.result === 'unmet' ? last : first
}

/** A first round that no judge has seen is not known to be unmet, so it cannot make an item `assisted`. */
function finalGrade({ first, last }: TrialGrades): Grade {
  return last.result === 'met' && first.unjudged ? first : last
}

function tally(grades: readonly Grade[], minPassRate: number): Tally {
  const those = (wanted: Grade['result']): Grade[] => grades.filter(({ result }) => result === wanted)
  const [met, undecided, of] = [those('met').length, those('undecided').length, grades.length]
  const couldBeMet = reaches(met + undecided, of, minPassRate)
  const result = reaches(met, of, minPassRate) ? 'met' : couldBeMet ? 'undecided' : 'unmet'
  return { met, undecided, of, result, shown: those(result)[0] ?? { result } }
}

function outcomeOf(unaided: Grade['result'], final: Grade['result']): Outcome {
  if (unaided === 'met') return 'pass'
  return ({ met: 'assisted', unmet: 'fail', undecided: 'undecided', error: 'error' } as const)[final]
}

function withOutcome(trial: TrialGrades): GradedItem['trials'][number] {
  const outcome = brokenGrade(trial) ? 'error' : outcomeOf(unaidedGrade(trial).result, finalGrade(trial).result)
  return { ...trial, outcome }
}

function brokenItem(item: Item, shown: Grade, trials: GradedItem['trials']): GradedItem {
  const none: Tally = { met: 0, undecided: 0, of: 0, result: 'error', shown }
  return { item, outcome: 'error', green: false, trials, unaided: none, final: none, shown }
}

/** An item that has no trial, and why. A fault of the item itself comes first. */
export function ungradedItem(item: Item, cause: string): GradedItem {
  return brokenItem(item, { result: 'error', reason: item.problem ?? cause }, [])
}

/** The only reducer of trials. `error` outranks `stale`, which outranks the rest, and no trial is ever dropped. */
export function reduceItem(
  item: Item,
  grades: readonly TrialGrades[],
  { minPassRate, assisted }: Pick<Settings, 'minPassRate' | 'assisted'>,
  isStale: boolean,
): GradedItem {
  if (!grades.length) return ungradedItem(item, 'There is no recording.')
  const trials = grades.map(withOutcome)
  const broken = grades.map(brokenGrade).find(Boolean)
  if (broken) return brokenItem(item, broken, trials)
  const unaided = tally(grades.map(unaidedGrade), minPassRate)
  const final = tally(grades.map(finalGrade), minPassRate)
  const earned = outcomeOf(unaided.result, final.result)
  const outcome = isStale ? 'stale' : earned === 'fail' && item.known ? 'known' : earned
  const green = outcome === 'pass' || outcome === 'known' || (outcome === 'assisted' && assisted === 'pass')
  const earning = final.result === 'met' ? trials.find((trial) => trial.outcome === earned) : undefined
  const shown = earning?.last ?? final.shown
  return { item, outcome, green, trials, unaided, final, shown }
}
