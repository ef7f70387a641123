import fs from 'node:fs'
import { type Case, caseIdProblem, caseOf } from '../config/cases.ts'
import { isUntouchedExample, NEVER_LIVE } from '../config/example.ts'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { faultedCase, gradeCase } from '../grade/grade-case.ts'
import type { GradedCase } from '../grade/graded-case.ts'
import type { Trial } from '../recording/trial-file.ts'
import type { Rubric } from '../rubric/rubric.ts'
import { readRubric } from '../rubric/rubric.ts'
import { messageOf, orNone, ReplayerError } from '../system/errors.ts'
import type { OpenTarget } from '../target/target-types.ts'
import { gradeIncident, replayCase, saveVerdicts, staleness } from './replay.ts'
import type { Sampling } from './sample.ts'
import type { Session } from './session.ts'
import { dropReplaced, replacedTrials, setAside, storeTrials } from './store-trials.ts'

export const NOT_AFFORDED = 'It was not run, because --max-cost was reached.'

export interface RunOptions {
  rubric?: Rubric
  /** How many trials the recording has that are to stay. The new ones are added to them. */
  earlier?: number
  /** Drops the trials that the new ones replace, which the gate would otherwise still count. */
  forget?: boolean
  /** These three stand in for the case's settings. */
  count?: number
  followUps?: number
  target?: OpenTarget
  /** Adds the calls of `tools` to the snapshot, and is told what that did. */
  onCapture?: (lines: string[]) => void
}

function gradeSampled({ checkout }: Session, sampling: Sampling, trials: readonly Trial[]): Promise<GradedCase> {
  const { testCase, rubric, target, verdicts } = sampling
  const changes = staleness(checkout, testCase, trials)
  return gradeCase({ testCase, rubric, trials, changes, skills: target.skills }, verdicts.grade)
}

const neverFails = ({ items }: GradedCase): boolean => items.every(({ unaided: { met, of } }) => of > 0 && met === of)

/** Stores sampled trials, and grades the recording. */
async function recordCase(
  session: Session,
  sampling: Sampling,
  added: readonly Trial[],
  { earlier, forget }: RunOptions,
): Promise<GradedCase> {
  const { testCase, verdicts } = sampling
  // The transcripts go first: they cost the most, and a judge can be asked again.
  const storing = { keeps: () => Boolean(earlier), forgets: forget ? ('said' as const) : undefined }
  const trials = storeTrials(session.checkout, testCase, added, storing)
  const graded = await gradeIncident(await gradeSampled(session, sampling, trials), verdicts)
  const replaced = neverFails(graded) ? orNone(() => replacedTrials(session.checkout, testCase, trials)) : []
  // Where nothing ever failed they could change no verdict of the gate, and would only pile up.
  if (replaced.length && neverFails(await gradeSampled(session, sampling, replaced))) dropReplaced(testCase, replaced)
  await saveVerdicts(graded, verdicts)
  return graded
}

/** Samples with the real tools, and pins the trials to the snapshot that then holds their calls. */
async function sampleCapturing(
  session: Session,
  sampling: Sampling,
  count: number,
  tell: (lines: string[]) => void,
): Promise<Trial[]> {
  const [{ sample }, { Capture }] = await Promise.all([import('./sample.ts'), import('../snapshot/calls/capture.ts')])
  const capture = new Capture({ keepsHeld: true })
  const save = async (): Promise<string> => {
    const { pin, lines } = await capture.save({
      project: session.project,
      testCase: sampling.testCase,
      redact: session.redact,
    })
    tell(lines)
    return pin
  }
  const trials = await sample(session, { ...sampling, capture }, 1, count).catch(async (error: unknown) => {
    // The incident may be over before the next try.
    if (capture.hasCalls) await save()
    throw error
  })
  const snapshot = await save()
  return trials.map((trial) => ({ ...trial, pins: { ...trial.pins, snapshot } }))
}

async function runLive(session: Session, testCase: Case, rubric: Rubric, options: RunOptions): Promise<GradedCase> {
  if (caseIdProblem(testCase.id) || !fs.existsSync(testCase.rubricFile)) {
    throw new ReplayerError(rubric.items[0]?.problem ?? 'The case has no rubric.')
  }
  if (isUntouchedExample(session.project.root, testCase.id)) throw new ReplayerError(NEVER_LIVE)
  const { sample } = await import('./sample.ts')
  const { earlier = 0, count = testCase.settings.trials, followUps, onCapture } = options
  const target = options.target ?? (await session.openTarget(testCase))
  const sampling = { testCase, rubric, target, followUps, verdicts: new CaseVerdicts(testCase, session.judge) }
  // A crash beside them is no reason for the gate to forget trials that failed an item.
  const keepFailures = async (finished: Trial[]): Promise<void> => {
    if (session.mode !== 'record' || session.signal.aborted) return
    const { items } = await gradeSampled(session, sampling, finished)
    if (items.some(({ unaided }) => unaided.met + unaided.undecided < unaided.of))
      setAside(session.checkout, testCase, finished)
  }
  const trials = onCapture
    ? await session.seeThrough(sampleCapturing(session, sampling, count, onCapture))
    : await sample(session, sampling, earlier + 1, count, keepFailures)
  if (!trials.length) throw new ReplayerError(NOT_AFFORDED)
  return session.mode === 'record'
    ? recordCase(session, sampling, trials, options)
    : gradeSampled(session, sampling, trials)
}

/** Gets a case's trials, as the mode says, and grades them. It never throws: a fault is this case's `error` alone. */
export async function runCase(session: Session, id: string, options: RunOptions = {}): Promise<GradedCase> {
  const { project, mode, checkout } = session
  const testCase = caseOf(project, id)
  const rubric = options.rubric ?? readRubric(testCase)
  try {
    if (mode === 'record' || mode === 'live') return await runLive(session, testCase, rubric, options)
    return await replayCase(checkout, testCase, rubric, mode === 'grade' ? session.judge : undefined)
  } catch (error) {
    return faultedCase(testCase, rubric, messageOf(error))
  }
}
