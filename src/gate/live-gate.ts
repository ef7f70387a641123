import { concludeRun } from '../grade/grade-case.ts'
import { writeRecording } from '../recording/recording.ts'
import type { Trial } from '../recording/trial-file.ts'
import { LiveCase } from '../run/live-case.ts'
import type { Session } from '../run/session.ts'
import { messageOf } from '../system/errors.ts'
import { guarded, type Row } from './compare-case.ts'
import type { GatedCase } from './gated-case.ts'
import { type Budget, settle } from './stopping-rule.ts'

interface LiveOutcome {
  rows: Row[]
  trials: Trial[]
  /** Why the case is not settled: its budget ran out, or a trial failed. */
  fault?: string
  outOfBudget: boolean
}

/**
 * Samples a case by the stopping rule, and makes every attempt its recording.
 * A recording that the rule did not settle is marked, so that a replay of it is not green either.
 */
export async function gateLive(
  session: Session,
  gated: GatedCase,
  budget: Budget,
  acceptsRubricChanges: boolean,
): Promise<LiveOutcome | undefined> {
  const { testCase, rubric, base } = gated
  const live = new LiveCase(session, testCase, rubric)
  let trials: Trial[] = []
  let rows: Row[] = []
  let fault: string | undefined
  const sample = async (count: number): Promise<ReturnType<typeof guarded> | undefined> => {
    trials = await live.sample(trials, count)
    rows = await gated.compare(trials, false, live.verdicts)
    const watched = guarded(rows, acceptsRubricChanges)
    // More trials cannot mend a broken check, or a judge that decides nothing.
    const isHopeless =
      rows.some(({ status }) => status === 'error') || watched.some(({ undecided, of }) => undecided === of)
    return isHopeless ? undefined : watched
  }
  const minPassRate = Math.max(
    testCase.settings.minPassRate,
    (!acceptsRubricChanges && base?.testCase.settings.minPassRate) || 0,
  )
  const decision = await settle(sample, { minPassRate, trials: testCase.settings.trials }, budget).catch(
    (error: unknown) => {
      fault = messageOf(error)
    },
  )
  const outOfBudget = decision === 'out-of-budget'
  if (outOfBudget && !trials.length) return undefined
  if (fault) return { rows: gated.faulted(fault), trials: [], fault, outOfBudget }
  const last = trials.at(-1)
  if (outOfBudget && last) last.source.unsettled = true
  writeRecording(testCase, trials)
  const run = await live.grade(trials)
  // The base's items keep their verdicts too, so that the offline gate agrees with this one.
  await concludeRun(
    session,
    { ...run, rubric: { ...rubric, items: [...rubric.items, ...(base?.rubric.items ?? [])] } },
    live.verdicts,
    true,
  )
  return { rows, trials, outOfBudget }
}
