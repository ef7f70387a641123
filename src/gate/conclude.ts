import type { GradedItem } from '../grade/graded-case.ts'
import { fisherExact, passAtK, passHatK, signTest, wilson } from '../system/statistics.ts'
import { plural } from '../system/text/shorten.ts'
import { blocks, type ItemPair, isReworded, type Status, stateOf, type View, viewOf } from './compare-case.ts'
import type { ComparedCase, ComparedItem, GateReport, Side } from './gate-report.ts'

export interface Acceptances {
  acceptRubricChanges?: boolean
  acceptUnverified?: boolean
}

const MOST_K = 5

function sideOf(graded: GradedItem | undefined, view: View): Side | undefined {
  if (!graded) return undefined
  const { met, of, shown } = graded[view]
  const ks = Array.from({ length: Math.min(of, MOST_K) }, (_, index) => index + 1)
  return {
    state: stateOf(graded, view),
    ...wilson(met, of),
    words: shown.quote ?? shown.closest ?? shown.reason,
    passAtK: ks.map((k) => passAtK(met, of, k)),
    passHatK: ks.map((k) => passHatK(met, of, k)),
  }
}

export function comparedItem(pair: ItemPair, { acceptRubricChanges = false }: Acceptances): ComparedItem {
  const { before, after, strict, control, status } = pair
  const other = control?.unaided.of ? control : before
  const lostHelp = status === 'regression' && other?.unaided.result !== 'met' && other?.final.result === 'met'
  const view = lostHelp && after?.final.result !== 'met' ? 'final' : 'unaided'
  const isComparable = other?.unaided.of && after?.unaided.of && after.outcome !== 'stale' && !isReworded(pair)
  return {
    line: after?.item.line,
    title: (after ?? before)?.item.title ?? '',
    status,
    blocks: blocks(status, acceptRubricChanges),
    before: sideOf(before, view),
    after: sideOf(after, view),
    control: sideOf(control, view),
    withHelp: view === 'final' || undefined,
    underBaseRubric: status === 'hidden' ? sideOf(strict, viewOf(before)) : undefined,
    p: isComparable ? fisherExact(other[view], after[view]) : undefined,
  }
}

function suiteTest(cases: readonly ComparedCase[]): GateReport['suite'] {
  const shifts = cases.flatMap(({ items }) => {
    const shared = items.filter(({ p }) => p !== undefined)
    return shared.length
      ? shared.reduce(
          (sum, { before, after, control }) => sum + (after?.rate ?? 0) - (control?.rate ?? before?.rate ?? 0),
          0,
        )
      : []
  })
  const [better, worse] = [
    shifts.filter((shift) => shift > 1e-9).length,
    shifts.filter((shift) => shift < -1e-9).length,
  ]
  return { better, worse, same: shifts.length - better - worse, p: signTest(better, worse) }
}

type Evidence = Omit<GateReport, 'version' | 'verdict' | 'reasons' | 'suite'> & {
  /** Cases that the budget left unsettled. */
  unsettled: number
  /** Cases with a trial that has no seal, and is not the base's. */
  unsealed: number
  /** Changed skill files that the base tracked, and the working tree does not. */
  untracked: string[]
  /** Changed skill files, prompts and snapshots, and the target, whose cases met nothing that takes work. */
  untested: string[]
}

/** The gate's decision. */
export function conclude(
  { unsettled, unsealed, untracked, untested, ...evidence }: Evidence,
  accepted: Acceptances,
): GateReport {
  const { cases, skills } = evidence
  const items = cases.flatMap((one) => one.items).filter((item) => item.blocks)
  const count = (status: Status): number => items.filter((item) => item.status === status).length
  const casesWith = (status: Status): number =>
    cases.filter((one) => one.items.some((item) => item.status === status)).length
  const deleted = cases.filter((one) => one.status === 'deleted')
  const unverified = skills.filter(({ coverage }) => coverage === 'imported').length
  const isOpen = ({ items: own }: ComparedCase): boolean =>
    own.some(({ status }) => status === 'unsettled') &&
    !own.some(({ status }) => status === 'regression' || status === 'new-failure')
  const open = cases.filter(isOpen).length
  const ifMeant = 'If that is meant, add --accept-rubric-changes'
  const reasons = [
    count('regression') > 0 && plural(count('regression'), 'regression'),
    count('new-failure') > 0 && `${plural(count('new-failure'), 'new item')} failing, with no known: mark`,
    count('stale') > 0 && `${plural(casesWith('stale'), 'case')} stale`,
    count('error') > 0 && `${plural(casesWith('error'), 'case')} with an error`,
    count('undecided') > 0 && `${plural(count('undecided'), 'item')} undecided`,
    unsettled > 0 &&
      `the budget ran out before ${plural(unsettled, 'case')} could be settled. Run again, or raise --budget or --max-cost`,
    open > unsettled && `${plural(open - unsettled, 'case')} not yet settled. Run with --live`,
    count('hidden') > 0 && `${plural(count('hidden'), 'result')} green only because the tests changed. ${ifMeant}`,
    deleted.some((one) => one.blocks) && `${plural(deleted.length, 'case')} deleted. ${ifMeant}`,
    untracked.length > 0 &&
      !accepted.acceptRubricChanges &&
      `${untracked.join(', ')} changed and is no longer tracked. ${ifMeant}`,
    unverified > 0 &&
      !accepted.acceptUnverified &&
      `${plural(unverified, 'changed skill file')} covered only by imported transcripts. Record live, or add --accept-unverified`,
    untested.length > 0 &&
      !accepted.acceptUnverified &&
      `${untested.slice(0, 5).join(', ')}${untested.length > 5 ? ' and more' : ''} changed and was not tested: no new trial of its cases met any item, bans and limits aside. Mend them and run again, or add --accept-unverified`,
    unsealed > 0 &&
      !accepted.acceptUnverified &&
      `${plural(unsealed, 'case')} with a changed recording that has no seal. Record again, or add --accept-unverified`,
    cases.every(({ status }) => status === 'deleted') && 'there is no case',
    cases.some(({ status }) => status === 'draft') &&
      cases.every(({ status }) => status === 'draft') &&
      skills.length > 0 &&
      'a skill changed, and every case is a draft',
  ].filter((reason) => typeof reason === 'string')
  return { version: 1, verdict: reasons.length ? 'block' : 'pass', reasons, ...evidence, suite: suiteTest(cases) }
}
