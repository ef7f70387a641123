import type { GradedItem } from '../grade/graded-case.ts'

export type State = 'pass' | 'fail' | 'undecided' | 'stale' | 'error'

const STATES = { met: 'pass', unmet: 'fail', undecided: 'undecided', error: 'error' } as const

/** Which of an item's tallies is read. */
export type View = 'unaided' | 'final'

/** The gate reads an item's unaided tally: help, and a `known:` mark, are weighed apart from it. */
export function stateOf(graded: GradedItem, view: View = 'unaided'): State {
  return graded.outcome === 'stale' ? 'stale' : STATES[graded[view].result]
}

/** An item that the base met only with help has that left to lose. */
export function viewOf(before: GradedItem | undefined): View {
  return before?.unaided.result !== 'met' && before?.final.result === 'met' ? 'final' : 'unaided'
}

/** One case on both sides. */
export interface Sides {
  /** The base's rubric on the base's recording. Absent for a new case. */
  before?: GradedItem[]
  /** Today's rubric on today's recording. Absent for a deleted case. */
  after?: GradedItem[]
  /** The base's rubric, overrides and grading settings on today's recording, in the order of `before`. */
  strict?: GradedItem[]
}

export type Status =
  | 'regression'
  | 'new-failure'
  | 'stale'
  | 'error'
  | 'undecided'
  /** Green only because the test was changed. */
  | 'hidden'
  /** Its controls do not yet show whether it is worse. */
  | 'unsettled'
  /** Below `minPassRate`, and no worse than on the base. */
  | 'flaky'
  /** It passed in the base's recording, and now passes on neither side. */
  | 'untested'
  | 'already-failing'
  | 'known'
  | 'draft'
  | 'removed'
  | 'fixed'
  | 'new'
  | 'unchanged'

/** An item across the change. A reworded item is one pair, with both wordings. */
export interface ItemPair {
  status: Status
  before?: GradedItem
  after?: GradedItem
  strict?: GradedItem
  control?: GradedItem
}

const ALWAYS_BLOCK: readonly Status[] = ['regression', 'new-failure', 'stale', 'error', 'undecided', 'unsettled']

export function blocks(status: Status, acceptsRubricChanges: boolean): boolean {
  return ALWAYS_BLOCK.includes(status) || (status === 'hidden' && !acceptsRubricChanges)
}

function isDraft(items: readonly GradedItem[] | undefined): boolean {
  return items?.some(({ item }) => item.draft) ?? false
}

export function isReworded({ before, after }: Omit<ItemPair, 'status'>): boolean {
  return Boolean(before && after && before.item.text !== after.item.text)
}

/** Pairs items by their text, then what is left by its title, then by its line. */
function paired({ before = [], after = [], strict = [] }: Sides): Omit<ItemPair, 'status'>[] {
  const left = new Map(before.map((graded, index) => [graded, strict[index]]))
  const pairs: Omit<ItemPair, 'status'>[] = after.map((graded) => ({ after: graded }))
  for (const key of ['text', 'title', 'line'] as const) {
    for (const pair of pairs) {
      const match = pair.before ? undefined : [...left.keys()].find(({ item }) => item[key] === pair.after?.item[key])
      if (!match) continue
      Object.assign(pair, { before: match, strict: left.get(match) })
      left.delete(match)
    }
  }
  return [...pairs, ...[...left].map(([was, graded]) => ({ before: was, strict: graded }))]
}

function statusIn(pair: Omit<ItemPair, 'status'>, view: View): Status {
  const { before, after, strict } = pair
  const is = (state: State, graded?: GradedItem): boolean => graded !== undefined && stateOf(graded, view) === state
  const passed = is('pass', before)
  if (!after) return passed && !is('pass', strict) ? 'hidden' : 'removed'
  const state = stateOf(after, view)
  if (state === 'pass') {
    // Mending a rubric that could not be graded hides nothing.
    const hides = strict && !is('pass', strict) && (passed || is('fail', strict))
    if (hides) return 'hidden'
    return before ? (passed ? 'unchanged' : 'fixed') : 'new'
  }
  if (state !== 'fail') return state
  const failedBefore = is('fail', before) && !isReworded(pair)
  if (after.item.known) {
    if (!passed || (isReworded(pair) && is('pass', strict))) return 'known'
    return before?.item.known && !isReworded(pair) ? 'regression' : 'hidden'
  }
  if (failedBefore) return 'already-failing'
  return passed && !(isReworded(pair) && is('pass', strict)) ? 'regression' : 'new-failure'
}

function statusOf(pair: Omit<ItemPair, 'status'>): Status {
  const unaided = statusIn(pair, 'unaided')
  if (blocks(unaided, false) || viewOf(pair.before) === 'unaided') return unaided
  const helped = statusIn(pair, 'final')
  return blocks(helped, false) ? helped : unaided
}

/** Compares a case's tallies with those of the base's recording, item by item, in the order of `after`. */
export function compareCase(sides: Sides): ItemPair[] {
  const staysDraft = isDraft(sides.after) && (!sides.before || isDraft(sides.before))
  return paired(sides).map((pair) => ({ ...pair, status: staysDraft ? 'draft' : statusOf(pair) }))
}
