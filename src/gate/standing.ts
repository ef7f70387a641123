import { brokenGrade, type Grade, isMetUnaided, type TrialGrade } from '../grade/graded-case.ts'
import { reaches } from '../grade/reduce.ts'
import type { Item } from '../rubric/rubric.ts'

/** How one item does, unaided, in one recording. */
export interface Standing {
  item: Item
  state: 'pass' | 'fail' | 'undecided' | 'stale' | 'error'
  met: number
  of: number
  /** Trials that no judge decided. They count as not met. */
  undecided: number
  /** The agent's words, or the cause of an error. */
  words?: string
}

function unaided(trial: TrialGrade): Grade {
  const { first, last } = trial
  return (
    [first, last].find(({ result }) => result === 'unmet') ??
    (first.result === 'met' ? (last.result === 'met' ? first : last) : first)
  )
}

export function errorStanding(item: Item, cause: string): Standing {
  return { item, state: 'error', met: 0, of: 0, undecided: 0, words: item.problem ?? cause }
}

export function standingOf(item: Item, trials: readonly TrialGrade[], minPassRate: number, stale: boolean): Standing {
  const broken = brokenGrade(trials)
  if (broken || !trials.length) return errorStanding(item, broken?.reason ?? 'There is no recording.')
  const grades = trials.map(unaided)
  const [met, of] = [trials.filter(isMetUnaided).length, trials.length]
  const undecided = grades.filter(({ result }) => result === 'undecided').length
  const state = reaches(met, of, minPassRate)
    ? 'pass'
    : reaches(met + undecided, of, minPassRate)
      ? 'undecided'
      : 'fail'
  const shown = grades.find(({ result }) => result === { pass: 'met', undecided: 'undecided', fail: 'unmet' }[state])
  return {
    item,
    state: stale ? 'stale' : state,
    met,
    of,
    undecided,
    words: shown?.quote ?? shown?.closest ?? shown?.reason,
  }
}
