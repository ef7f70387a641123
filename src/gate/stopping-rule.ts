// When the trials of an item are enough to say whether the change made it worse. docs/statistics.md explains it.
import { reaches } from '../grade/reduce.ts'

/** Whether an item was met in each trial, in the order in which they ran. */
export interface Series {
  change: readonly boolean[]
  /** Absent where no control can be run, or none may speak for this item. */
  control?: readonly boolean[]
  /** In the base's recording. Absent for an item that is new or reworded. */
  recorded?: readonly boolean[]
  minPassRate: number
}

export interface Rule {
  /** The `trials` setting. */
  trials: number
  isStrict: boolean
  /** How many cases the base has. Each is a chance of a false block. */
  cases: number
  /** How many of the change's first trials `record` has since replaced. */
  replaced?: number
}

/** `good`: it reaches `minPassRate`. `alike`: it does not, and is no worse than on the base. */
export type Standing = 'good' | 'alike' | 'worse' | 'open'
export type Side = 'change' | 'control'

/** A lead is an item's passes less those that `minPassRate` asks of its trials. bench/gate-simulation.mjs measures these. */
const USUAL = { first: 2, lead: 0.9, leadAlone: 0.5, most: 40, mostAlone: 30, alikeOdds: 0.2, oddsPerCase: 15 }
const STRICT = { first: 5, lead: 2, leadAlone: 1.5, most: 60, mostAlone: 30, alikeOdds: 0.05, oddsPerCase: 30 }
const BLOCKING_LEAD = -3
const FEWEST_CASES = 20
/** Fewer pairs with the base's recording cannot excuse a failure. */
const FEWEST_RECORDED = 5
/** The two harms that are looked for, as pass rates after and before: a collapse, and the decline of a steady item. */
const HARMS = [
  [0.1, 0.7],
  [0.5, 0.95],
].map(([after = 0, before = 0]) => {
  // What a pass and a failure on each side add to the logarithm of the odds, against the rate halfway between.
  const same = (after + before) / 2
  const weights = (rate: number): [number, number] => [Math.log(rate / same), Math.log((1 - rate) / (1 - same))]
  return { change: weights(after), base: weights(before) }
})

const limitsOf = ({ isStrict }: Pick<Rule, 'isStrict'>): typeof USUAL => (isStrict ? STRICT : USUAL)

export function passesIn(trials: readonly boolean[]): number {
  return trials.reduce((sum, met) => sum + Number(met), 0)
}

export function areSame(one: readonly boolean[], other: readonly boolean[]): boolean {
  return one.length === other.length && one.every((met, index) => met === other[index])
}

function firstTrials(rule: Pick<Rule, 'trials' | 'isStrict'>): number {
  return Math.max(limitsOf(rule).first, rule.trials)
}

/** The most diagnoses that one case can take. */
export function mostDiagnoses(rule: Pick<Rule, 'trials' | 'isStrict'>, hasControl: boolean): number {
  const { most, mostAlone } = limitsOf(rule)
  return hasControl ? 2 * Math.max(most, rule.trials) : Math.max(mostAlone, rule.trials)
}

/**
 * How much better a harm explains so many pairs than one pass rate on both sides does. It is an e-value: where the
 * rates are equal, whatever they are, it ever reaches N with a chance of at most 1 in N. So it may be read after every pair.
 */
function oddsOfHarm(pairs: number, onChange: number, onBase: number): number {
  const log = ([pass, fail]: [number, number], met: number): number => met * pass + (pairs - met) * fail
  const odds = HARMS.reduce((sum, { change, base }) => sum + Math.exp(log(change, onChange) + log(base, onBase)), 0)
  return odds / HARMS.length
}

/** The odds on the trials that both sides have. */
export function pairedOdds(change: readonly boolean[], base: readonly boolean[]): number {
  const pairs = Math.min(change.length, base.length)
  return oddsOfHarm(pairs, passesIn(change.slice(0, pairs)), passesIn(base.slice(0, pairs)))
}

/** Items that fail in the same trials are one chance of a false block, and one that never fails is none. */
export function blockingOdds(all: readonly Series[], rule: Rule): number {
  const failing = all.filter(({ change, recorded }) => recorded && change.includes(false))
  const patterns = failing.filter(
    ({ change }, index) => failing.findIndex((other) => areSame(change, other.change)) === index,
  )
  return limitsOf(rule).oddsPerCase * Math.max(FEWEST_CASES, rule.cases * patterns.length)
}

function isGood({ change, minPassRate }: Series, lead: number, left: number): boolean {
  const [met, of] = [passesIn(change), change.length]
  return (
    reaches(met, of, minPassRate) &&
    (met === of || reaches(met - lead, of, minPassRate) || reaches(met, of + left, minPassRate))
  )
}

