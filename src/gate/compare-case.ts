import type { GradedItem } from '../grade/graded-case.ts'

export type State = 'pass' | 'fail' | 'undecided' | 'stale' | 'error'

const STATES = { met: 'pass', unmet: 'fail', undecided: 'undecided', error: 'error' } as const

/** The gate reads an item's unaided tally: help, and a `known:` mark, are weighed apart from it. */
export function stateOf({ outcome, unaided }: GradedItem): State {
  return outcome === 'stale' ? outcome : STATES[unaided.result]
}

const is = (state: State, graded: GradedItem | undefined): boolean => graded !== undefined && stateOf(graded) === state

/** One case on both sides. */
interface Sides {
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
}

const ALWAYS_BLOCK: readonly Status[] = ['regression', 'new-failure', 'stale', 'error', 'undecided']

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

function statusOf(pair: Omit<ItemPair, 'status'>): Status {
  const { before, after, strict } = pair
  const passed = is('pass', before)
  if (!after) return passed && !is('pass', strict) ? 'hidden' : 'removed'
  const state = stateOf(after)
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

/** Compares a case with its base, item by item. */
export function compareCase(sides: Sides): ItemPair[] {
  const staysDraft = isDraft(sides.after) && (!sides.before || isDraft(sides.before))
  return paired(sides).map((pair) => ({ ...pair, status: staysDraft ? 'draft' : statusOf(pair) }))
}

/** The items whose failure would block, and so are worth more trials. */
export function guarded(pairs: readonly ItemPair[], acceptsRubricChanges: boolean): GradedItem[] {
  return pairs.flatMap((pair) => {
    const { before, after, strict, status } = pair
    if (status === 'draft') return []
    const passed = is('pass', before)
    const isExcused = after?.item.known ? !(passed && before?.item.known) : is('fail', before) && !isReworded(pair)
    return [...(after && !isExcused ? [after] : []), ...(strict && passed && !acceptsRubricChanges ? [strict] : [])]
  })
}
