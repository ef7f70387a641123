import type { Case } from '../config/cases.ts'
import { type Change, changesSince } from '../recording/pins.ts'
import { readIncident, recordAdvice } from '../recording/recording.ts'
import type { Trial } from '../recording/trial-file.ts'
import type { Rubric } from '../rubric/rubric.ts'
import type { Session } from '../run/session.ts'
import { plural } from '../system/text/shorten.ts'
import type { CaseVerdicts } from './case-verdicts.ts'
import { type GradeProse, gradeTrial } from './grade-trial.ts'
import type { CaseResult } from './graded-case.ts'
import { errorResult, itemResult } from './reduce.ts'

/** A graded case, with its transcripts. Keep only `result` once the case is done with: transcripts are large. */
export interface CaseRun {
  testCase: Case
  rubric: Rubric
  trials: Trial[]
  result: CaseResult
  /** The incident, graded on today's rubric. It is also the only trial while the case has no recording. */
  incident?: { trial: Trial; result: CaseResult }
}

export function staleness(session: Session, testCase: Case, trials: readonly Trial[]): Change[] {
  const changes = trials.flatMap(({ pins }) => changesSince(pins, testCase, session.checkout))
  const wanted = testCase.settings.trials
  if (trials.length < wanted) {
    const message = `the recording has ${plural(trials.length, 'trial')}, and the "trials" setting asks for ${wanted}`
    changes.push({ kind: 'trials', message })
  }
  if (trials.at(-1)?.source.unsettled)
    changes.push({ kind: 'trials', message: "the gate's budget ran out before these trials settled the case" })
  return [...new Map(changes.map((change) => [change.message, change])).values()]
}

/** Grades transcripts that are at hand against a rubric. */
export async function gradeCase(
  session: Session,
  { testCase, rubric, trials }: Pick<CaseRun, 'testCase' | 'rubric' | 'trials'>,
  changes: Change[],
  gradeProse: GradeProse,
): Promise<CaseResult> {
  const advice = recordAdvice(testCase)
  const graded = await Promise.all(
    trials.map(({ transcript }) => gradeTrial(rubric.items, transcript, gradeProse, advice)),
  )
  return {
    id: testCase.id,
    items: rubric.items.map((item, index) => {
      const grades = graded.flatMap((trial) => trial[index] ?? [])
      return itemResult(item, grades, testCase.settings, changes.length > 0)
    }),
    changes,
    skillsVerified: trials.every(({ source }) => source.skillsVerified),
    ranLive: trials.every(({ source }) => source.kind === 'live'),
    tracksSkills: session.checkout.skillsOf(testCase).files.length > 0,
    warnings: rubric.warnings,
    advice,
  }
}

async function gradeIncident(session: Session, run: CaseRun, verdicts: CaseVerdicts): Promise<CaseRun['incident']> {
  const trial = session.mode === 'live' ? undefined : readIncident(run.testCase)
  return trial && { trial, result: await gradeCase(session, { ...run, trials: [trial] }, [], verdicts.grade) }
}

/** Grades the case's incident too, unless that is done, then keeps the verdicts of all its transcripts where `saves` says so. */
export async function concludeRun(
  session: Session,
  run: CaseRun,
  verdicts: CaseVerdicts,
  saves: boolean,
): Promise<CaseRun> {
  const incident = run.incident ?? (await gradeIncident(session, run, verdicts))
  const transcripts = [...run.trials, ...(incident ? [incident.trial] : [])].map(({ transcript }) => transcript)
  if (saves) verdicts.save(run.rubric, transcripts)
  const [first] = run.rubric.items
  if (!first || !incident?.result.items.every(({ outcome }) => outcome === 'pass')) return { ...run, incident }
  const message = "this rubric passes the incident's own diagnosis. If that was wrong, add the item that it misses."
  return {
    ...run,
    incident,
    result: { ...run.result, warnings: [...run.result.warnings, { line: first.line, message }] },
  }
}

export function faultedResult(testCase: Case, rubric: Rubric, fault: string): CaseResult {
  return {
    id: testCase.id,
    items: rubric.items.map((item) => errorResult(item, fault)),
    changes: [],
    fault,
    skillsVerified: false,
    ranLive: false,
    tracksSkills: true,
    warnings: rubric.warnings,
    advice: recordAdvice(testCase),
  }
}
