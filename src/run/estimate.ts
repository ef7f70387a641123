import type { Case } from '../config/cases.ts'
import { readRecording } from '../recording/recording.ts'
import { orNone } from '../system/errors.ts'
import { dollars } from '../transcript/usage.ts'
import type { Session } from './session.ts'

/** What a diagnosis of a case cost on average, where its recording shows it. `--max-cost` learns from that too. */
export function priceOf({ spending }: Session, testCase: Case): number | undefined {
  const usages = orNone(() => readRecording(testCase))
    .filter(({ source }) => source.kind === 'live')
    .map(({ transcript }) => transcript.usage)
  spending.expect(testCase.id, usages)
  const costs = usages.flatMap((usage) => usage?.cost ?? [])
  return costs.length ? costs.reduce((sum, cost) => sum + cost) / costs.length : undefined
}

/** The money that so many diagnoses of each case will take. A case with no price is taken to cost the others' mean. */
export function describeEstimate(cases: readonly (readonly [count: number, price?: number])[]): string | undefined {
  const prices = cases.flatMap(([, price]) => price ?? [])
  if (!prices.length) return undefined
  const usual = prices.reduce((sum, price) => sum + price) / prices.length
  return dollars(cases.reduce((sum, [count, price = usual]) => sum + count * price, 0))
}
