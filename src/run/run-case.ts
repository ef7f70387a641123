import fs from 'node:fs'
import { type Case, caseIdProblem, caseOf } from '../config/cases.ts'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { type CaseRun, concludeRun, faultedResult, gradeCase, staleness } from '../grade/grade-case.ts'
import { readIncident, readRecording } from '../recording/recording.ts'
import type { Trial } from '../recording/trial-file.ts'
import type { Rubric } from '../rubric/rubric.ts'
import { readRubric } from '../rubric/rubric.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { forShell } from '../system/text/escape.ts'
import type { LiveOptions } from './live-case.ts'
import type { Session } from './session.ts'

export interface RunOptions extends LiveOptions {
  rubric?: Rubric
  /** Trials to keep, which the new ones are added to. */
  earlier?: Trial[]
  /** How many trials to run, in place of the setting. */
  count?: number
}

/** The case's recording, or its incident while it has none. */
function readStored(testCase: Case): { trials: Trial[]; incident?: Trial } {
  const trials = readRecording(testCase)
  if (trials.length) return { trials }
  const incident = readIncident(testCase)
  if (incident) return { trials: [incident], incident }
  const id = forShell(testCase.id)
  const remedy = testCase.settings.target
    ? `Record it: npx replayer record ${id}`
    : `Import a transcript: npx replayer import FILE --case ${id}`
  throw new ReplayerError(`There is no recording in fixtures/${testCase.id}/.\n${remedy}`)
}

export function requireStoredTrials(testCase: Case): Trial[] {
  return readStored(testCase).trials
}

async function replay(session: Session, testCase: Case, rubric: Rubric): Promise<CaseRun> {
  const { trials, incident: trial } = readStored(testCase)
  const run = { testCase, rubric, trials }
  const changes = staleness(session, testCase, trials)
  // A stale item is red whatever a judge says, so none is paid to say it.
  const asks = session.mode === 'grade' && !changes.length
  const verdicts = new CaseVerdicts(session, testCase, asks)
  const result = await gradeCase(session, run, changes, verdicts.grade)
  const incident = trial && !changes.length ? { trial, result } : undefined
  return concludeRun(session, { ...run, result, incident }, verdicts, asks)
}

async function runLive(session: Session, testCase: Case, rubric: Rubric, options: RunOptions): Promise<CaseRun> {
  if (caseIdProblem(testCase.id) || !fs.existsSync(testCase.rubricFile)) {
    throw new ReplayerError(rubric.items[0]?.problem ?? 'The case has no rubric.')
  }
  const { LiveCase } = await import('./live-case.ts')
  const live = new LiveCase(session, testCase, rubric, options)
  return live.finish(await live.sample(options.earlier ?? [], options.count ?? testCase.settings.trials))
}

/** Gets a case's diagnosis, as the mode says, and grades it. It never throws: a fault is this case's `error` alone. */
export async function runCase(session: Session, id: string, options: RunOptions = {}): Promise<CaseRun> {
  const testCase = caseOf(session.project, id)
  const rubric = options.rubric ?? readRubric(testCase)
  try {
    const isLive = session.mode === 'record' || session.mode === 'live'
    return await (isLive ? runLive(session, testCase, rubric, options) : replay(session, testCase, rubric))
  } catch (error) {
    return { testCase, rubric, trials: [], result: faultedResult(testCase, rubric, messageOf(error)) }
  }
}
