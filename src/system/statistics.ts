/** A share, with its 95% Wilson interval. */
export interface Rate {
  count: number
  of: number
  /** Null where there is nothing to count. */
  rate: number | null
  low: number
  high: number
}

const Z = 1.959963984540054

export function wilson(count: number, of: number): Rate {
  if (!of) return { count, of, rate: null, low: 0, high: 1 }
  const centre = (count + Z ** 2 / 2) / (of + Z ** 2)
  const margin = (Z / (of + Z ** 2)) * Math.sqrt((count * (of - count)) / of + Z ** 2 / 4)
  return { count, of, rate: count / of, low: count ? centre - margin : 0, high: count < of ? centre + margin : 1 }
}

/** As in "3/5 (60%, 23–88%)". */
export function describeRate({ count, of, rate, low, high }: Rate, digits = 0): string {
  const percent = (share: number): string => (100 * share).toFixed(digits)
  return rate === null ? '0/0' : `${count}/${of} (${percent(rate)}%, ${percent(low)}–${percent(high)}%)`
}

export function describeP(p: number): string {
  return p < 0.005 ? '< 0.01' : p.toFixed(2)
}

/** How many of an item's trials met it. */
export interface Tally {
  met: number
  of: number
}

/** The chance that `k` trials drawn without replacement all come from `some` of them. */
function allFrom(some: number, of: number, k: number): number {
  if (k > of) throw new RangeError(`${of} trials cannot estimate what happens in ${k}.`)
  if (k > some) return 0
  let chance = 1
  for (let drawn = 0; drawn < k; drawn++) chance *= (some - drawn) / (of - drawn)
  return chance
}

/** The unbiased estimate that at least one of `k` trials passes. `k` is at most `of`. */
export function passAtK(met: number, of: number, k: number): number {
  return 1 - allFrom(of - met, of, k)
}

/** The unbiased estimate that all of `k` trials pass. `k` is at most `of`. */
export function passHatK(met: number, of: number, k: number): number {
  return allFrom(met, of, k)
}

/** The logarithm of "n choose k" for each k, since the numbers themselves overflow from n = 1,030. */
function logChoices(n: number): (k: number) => number {
  const logs = [0]
  for (let k = 1, log = 0; k <= n; k++) {
    log += Math.log((n - k + 1) / k)
    logs.push(log)
  }
  return (k) => logs[k] ?? Number.NEGATIVE_INFINITY
}

/** Rounding must not part outcomes that are equally likely. */
const TIE = 1e-7

/** The share of the outcomes 0 to `last` that are no likelier than the one seen. */
function twoSided(logWeight: (outcome: number) => number, last: number, seen: number): number {
  const logs = Array.from({ length: last + 1 }, (_, outcome) => logWeight(outcome))
  const peak = logs.reduce((most, log) => Math.max(most, log))
  const mass = (some: readonly number[]): number => some.reduce((sum, log) => sum + Math.exp(log - peak), 0)
  return mass(logs.filter((log) => log <= logWeight(seen) + TIE)) / mass(logs)
}

/** The two-sided p of Fisher's exact test that two tallies share a pass rate. */
export function fisherExact(a: Tally, b: Tally): number {
  const [inA, inB, met] = [logChoices(a.of), logChoices(b.of), a.met + b.met]
  return twoSided((count) => inA(count) + inB(met - count), a.of, a.met)
}

/** The two-sided p of the exact sign test. Ties are left out; with nothing else it is 1. */
export function signTest(better: number, worse: number): number {
  return twoSided(logChoices(better + worse), better + worse, better)
}
