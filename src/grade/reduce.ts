import type { Settings } from '../config/settings.ts'
import type { Item } from '../rubric/rubric.ts'
import {
  brokenGrade,
  type Grade,
  type ItemResult,
  isMetAtLast,
  isMetUnaided,
  type Outcome,
  type TrialGrade,
} from './graded-case.ts'

export type GradingSettings = Pick<Settings, 'minPassRate' | 'assisted'>

export function reaches(met: number, trials: number, minPassRate: number): boolean {
  return trials > 0 && met / trials >= minPassRate - 1e-9
}

/** A first round that no judge has seen is not known to be unmet, so it cannot make an item `assisted`. */
function isMetWithHelp(trial: TrialGrade): boolean {
  return isMetAtLast(trial) && !trial.first.unjudged
}

function decide(item: Item, trials: readonly TrialGrade[], minPassRate: number): [Outcome, Grade | undefined] {
  const enough = (holds: (trial: TrialGrade) => boolean): boolean =>
    reaches(trials.filter(holds).length, trials.length, minPassRate)
  const lastOf = (holds: (trial: TrialGrade) => boolean): Grade | undefined => trials.find(holds)?.last
  if (enough(isMetUnaided)) return ['pass', lastOf(isMetUnaided)]
  if (enough(isMetWithHelp)) return ['assisted', lastOf((trial) => isMetWithHelp(trial) && !isMetUnaided(trial))]
  if (enough(({ last }) => last.result !== 'unmet')) {
    const unjudged = trials.find(({ first }) => first.unjudged)?.first
    return ['undecided', lastOf(({ last }) => last.result === 'undecided') ?? unjudged]
  }
  return [item.known ? 'known' : 'fail', lastOf(({ last }) => last.result === 'unmet')]
}

export function errorResult(item: Item, reason: string): ItemResult {
  return {
    item,
    outcome: 'error',
    green: false,
    trials: [],
    shown: { result: 'error', reason: item.problem ?? reason },
  }
}

/** Reduces an item's trials to its outcome. `error` outranks `stale`, which outranks the rest. */
export function itemResult(item: Item, trials: TrialGrade[], settings: GradingSettings, stale: boolean): ItemResult {
  const broken = brokenGrade(trials)
  if (broken) return { item, outcome: 'error', green: false, trials, shown: broken }
  const [graded, shown] = decide(item, trials, settings.minPassRate)
  if (!shown) return errorResult(item, 'There is no trial to grade.')
  const outcome = stale ? 'stale' : graded
  const green = outcome === 'pass' || outcome === 'known' || (outcome === 'assisted' && settings.assisted === 'pass')
  return { item, outcome, green, trials, shown }
}
