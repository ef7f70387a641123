import { reaches } from '../grade/reduce.ts'
import type { Tally } from '../system/statistics.ts'

interface Rule {
  minPassRate: number
  trials: number
}

type Decision = 'clear' | 'block' | 'out-of-budget'

const FEWEST_TRIALS = 2
/** No case is run more often than this, unless its `trials` asks for more. */
export const MOST_TRIALS = 30
/** An item's lead is its passes less those that `minPassRate` asks of its trials. See docs/statistics.md. */
const CLEARING_LEAD = 0.5
const BLOCKING_LEAD = -3
/** What a case that passes 95% of the time costs beyond its first trials, on average, at default settings. */
const USUAL_EXTRA_TRIALS = 0.35

/** The diagnoses that a run may still start. */
export class Budget {
  #left: number

  constructor(diagnoses: number) {
    this.#left = diagnoses
  }

  /** Takes all of `count` or none, since part of a batch cannot settle a case. */
  take(count: number): boolean {
    const isAffordable = count <= this.#left
    if (isAffordable) this.#left -= count
    return isAffordable
  }
}

export function firstTrials({ trials }: Rule): number {
  return Math.max(FEWEST_TRIALS, trials)
}

/** The diagnoses that `cases` will take, where their first trials come to `fewest`. `most` is an upper bound. */
export function estimate(fewest: number, cases: number): { usual: number; most: number } {
  return {
    usual: fewest + Math.round(USUAL_EXTRA_TRIALS * cases),
    most: fewest + (MOST_TRIALS - FEWEST_TRIALS) * cases,
  }
}

/** Where a case stands, with `left` trials to go before the last. */
interface Position {
  tallies: readonly Tally[]
  minPassRate: number
  left: number
}

function isClear({ tallies, minPassRate, left }: Position): boolean {
  return tallies.every(
    ({ met, of }) =>
      reaches(met, of, minPassRate) &&
      (met === of || reaches(met - CLEARING_LEAD, of, minPassRate) || reaches(met, of + left, minPassRate)),
  )
}

function isBlocked({ tallies, minPassRate, left }: Position): boolean {
  return tallies.some(
    ({ met, of }) => met - minPassRate * of <= BLOCKING_LEAD + 1e-9 || !reaches(met + left, of + left, minPassRate),
  )
}

/** The fewest further trials after which `holds`, if they all end alike. It is never more than are left. */
function trialsUntil(holds: (position: Position) => boolean, from: Position, each: 'met' | 'unmet'): number {
  for (let count = 1; count < from.left; count++) {
    const tallies = from.tallies.map(({ met, of }) => ({ met: each === 'met' ? met + count : met, of: of + count }))
    if (holds({ ...from, tallies, left: from.left - count })) return count
  }
  return from.left
}

/**
 * Samples a case until the rule decides it. `sample` runs `count` more trials, and gives each watched item's tally
 * so far, or undefined where more trials are pointless. The first batch is taken from the budget before any await,
 * so cases that start together all get theirs before one of them gets a second.
 */
export async function settle(
  sample: (count: number) => Promise<readonly Tally[] | undefined>,
  rule: Rule,
  budget: Budget,
): Promise<Decision> {
  let count = firstTrials(rule)
  let left = Math.max(MOST_TRIALS, count)
  while (budget.take(count)) {
    const tallies = await sample(count)
    if (!tallies) return 'block'
    left -= count
    const position = { tallies, minPassRate: rule.minPassRate, left }
    if (isBlocked(position)) return 'block'
    if (isClear(position)) return 'clear'
    // No decision can come sooner than this, so the batch wastes nothing.
    count = Math.min(trialsUntil(isClear, position, 'met'), trialsUntil(isBlocked, position, 'unmet'))
  }
  return 'out-of-budget'
}

/** How many more failures it would take for the rule to block on these tallies: 0 where it already does. */
export function trialsToBeSure(tallies: readonly Tally[], minPassRate: number): number {
  const run = tallies.reduce((most, { of }) => Math.max(most, of), 0)
  const position = { tallies, minPassRate, left: Math.max(0, MOST_TRIALS - run) }
  return !tallies.length || isBlocked(position) ? 0 : trialsUntil(isBlocked, position, 'unmet')
}
