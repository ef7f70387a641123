import type { VNode } from 'preact'
import type { Outcome } from '../../src/grade/graded-case.ts'
import type { Interval, ItemOverview } from '../../src/report/html/page-data.ts'

export const SIGNS: Record<Outcome, string> = {
  pass: '✓',
  assisted: 'A',
  known: 'K',
  fail: '✕',
  undecided: '?',
  stale: 'S',
  error: '!',
}

/** Each outcome has a sign of its own, and a red one is filled, so that colour is never the only difference. */
export function Sign({
  outcome,
  green = outcome === 'pass' || outcome === 'assisted',
}: {
  outcome: Outcome
  green?: boolean
}): VNode {
  return (
    <span class={`sign ${outcome}${green ? '' : ' red'}`} role="img" aria-label={outcome}>
      {SIGNS[outcome]}
    </span>
  )
}

const percent = (share: number): string => `${Math.round(100 * share)}%`
const describe = ([met, of, low, high]: Interval): string => `${met}/${of} (${Math.round(100 * low)}–${percent(high)})`

function describeRates({ rate, base }: ItemOverview): string {
  return `${rate ? `Met unaided in ${describe(rate)}` : 'Not graded'}${base ? `; the base ${describe(base)}` : ''}`
}

/** An item's unaided pass rate with its 95% interval, under the base's. */
export function Rates({ item }: { item: ItemOverview }): VNode {
  const bar = (kind: string, interval?: Interval): VNode | undefined =>
    interval && (
      <span class={kind}>
        <i style={{ left: percent(interval[2]), right: percent(1 - interval[3]) }} />
        <b style={{ left: percent(interval[0] / interval[1]) }} />
      </span>
    )
  const tally = (interval?: Interval): string => (interval ? `${interval[0]}/${interval[1]}` : '–')
  return (
    <span class="rates" title={describeRates(item)}>
      <small class={item.fall ? 'bad' : 'muted'}>
        {item.base && `${tally(item.base)} → `}
        {tally(item.rate)}
      </small>
      <span class="track" role="img" aria-label={describeRates(item)}>
        {bar('base', item.base)}
        {bar('now', item.rate)}
      </span>
    </span>
  )
}