function againstControl(series: Series, control: readonly boolean[], rule: Rule, bar: number): Standing {
  const { change, recorded = [], minPassRate } = series
  const { lead, most, alikeOdds } = limitsOf(rule)
  if (pairedOdds(change, control) >= bar) return 'worse'
  if (isGood(series, lead, Math.max(0, most - change.length))) return 'good'
  const paired = control.slice(0, change.length)
  if (!paired.length) return 'open'
  const owed = change.length - paired.length
  const isAlike =
    (recorded.length > 0 && !recorded.includes(true) && !paired.includes(true)) ||
    oddsOfHarm(change.length, passesIn(change), passesIn(paired) + owed) <= alikeOdds ||
    (!owed && change.length >= most)
  if (!isAlike) return 'open'
  return reaches(passesIn(change), change.length, minPassRate) ? 'good' : 'alike'
}

/** Whether the first `of` trials are so far below `minPassRate` that no more are needed. */
function isFarBelow({ change, minPassRate }: Series, of: number, rule: Rule): boolean {
  const [met, left] = [passesIn(change.slice(0, of)), Math.max(0, limitsOf(rule).mostAlone - of)]
  return met - minPassRate * of <= BLOCKING_LEAD + 1e-9 || !reaches(met + left, of + left, minPassRate)
}

function againstRecording(series: Series, rule: Rule, bar: number): Standing {
  const { change, recorded, minPassRate } = series
  const { leadAlone, mostAlone, alikeOdds } = limitsOf(rule)
  const passed = !recorded?.length || reaches(passesIn(recorded), recorded.length, minPassRate)
  // What had blocked stays so, however lucky the runs that replaced it.
  for (let of = firstTrials(rule); passed && of <= (rule.replaced ?? 0); of++)
    if (isFarBelow(series, of, rule) && !(recorded && of < recorded.length)) return 'worse'
  if (isGood(series, leadAlone, Math.max(0, mostAlone - change.length))) return 'good'
  const isBelow = !reaches(passesIn(change), change.length, minPassRate)
  if (recorded) {
    const pairs = Math.min(change.length, recorded.length)
    const owed = change.length - pairs
    if (isBelow && pairedOdds(change, recorded) >= bar) return 'worse'
    const hopeful = oddsOfHarm(change.length, passesIn(change), passesIn(recorded.slice(0, pairs)) + owed)
    if (pairs >= FEWEST_RECORDED && hopeful <= alikeOdds) return isBelow ? 'alike' : 'good'
    if (pairs < Math.min(recorded.length, mostAlone) && recorded.includes(true)) return 'open'
  }
  if (!passed) return isBelow ? 'alike' : 'good'
  return isFarBelow(series, change.length, rule) ? 'worse' : 'open'
}

/** Where each of a case's series stands. */
export function standings(all: readonly Series[], rule: Rule): Standing[] {
  const bar = blockingOdds(all, rule)
  return all.map((series) => {
    const { change, control, recorded, minPassRate } = series
    const allowsNoFailure = minPassRate === 1 && !recorded?.includes(false)
    if (allowsNoFailure) return change.includes(false) ? 'worse' : 'good'
    return control ? againstControl(series, control, rule, bar) : againstRecording(series, rule, bar)
  })
}

/** The side whose trial comes next, or none where the case is settled. */
function nextSide(all: readonly Series[], rule: Rule): Side | undefined {
  const now = standings(all, rule)
  const open = all.filter((_, index) => now[index] === 'open')
  if (!open.length || now.includes('worse')) return undefined
  return open.some(({ change, control }) => control && control.length < change.length) ? 'control' : 'change'
}

/** The trials until the case is settled, if all of them go for the change, or all against it. */
function trialsUntilSettled(from: readonly Series[], rule: Rule, goesWell: boolean, most: number): Side[] {
  const sides: Side[] = []
  let all = from
  for (let side = nextSide(all, rule); side && sides.length < most; side = nextSide(all, rule)) {
    sides.push(side)
    all = all.map((series) =>
      side === 'change'
        ? { ...series, change: [...series.change, goesWell] }
        : { ...series, control: series.control && [...series.control, !goesWell] },
    )
  }
  return sides
}

/**
 * The trials to run next, of which the change has had `run`. None where the case is settled.
 * No decision could come before the last of them, so running them all at once wastes nothing.
 */
export function nextBatch(all: readonly Series[], run: number, rule: Rule): Side[] {
  if (run < firstTrials(rule)) return Array(firstTrials(rule) - run).fill('change')
  const toClear = trialsUntilSettled(all, rule, true, mostDiagnoses(rule, true))
  const toBlock = trialsUntilSettled(all, rule, false, toClear.length)
  const parting = toBlock.findIndex((side, index) => side !== toClear[index])
  return parting < 0 ? toBlock : toBlock.slice(0, parting)
}

/** How many more failures of the change it would take to block, with no control. 0 where the case is settled. */
export function trialsToBeSure(all: readonly Series[], rule: Rule): number {
  const alone = all.map((series) => ({ ...series, control: undefined }))
  return trialsUntilSettled(alone, rule, false, mostDiagnoses(rule, false)).length
}
