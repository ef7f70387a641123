import { type Case, caseOf } from '../config/cases.ts'
import { messageOf, ReplayerError } from '../errors.ts'
import { type Change, changesSince } from '../recording/pins.ts'
import { readIncident, readRecording, recordAdvice } from '../recording/recording.ts'
import type { Trial } from '../recording/trial-file.ts'
import type { Rubric } from '../rubric/rubric.ts'
import { forShell } from '../text/escape.ts'
import { plural } from '../text/shorten.ts'
import { type GradeProse, gradeTrial } from './grade-trial.ts'
import { errorResult, itemResult } from './outcome.ts'
import { gradeProsePlainly } from './prose.ts'
import { readRubric } from './read-rubric.ts'
import type { CaseResult } from './result.ts'
import type { Session } from './session.ts'

/** A graded case, with its transcripts. Keep only `result` once the case is done with: transcripts are large. */
export interface CaseRun {
  testCase: Case
  rubric: Rubric
  trials: Trial[]
  result: CaseResult
}

/** The case's recording, or its incident while it has none. */
export function storedTrials(testCase: Case): Trial[] {
  const recording = readRecording(testCase)
  const incident = recording.length ? undefined : readIncident(testCase)
  return incident ? [incident] : recording
}

function requireStoredTrials(testCase: Case): Trial[] {
  const trials = storedTrials(testCase)
  if (trials.length) return trials
  const id = forShell(testCase.id)
  const remedy = testCase.settings.target
    ? `Record it: npx replayer record ${id}`
    : `Import a transcript: npx replayer import FILE --case ${id}`
  throw new ReplayerError('RECORDING', `There is no recording in fixtures/${testCase.id}/.\n${remedy}`)
}

export function staleness(session: Session, testCase: Case, trials: readonly Trial[]): Change[] {
  const changes = trials.flatMap(({ pins }) => changesSince(pins, testCase, session.checkout))
  const wanted = testCase.settings.trials
  if (trials.length < wanted) {
    const message = `the recording has ${plural(trials.length, 'trial')}, and the "trials" setting asks for ${wanted}`
    changes.push({ kind: 'trials', message })
  }
  return [...new Map(changes.map((change) => [change.message, change])).values()]
}

/** Grades transcripts that are at hand against a rubric. */
export async function gradeCase(
  session: Session,
  { testCase, rubric, trials }: Omit<CaseRun, 'result'>,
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

/** Gets a case's diagnosis and grades it. It never throws: whatever goes wrong is this case's `error` alone. */
export async function runCase(session: Session, id: string, known?: Rubric): Promise<CaseRun> {
  const testCase = caseOf(session.project, id)
  const rubric = known ?? readRubric(testCase)
  try {
    const run = { testCase, rubric, trials: requireStoredTrials(testCase) }
    const changes = staleness(session, testCase, run.trials)
    return { ...run, result: await gradeCase(session, run, changes, gradeProsePlainly) }
  } catch (error) {
    return { testCase, rubric, trials: [], result: faultedResult(testCase, rubric, messageOf(error)) }
  }
}
