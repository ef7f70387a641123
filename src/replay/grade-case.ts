import type { Case } from '../config/cases.ts'
import { type Change, changesSince } from '../recording/pins.ts'
import { recordAdvice } from '../recording/recording.ts'
import type { Trial } from '../recording/trial-file.ts'
import type { Rubric } from '../rubric/rubric.ts'
import { plural } from '../text/shorten.ts'
import { type GradeProse, gradeTrial } from './grade-trial.ts'
import { errorResult, itemResult } from './outcome.ts'
import type { CaseResult } from './result.ts'
import type { Session } from './session.ts'

/** A graded case, with its transcripts. Keep only `result` once the case is done with: transcripts are large. */
export interface CaseRun {
  testCase: Case
  rubric: Rubric
  trials: Trial[]
  result: CaseResult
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
