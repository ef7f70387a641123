import type { Usage } from './transcript.ts'

const FIGURES = ['inputTokens', 'cachedTokens', 'outputTokens', 'cost', 'seconds'] as const

/**
 * The total of these parts. A figure that any of them lacks is absent, since the sum would be too low.
 * Cached tokens are the exception: they are a share of the input, and a part that names none had none.
 */
export function sumUsage(parts: readonly (Usage | undefined)[]): Usage | undefined {
  const total: Usage = {}
  for (const figure of FIGURES) {
    const needed = figure === 'cachedTokens' ? 'inputTokens' : figure
    if (parts.some((part) => part?.[needed] === undefined)) continue
    const sum = parts.reduce((so, part) => so + (part?.[figure] ?? 0), 0)
    // Or $0.10 and $0.20 would exceed $0.30.
    if (sum > 0) total[figure] = Number(sum.toPrecision(12))
  }
  return Object.keys(total).length ? total : undefined
}

export function totalTokens({ inputTokens, outputTokens }: Usage = {}): number | undefined {
  return inputTokens === undefined || outputTokens === undefined ? undefined : inputTokens + outputTokens
}

export function dollars(cost: number): string {
  return `$${cost < 0.01 ? cost.toPrecision(2) : cost.toFixed(2)}`
}

/** As in "12,400 tokens in (9,000 cached), 310 out, $0.08, 41 s". Empty where there is no figure. */
export function describeUsage({ inputTokens, cachedTokens, outputTokens, cost, seconds }: Usage = {}): string {
  const count = (amount: number): string => amount.toLocaleString('en-US')
  return [
    inputTokens && `${count(inputTokens)} tokens in${cachedTokens ? ` (${count(cachedTokens)} cached)` : ''}`,
    outputTokens && `${count(outputTokens)} ${inputTokens ? 'out' : 'tokens out'}`,
    cost && dollars(cost),
    seconds && `${seconds < 10 ? seconds.toPrecision(2) : count(Math.round(seconds))} s`,
  ]
    .filter(Boolean)
    .join(', ')
}

/** A total that fell has started again from nothing. */
function includes(later: Usage | undefined, earlier: Usage | undefined): boolean {
  return (['inputTokens', 'outputTokens', 'cost'] as const).every(
    (figure) => (later?.[figure] ?? Infinity) >= (earlier?.[figure] ?? 0),
  )
}

/** Adds up reports of usage, of which some are running totals that hold earlier ones. */
export class UsageMeter {
  #parts: { usage?: Usage; conversation?: string }[] = []

  get total(): Usage | undefined {
    return sumUsage(this.#parts.map(({ usage }) => usage))
  }

  /** With `conversation`, this is the running total of that conversation. */
  add(usage: Usage | undefined, conversation?: string): void {
    const earlier = conversation && this.#parts.findLast((part) => part.conversation === conversation)
    if (earlier && includes(usage, earlier.usage)) earlier.usage = usage
    else this.#parts.push({ usage, conversation })
  }

  /** For a report that came with all the earlier rounds again. */
  restate(usage: Usage | undefined, conversation?: string): void {
    if (includes(usage, this.total)) this.#parts = []
    this.#parts.push({ usage, conversation })
  }
}
