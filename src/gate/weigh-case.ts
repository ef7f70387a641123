import type { GradedItem } from '../grade/graded-case.ts'
import {
  blocks,
  compareCase,
  type ItemPair,
  isReworded,
  type Sides,
  type Status,
  type View,
  viewOf,
} from './compare-case.ts'
import {
  areSame,
  blockingOdds,
  pairedOdds,
  passesIn,
  type Rule,
  type Series,
  type Standing,
  standings,
} from './stopping-rule.ts'

export interface Evidence extends Sides {
  /** Today's rubric on the controls, in the order of `after`. Empty where they can be run and none has been. */
  control?: GradedItem[]
  /** The base's rubric on them, in the order of `before`. */
  strictControl?: GradedItem[]
}

export interface CaseRule extends Rule {
  minPassRate: number
  /** That of the base. Absent where the tests may change, so that the base's own need not pass. */
  baseMinPassRate?: number
}

export interface WeighedCase {
  pairs: ItemPair[]
  /** What decides whether more trials are needed. */
  watched: Series[]
  /** Whether more trials could not mend it: a check is broken, or the judge decides nothing. */
  isHopeless: boolean
}

const NOT_WEIGHED: readonly Status[] = ['draft', 'stale', 'error']

function metIn(graded: GradedItem | undefined, view: View): boolean[] {
  const trials = graded?.unaided.of ? graded.trials : []
  return trials.map(({ outcome }) => outcome === 'pass' || (view === 'final' && outcome === 'assisted'))
}

/** Whether the base had this very item, so that a control can speak for it. */
const isOld = (pair: ItemPair): boolean => Boolean(pair.before && !pair.before.item.problem && !isReworded(pair))

/** Today's item, unaided and with help. A `known:` mark excuses it, unless the base passed under that mark too. */
function ownSeries(pair: ItemPair, canControl: boolean, { minPassRate }: CaseRule): Series[] {
  const { before, after, control, status } = pair
  if (!after || NOT_WEIGHED.includes(status)) return []
  if (after.item.known && !(before?.item.known && before[viewOf(before)].result === 'met')) return []
  if (!isOld(pair)) return [{ change: metIn(after, 'unaided'), minPassRate }]
  return (['unaided', 'final'] as const).map((view) => ({
    change: metIn(after, view),
    control: canControl ? metIn(control, view) : undefined,
    // A recording that no judge could decide is not known to have failed.
    recorded: before?.[view].result === 'undecided' ? [] : metIn(before, view),
    minPassRate,
  }))
}

/** The base's version of an item that passed there, where it asks anything that today's does not. */
function strictSeries(pair: ItemPair, own: readonly Series[], { baseMinPassRate }: CaseRule): Series[] {
  const { before, strict, status } = pair
  const view = viewOf(before)
  if (!strict || !baseMinPassRate || before?.[view].result !== 'met' || NOT_WEIGHED.includes(status)) return []
  const change = metIn(strict, view)
  const isCovered = own.some((one) => one.minPassRate >= baseMinPassRate && areSame(one.change, change))
  return isCovered || !change.length ? [] : [{ change, minPassRate: baseMinPassRate }]
}

/** The status that the tallies alone gave an item, corrected by the test. */
function weighed(pair: ItemPair, own: readonly Series[], stands: readonly Standing[]): Status {
  const { status, control } = pair
  if (!own.length || status === 'undecided' || status === 'hidden') return status
  const isControlled = own.some((series) => series.control)
  const isFailing = pair.after?.unaided.result !== 'met'
  if (isControlled && control && (isFailing || stands.includes('worse'))) {
    if (control.outcome === 'error') return 'error'
    if (control.unaided.undecided || control.final.undecided) return 'undecided'
  }
  if (stands.includes('worse')) return isOld(pair) ? 'regression' : 'new-failure'
  if (!isFailing || !isOld(pair)) return status
  if (stands.includes('open')) return isControlled ? 'unsettled' : status
  if (status === 'already-failing' || status === 'known') return status
  const [alike] = own.filter((_, index) => stands[index] === 'alike').toReversed()
  if (!alike) return status
  if (passesIn([...alike.change, ...(alike.control ?? alike.recorded ?? [])])) return 'flaky'
  return status === 'regression' ? 'untested' : 'already-failing'
}

/** Decides, item by item, whether the change made a case worse. The live gate, the offline one and the simulation all ask this. */
export function weighCase({ control, strictControl, ...sides }: Evidence, rule: CaseRule): WeighedCase {
  const rows = compareCase(sides).map((compared, index) => {
    const pair = { ...compared, control: compared.after && isOld(compared) ? control?.[index] : undefined }
    const own = ownSeries(pair, control !== undefined, rule)
    return { pair, own, strict: strictSeries(pair, own, rule) }
  })
  const watched = rows.flatMap(({ own, strict }) => [...own, ...strict])
  const stands = standings(watched, rule)
  /** The base's version of an item may have got worse although its recording had failed, which only controls can show. */
  const hidesHarm = ({ before, strict }: ItemPair): boolean => {
    const onBase = before && strictControl?.[sides.before?.indexOf(before) ?? -1]
    const isWorse = (view: View): boolean =>
      pairedOdds(metIn(strict, view), metIn(onBase, view)) >= blockingOdds(watched, rule)
    return onBase !== undefined && !before?.item.known && (isWorse('unaided') || isWorse('final'))
  }
  const pairs = rows.map(({ pair, own, strict }) => {
    const status = weighed(pair, own, stands.splice(0, own.length + strict.length).slice(0, own.length))
    return { ...pair, status: !blocks(status, false) && hidesHarm(pair) ? 'hidden' : status }
  })
  const isHopeless = pairs.some(({ status, after, control: other }) => {
    const neverDecided = after && after.unaided.undecided === after.unaided.of
    return (
      status === 'error' ||
      (status === 'undecided' && (neverDecided || Boolean(other?.unaided.undecided || other?.final.undecided)))
    )
  })
  return { pairs, watched, isHopeless }
}
