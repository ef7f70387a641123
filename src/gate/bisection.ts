// Noisy bisection: which of a diff's hunks makes trials fail, where any one trial may mislead.

/** What would explain the trials. A hunk may do harm by itself, only `with` some other, or `beside` another that does too. */
type Cause = { kind: 'alone' | 'with' | 'beside'; hunk: number } | { kind: 'none' }

interface Hypothesis {
  cause: Cause
  /** The pass rates without the harm and with it. */
  good: number
  bad: number
  weight: number
}

export type Conclusion =
  | { outcome: 'culprit'; hunk: number; probability: number }
  /** `several`: more than one hunk is involved. `none`: the hunks make no difference. */
  | { outcome: 'several' | 'none'; probability: number }
  /** With the likeliest hunk so far. */
  | { outcome: 'undecided'; hunk: number; probability: number }

/** To accuse a hunk takes more than to give up: in a noisy case that nothing harmed, some hunk always looks guilty for a while. */
const SURE = { ofCulprit: 0.995, ofNone: 0.95 }
const PRIOR = { alone: 0.64, with: 0.1, beside: 0.1, none: 0.16 }
/** Falls, and how usual each is taken to be. Most that the gate blocks are steep. */
const FALLS = [
  [0.97, 0.03, 0.25],
  [0.95, 0.2, 0.35],
  [0.95, 0.5, 0.15],
  [0.75, 0.1, 0.15],
  [0.75, 0.35, 0.05],
  [0.5, 0.05, 0.05],
] as const
const STEADY_RATES = [0.02, 0.2, 0.5, 0.8, 0.98]

function entropy(chance: number): number {
  return chance <= 0 || chance >= 1 ? 0 : -chance * Math.log(chance) - (1 - chance) * Math.log(1 - chance)
}

/** A belief about which hunk is harmful, and the trial that would tell most. */
export class Bisection {
  readonly #count: number
  readonly #all: Hypothesis[]

  constructor(hunks: number) {
    this.#count = hunks
    const kinds = hunks > 1 ? (['alone', 'with', 'beside'] as const) : (['alone'] as const)
    const causes = kinds.flatMap((kind) => Array.from({ length: hunks }, (_, hunk) => ({ kind, hunk })))
    this.#all = [
      ...causes.flatMap((cause) =>
        FALLS.map(([good, bad, share]) => ({ cause, good, bad, weight: (PRIOR[cause.kind] * share) / hunks })),
      ),
      ...STEADY_RATES.map((rate) => ({
        cause: { kind: 'none' as const },
        good: rate,
        bad: rate,
        weight: PRIOR.none / STEADY_RATES.length,
      })),
    ]
    this.#normalise()
  }

  /** The chance of a pass with these hunks applied. The second hunk of `with` and `beside` may be any other. */
  #passChance({ cause, good, bad }: Hypothesis, applied: ReadonlySet<number>): number {
    if (cause.kind === 'none') return good
    const has = Number(applied.has(cause.hunk))
    const other = (applied.size - has) / Math.max(1, this.#count - 1)
    const harm = { alone: has, with: has * other, beside: Math.max(has, other) }[cause.kind]
    return good + harm * (bad - good)
  }

  #normalise(): void {
    const total = this.#all.reduce((sum, { weight }) => sum + weight, 0)
    for (const one of this.#all) one.weight /= total
  }

  observe(applied: ReadonlySet<number>, passed: boolean): void {
    for (const one of this.#all) {
      const chance = this.#passChance(one, applied)
      one.weight *= passed ? chance : 1 - chance
    }
    this.#normalise()
  }

  /** Each hypothesis belongs to one answer: a hunk's number, then `several`, then `none`. */
  #answerOf({ cause }: Hypothesis): number {
    return cause.kind === 'alone' ? cause.hunk : this.#count + Number(cause.kind === 'none')
  }

  #byAnswer(measure: (one: Hypothesis) => number): number[] {
    const sums: number[] = Array(this.#count + 2).fill(0)
    for (const one of this.#all) sums[this.#answerOf(one)] = (sums[this.#answerOf(one)] ?? 0) + measure(one)
    return sums
  }

  /** The hunks to apply in the next trial: of a few likely sets, the one whose result is expected to tell most. */
  next(): Set<number> {
    const suspicion: number[] = Array(this.#count).fill(0)
    for (const { cause, weight } of this.#all)
      if (cause.kind !== 'none') suspicion[cause.hunk] = (suspicion[cause.hunk] ?? 0) + weight
    const ranked = [...suspicion.keys()].sort((a, b) => (suspicion[b] ?? 0) - (suspicion[a] ?? 0))
    const sizes = new Set([0, 1, 2, 3])
    for (let size = this.#count / 2; size > 1; size /= 1.5) sizes.add(Math.round(size))
    const sets = [...sizes].flatMap((size) => [new Set(ranked.slice(0, size)), new Set(ranked.slice(size))])
    const beliefs = this.#byAnswer(({ weight }) => weight)
    const worth = (applied: ReadonlySet<number>): number => {
      const passes = this.#byAnswer((one) => one.weight * this.#passChance(one, applied))
      const known = passes.reduce((sum, pass, at) => sum + (beliefs[at] ?? 0) * entropy(pass / (beliefs[at] || 1)), 0)
      return entropy(passes.reduce((sum, pass) => sum + pass)) - known
    }
    return sets.map((set) => ({ set, worth: worth(set) })).reduce((best, one) => (one.worth > best.worth ? one : best))
      .set
  }

  get conclusion(): Conclusion {
    const beliefs = this.#byAnswer(({ weight }) => weight)
    const [several = 0, none = 0] = beliefs.splice(this.#count)
    const probability = beliefs.reduce((most, one) => Math.max(most, one))
    if (several + none >= SURE.ofNone)
      return { outcome: several > none ? 'several' : 'none', probability: several + none }
    return {
      outcome: probability >= SURE.ofCulprit ? 'culprit' : 'undecided',
      hunk: beliefs.indexOf(probability),
      probability,
    }
  }
}
