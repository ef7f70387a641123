import { type Rate, wilson } from '../system/statistics.ts'
import type { Verdict } from './judge.ts'

/** One labelled item, and what the judge said of it. */
export interface LabelledVerdict {
  row: string
  item: string
  met: boolean
  result: Verdict['result'] | 'error'
  quote?: string
  reason: string
}

type Counts = Record<LabelledVerdict['result'], number>

export interface Calibration {
  /** By label, then by verdict. */
  confusion: { met: Counts; unmet: Counts }
  /** Met items that passed. */
  recall: Rate
  /** Unmet items that passed. */
  falsePass: Rate
  /** Met items that failed. */
  falseFail: Rate
  /** These two compare green with red, so `undecided` and `error` count as not met. Null where a label is missing. */
  balancedAccuracy: number | null
  kappa: number | null
  /** False passes first. */
  disagreements: LabelledVerdict[]
}

function count(judged: readonly LabelledVerdict[]): Counts {
  const counts = { met: 0, unmet: 0, undecided: 0, error: 0 }
  for (const { result } of judged) counts[result]++
  return counts
}

function harm({ met, result }: LabelledVerdict): number {
  if (!met) return result === 'met' ? 3 : 0
  return { met: 0, unmet: 2, undecided: 1, error: 0 }[result]
}

export function calibrate(judged: readonly LabelledVerdict[]): Calibration {
  const [positives, negatives] = [judged.filter(({ met }) => met), judged.filter(({ met }) => !met)]
  const confusion = { met: count(positives), unmet: count(negatives) }
  const recall = wilson(confusion.met.met, positives.length)
  const falsePass = wilson(confusion.unmet.met, negatives.length)
  const total = judged.length
  const passed = recall.count + falsePass.count
  const agreement = (recall.count + negatives.length - falsePass.count) / total
  const chance = (passed * positives.length + (total - passed) * negatives.length) / total ** 2
  return {
    confusion,
    recall,
    falsePass,
    falseFail: wilson(confusion.met.unmet, positives.length),
    balancedAccuracy: recall.rate === null || falsePass.rate === null ? null : (recall.rate + 1 - falsePass.rate) / 2,
    kappa: chance < 1 ? (agreement - chance) / (1 - chance) : null,
    disagreements: judged.filter(harm).sort((a, b) => harm(b) - harm(a)),
  }
}
