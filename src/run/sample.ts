import { type Case, promptOf } from '../config/cases.ts'
import type { CaseVerdicts } from '../grade/case-verdicts.ts'
import { dataSources } from '../grade/data-sources.ts'
import { gradeRound } from '../grade/grade-case.ts'
import { sawAnswers } from '../grade/saw-answers.ts'
import { skillPins } from '../recording/pins.ts'
import { targetTexts } from '../recording/target-files.ts'
import type { Trial } from '../recording/trial-file.ts'
import type { Rubric } from '../rubric/rubric.ts'
import type { Capture } from '../snapshot/calls/capture.ts'
import { attempt, withDeadline } from '../system/deadline.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { digest } from '../system/files/hash.ts'
import { verifySkills } from '../target/reported-skills.ts'
import { type OpenTarget, readsDefaultSources, targetPins, targetWords } from '../target/target-types.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { Dialogue, keepPartial } from './dialogue.ts'
import { askForCall, nextFollowUp } from './follow-ups.ts'
import type { Activity } from './progress.ts'
import type { Session } from './session.ts'
import { openPlace, type TrialPlace } from './trial-place.ts'

/** What trials are sampled from: a case, and a target with its set of skills. The rubric steers the follow-ups. */
export interface Sampling {
  testCase: Case
  rubric: Rubric
  target: OpenTarget
  verdicts: CaseVerdicts
  /** In place of the setting. */
  followUps?: number
  /** Collects the calls of `tools`, which are then made for real. */
  capture?: Capture
  /** What progress lines call a trial. */
  label?: string
}

async function followUp(sampling: Sampling, transcript: Transcript): Promise<string | undefined> {
  const { items } = sampling.rubric
  const { coverage } = sampling.testCase.settings
  const grades = await gradeRound(
    items,
    transcript,
    transcript.rounds.length,
    sampling.verdicts.grade,
    [],
    sampling.target.skills,
  )
  const judgeFailed = items.some(
    (item, index) => !item.problem && !item.checks.length && grades[index]?.result === 'error',
  )
  const hasSources = coverage || readsDefaultSources(sampling.target.settings)
  const gaps = (transcript.showsCalls && !judgeFailed && hasSources ? dataSources(coverage) : [])
    .filter((source) => !source.isCovered(transcript))
    .map(({ call, description }) =>
      call ? askForCall(call, undefined, items) : `Check ${description}, then give your full conclusion.`,
    )
  return nextFollowUp(items, grades, transcript, gaps)
}

async function converse(
  session: Session,
  sampling: Sampling,
  trial: number,
  activity: Activity,
  { sandbox, world }: TrialPlace,
): Promise<Trial> {
  const { testCase, target } = sampling
  const { id, folder, settings } = testCase
  // Hashed before the agent runs, so that an edit made meanwhile leaves the trial stale.
  const [files, prompt] = [session.checkout.casePins(testCase), promptOf(testCase)]
  const isOwn = target.settings.type === settings.target?.type
  const words = isOwn ? targetWords(settings) : []
  const targetFiles = isOwn ? session.checkout.pinTarget(testCase, words) : undefined
  const texts = targetTexts(session.project.root, words, session.checkout.targetFiles(testCase, words))
  const conversation = await withDeadline(settings.timeout, session.signal, (signal) =>
    target.open({ case: id, trial, folder, signal, ...(sandbox && { sandbox: sandbox.folder }) }, sandbox),
  )
  try {
    const skillsVerified = verifySkills(target.skills, conversation.skills) || sandbox?.holdsSkills === true
    const dialogue = new Dialogue(
      session,
      conversation,
      activity,
      (soFar) => world?.visit.fault ?? sawAnswers(id, sampling.rubric, soFar),
    )
    const say = (message: string): Promise<void> => {
      world?.messages.add(message)
      return dialogue.say(message)
    }
    await say(prompt)
    for (let left = sampling.followUps ?? settings.followUps; left > 0; left--) {
      const message = await followUp(sampling, dialogue.transcript)
      if (!message) break
      await say(message)
    }
    const { transcript } = dialogue
    session.trialUsages.push(transcript.usage)
    return {
      source: { kind: 'live', workspace: conversation.workspace, recordedAt: new Date().toISOString(), skillsVerified },
      pins: {
        ...skillPins(target.skills, transcript, texts),
        ...files,
        prompt: digest(prompt),
        ...(targetFiles && { target: targetPins(settings), targetFiles: targetFiles() }),
      },
      transcript,
    }
  } finally {
    await attempt(() => conversation.close?.())
  }
}

async function sampleTrial(session: Session, sampling: Sampling, trial: number, activity: Activity): Promise<Trial> {
  const { testCase, target, capture } = sampling
  const snapshot = session.checkout.snapshotPin(testCase)
  const place = await openPlace(session, testCase, target, capture)
  const visit = place.world?.visit
  try {
    const { source, pins, transcript } = await converse(session, sampling, trial, activity, place)
    return { source: { ...source, ...(visit && { snapshot: visit.use }) }, pins: { ...pins, snapshot }, transcript }
  } catch (error) {
    throw visit?.fault ? new ReplayerError(visit.fault) : error
  } finally {
    await place.close()
  }
}

/** Runs `count` separate trials, numbered from `first`, or as many as `--max-cost` allows. It writes no fixture. */
export async function sampleEach(
  session: Session,
  sampling: Sampling,
  first: number,
  count: number,
): Promise<{ trials: Trial[]; fault?: string }> {
  const { testCase, label = 'trial' } = sampling
  const { id } = testCase
  const run = (trial: number): Promise<Trial | undefined> =>
    session.spending.on(id, () =>
      session.progress.show(`${id} ${label} ${trial}`, (activity) => sampleTrial(session, sampling, trial, activity)),
    )
  const numbers = Array.from({ length: count }, (_, index) => first + index)
  const settled = await Promise.allSettled(numbers.map((trial) => session.diagnose(() => run(trial))))
  const failed = settled.find((one) => one.status === 'rejected')
  return {
    trials: settled.flatMap((one) => (one.status === 'fulfilled' && one.value) || []),
    fault: failed && session.redact(messageOf(failed.reason)),
  }
}

/** The same, but if one trial fails, so do all: none is dropped. What there was is then kept under .replayer/. */
export async function sample(
  session: Session,
  sampling: Sampling,
  first: number,
  count: number,
  onSpoilt?: (finished: Trial[]) => Promise<void>,
): Promise<Trial[]> {
  const { trials, fault } = await sampleEach(session, sampling, first, count)
  if (fault === undefined) return trials
  if (trials.length) {
    keepPartial(session, `${sampling.testCase.id}-finished-trials`, trials)
    await onSpoilt?.(trials)
  }
  throw new ReplayerError(fault)
}
