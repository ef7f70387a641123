import { type Case, misplacement } from '../config/cases.ts'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { faultedCase, gradeCase, withIncident } from '../grade/grade-case.ts'
import type { GradedCase } from '../grade/graded-case.ts'
import type { Judge } from '../judge/judge.ts'
import { writeVerdicts } from '../judge/verdict-file.ts'
import { salvageAsides } from '../recording/aside.ts'
import type { Checkout } from '../recording/checkout.ts'
import { type Change, changesSince, type Today } from '../recording/pins.ts'
import { readIncident, readRecording } from '../recording/recording.ts'
import { sealFlaws } from '../recording/seal.ts'
import type { Trial } from '../recording/trial-file.ts'
import type { Item, Rubric } from '../rubric/rubric.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { statOf } from '../system/files/walk.ts'
import { forShell } from '../system/text/escape.ts'
import { plural } from '../system/text/shorten.ts'
import { targetPins, targetWords } from '../target/target-types.ts'

/** The case's recording, or its incident while it has none. */
export function readStored(testCase: Case): { trials: Trial[]; isIncident: boolean } {
  const trials = readRecording(testCase)
  if (trials.length) return { trials, isIncident: false }
  const incident = readIncident(testCase)
  if (incident) return { trials: [incident], isIncident: true }
  // Recording would not help such a case.
  if (testCase.id.includes('/') || !statOf(testCase.rubricFile))
    throw new ReplayerError(misplacement(testCase.id, testCase.folder))
  const id = forShell(testCase.id)
  const remedy = testCase.settings.target
    ? `Record it: npx replayer record ${id}`
    : `Import a transcript: npx replayer import FILE --case ${id}`
  throw new ReplayerError(`There is no recording in fixtures/${testCase.id}/.\n${remedy}`)
}

export function tooFewTrials({ settings }: Case, trials: readonly Trial[]): Change[] {
  const message = `the recording has ${plural(trials.length, 'trial')}, and the "trials" setting asks for ${settings.trials}`
  return trials.length < settings.trials ? [{ kind: 'trials', message }] : []
}

/** Why trials say nothing about the checkout. Empty where they are fresh. */
export function staleness(
  checkout: Checkout,
  testCase: Case,
  trials: readonly Trial[],
  edited?: Today['edited'],
): Change[] {
  const { settings } = testCase
  const today: Today = {
    checkout,
    edited,
    target: () => ({ pins: targetPins(settings), words: targetWords(settings) }),
  }
  const changes = [
    ...trials.flatMap(({ stored }) => sealFlaws(stored, testCase)),
    ...trials.flatMap((trial) => changesSince(trial, testCase, today)),
    ...tooFewTrials(testCase, trials),
  ]
  if (trials.at(-1)?.source.unsettled)
    changes.push({
      kind: 'trials',
      message: "the gate's budget ran out, or it was stopped, before these trials settled the case",
    })
  return [...new Map(changes.map((change) => [change.message, change])).values()]
}

/** Adds the case's incident, if it has one. No item rests on it, so one that cannot be read is the postmortem's fault alone. */
export async function gradeIncident(graded: GradedCase, verdicts: CaseVerdicts): Promise<GradedCase> {
  const { testCase, rubric, skills } = graded
  try {
    const trial = readIncident(testCase)
    if (!trial) return graded
    return withIncident(graded, await gradeCase({ testCase, rubric, skills, trials: [trial] }, verdicts.grade))
  } catch (error) {
    return withIncident(graded, faultedCase(testCase, rubric, messageOf(error)))
  }
}

/** Records the verdicts on all of a case's stored trials, for its own items and `more`, and drops the rest. */
export async function saveVerdicts(
  graded: GradedCase,
  verdicts: CaseVerdicts,
  more: readonly Item[] = [],
): Promise<void> {
  const { testCase, rubric, trials, incident } = graded
  const asides = salvageAsides(testCase)
  // The offline gate grades these too, and can ask no judge.
  if (asides.length) await gradeCase({ testCase, rubric, trials: asides }, verdicts.grade)
  const transcripts = [...trials, ...asides, ...(incident?.trials ?? [])].map(({ transcript }) => transcript)
  const kept = verdicts.worthKeeping([...rubric.items, ...more], incident?.fault ? undefined : transcripts)
  if (kept) writeVerdicts(testCase, kept)
}

/** Grades what a case has stored. With a judge, missing verdicts are asked for, and recorded. */
export async function replayCase(
  checkout: Checkout,
  testCase: Case,
  rubric: Rubric,
  judge?: Judge,
): Promise<GradedCase> {
  const { trials, isIncident } = readStored(testCase)
  const changes = staleness(checkout, testCase, trials)
  // A stale item is red whatever a judge says, so none is paid to say it.
  const asked = changes.length ? undefined : judge
  const verdicts = new CaseVerdicts(testCase, asked)
  const own = await gradeCase(
    { testCase, rubric, trials, changes, skills: checkout.skillsOf(testCase) },
    verdicts.grade,
  )
  const graded = isIncident && !changes.length ? withIncident(own, own) : await gradeIncident(own, verdicts)
  if (asked) await saveVerdicts(graded, verdicts)
  return graded
}
