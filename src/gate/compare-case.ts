import type { Standing } from './standing.ts'

/** One case on both sides. */
interface Sides {
  /** The base's rubric on the base's recording. Absent for a new case. */
  before?: Standing[]
  /** Today's rubric on today's recording. Absent for a deleted case. */
  after?: Standing[]
  /** The base's rubric, overrides and grading settings on today's recording, in the order of `before`. */
  strict?: Standing[]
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

/** An item across the change. A reworded item is one row, with both wordings. */
export interface Row {
  status: Status
  before?: Standing
  after?: Standing
  strict?: Standing
}

const ALWAYS_BLOCK: readonly Status[] = ['regression', 'new-failure', 'stale', 'error', 'undecided']

export function blocks(status: Status, acceptsRubricChanges: boolean): boolean {
  return ALWAYS_BLOCK.includes(status) || (status === 'hidden' && !acceptsRubricChanges)
}

function isDraft(standings: readonly Standing[] | undefined): boolean {
  return standings?.some(({ item }) => item.draft) ?? false
}

export function isReworded({ before, after }: Omit<Row, 'status'>): boolean {
  return Boolean(before && after && before.item.text !== after.item.text)
}

/** Pairs items by their text, then what is left by its title, then by its line. */
function paired({ before = [], after = [], strict = [] }: Sides): Omit<Row, 'status'>[] {
  const left = new Map(before.map((standing, index) => [standing, strict[index]]))
  const rows: Omit<Row, 'status'>[] = after.map((standing) => ({ after: standing }))
  for (const key of ['text', 'title', 'line'] as const) {
    for (const row of rows) {
      const match = row.before ? undefined : [...left.keys()].find(({ item }) => item[key] === row.after?.item[key])
      if (!match) continue
      Object.assign(row, { before: match, strict: left.get(match) })
      left.delete(match)
    }
  }
  return [...rows, ...[...left].map(([standing, graded]) => ({ before: standing, strict: graded }))]
}

function statusOf(row: Omit<Row, 'status'>): Status {
  const { before, after, strict } = row
  const passed = before?.state === 'pass'
  if (!after) return passed && strict?.state !== 'pass' ? 'hidden' : 'removed'
  if (after.state === 'pass') {
    // Mending a rubric that could not be graded hides nothing.
    const hides = strict && strict.state !== 'pass' && (passed || strict.state === 'fail')
    if (hides) return 'hidden'
    return before ? (passed ? 'unchanged' : 'fixed') : 'new'
  }
  if (after.state !== 'fail') return after.state
  const failedBefore = before?.state === 'fail' && !isReworded(row)
  if (after.item.known) {
    if (!passed || (isReworded(row) && strict?.state === 'pass')) return 'known'
    return before.item.known && !isReworded(row) ? 'regression' : 'hidden'
  }
  if (failedBefore) return 'already-failing'
  return passed && !(isReworded(row) && strict?.state === 'pass') ? 'regression' : 'new-failure'
}

/** Compares a case with its base, item by item. */
export function compareCase(sides: Sides): Row[] {
  const staysDraft = isDraft(sides.after) && (!sides.before || isDraft(sides.before))
  return paired(sides).map((row) => ({ ...row, status: staysDraft ? 'draft' : statusOf(row) }))
}

/** The standings whose failure would block, and so are worth more trials. */
export function guarded(rows: readonly Row[], acceptsRubricChanges: boolean): Standing[] {
  return rows.flatMap((row) => {
    const { before, after, strict, status } = row
    if (status === 'draft') return []
    const passed = before?.state === 'pass'
    const isExcused = after?.item.known ? !(passed && before.item.known) : before?.state === 'fail' && !isReworded(row)
    return [...(after && !isExcused ? [after] : []), ...(strict && passed && !acceptsRubricChanges ? [strict] : [])]
  })
}
