import { type Case, promptOf } from '../config/cases.ts'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { dataSources } from '../grade/data-sources.ts'
import { type CaseRun, concludeRun, gradeCase, staleness } from '../grade/grade-case.ts'
import { gradeRound } from '../grade/grade-trial.ts'
import { loadedSkillFolders } from '../recording/loaded-skills.ts'
import { skillPins, targetPins } from '../recording/pins.ts'
import { writeRecording } from '../recording/recording.ts'
import type { Trial } from '../recording/trial-file.ts'
import type { Rubric } from '../rubric/rubric.ts'
import { withDeadline } from '../system/deadline.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { openTarget } from '../target/open-target.ts'
import type { Target } from '../target/target.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { Dialogue, keepPartial } from './dialogue.ts'
import { askForCall, nextFollowUp } from './follow-ups.ts'
import type { Activity } from './progress.ts'
import { verifySkills } from './reported-skills.ts'
import type { Session } from './session.ts'

export interface LiveOptions {
  /** A remote Investibook, in place of the configured target. */
  profile?: string
  /** In place of the configured target, such as a workspace that already exists. */
  target?: Target
  followUps?: number
}

/** Runs one case against its agent. */
export class LiveCase {
  readonly verdicts: CaseVerdicts
  readonly #session: Session
  readonly #case: Case
  readonly #rubric: Rubric
  readonly #options: LiveOptions
  /** Whether the agent is an Investibook, by setting or by flag. */
  readonly #isInvestibook: boolean
  #target?: Promise<Target>

  constructor(session: Session, testCase: Case, rubric: Rubric, options: LiveOptions = {}) {
    this.#session = session
    this.#case = testCase
    this.#rubric = rubric
    this.#options = options
    this.#isInvestibook = Boolean(options.profile ?? options.target) || testCase.settings.target?.type === 'investibook'
    this.verdicts = new CaseVerdicts(session, testCase, true)
  }

  /** Runs `count` more trials, each a separate sample. If one fails, so does the case: no trial is dropped. */
  async sample(earlier: readonly Trial[], count: number): Promise<Trial[]> {
    const numbers = Array.from({ length: count }, (_, index) => earlier.length + index + 1)
    const settled = await Promise.allSettled(numbers.map((number) => this.#session.diagnose(() => this.#trial(number))))
    const trials = [...earlier, ...settled.flatMap((one) => (one.status === 'fulfilled' ? one.value : []))]
    const failed = settled.find((one) => one.status === 'rejected')
    if (!failed) return trials
    if (trials.length > earlier.length)
      keepPartial(this.#session, `${this.#case.id}-finished-trials`, trials.slice(earlier.length))
    throw new ReplayerError(this.#session.redact(messageOf(failed.reason)))
  }

  async grade(trials: Trial[]): Promise<CaseRun> {
    const run = { testCase: this.#case, rubric: this.#rubric, trials }
    const changes = staleness(this.#session, this.#case, trials)
    return { ...run, result: await gradeCase(this.#session, run, changes, this.verdicts.grade) }
  }

  /** Grades the trials and, in `record` mode, makes them the case's recording. */
  async finish(trials: Trial[]): Promise<CaseRun> {
    const records = this.#session.mode === 'record'
    // The transcripts go first: they cost the most, and a judge can be asked again.
    if (records) writeRecording(this.#case, trials)
    return concludeRun(this.#session, await this.grade(trials), this.verdicts, records)
  }

  async #trial(number: number): Promise<Trial> {
    const { progress } = this.#session
    const activity = progress.begin(`${this.#case.id} trial ${number}`)
    try {
      const trial = await this.#converse(number, activity)
      progress.end(activity, 'done')
      return trial
    } catch (error) {
      progress.end(activity, 'failed')
      throw error
    }
  }

  async #converse(trial: number, activity: Activity): Promise<Trial> {
    const { project, checkout, redact } = this.#session
    const { id, folder, settings } = this.#case
    // Hashed before the agent runs, so that an edit made meanwhile leaves the recording stale.
    const [skills, files, prompt] = [
      checkout.skillsOf(this.#case),
      checkout.caseFiles(this.#case),
      promptOf(this.#case),
    ]
    this.#target ??= Promise.resolve(
      this.#options.target ?? openTarget(project, this.#case, redact, this.#options.profile),
    )
    const target = await this.#target
    const conversation = await withDeadline(settings.timeout, this.#session.signal, (signal) =>
      target.open({ case: id, trial, folder, signal }),
    )
    const skillsVerified = verifySkills(project.root, skills, conversation.skills)
    const dialogue = new Dialogue(this.#session, conversation, activity)
    await dialogue.say(prompt)
    for (let left = this.#options.followUps ?? settings.followUps; left > 0; left--) {
      const message = await this.#followUp(dialogue.transcript)
      if (!message) break
      await dialogue.say(message)
    }
    const { transcript } = dialogue
    const ranAsConfigured = this.#isInvestibook === (settings.target?.type === 'investibook')
    return {
      source: { kind: 'live', workspace: conversation.workspace, recordedAt: new Date().toISOString(), skillsVerified },
      pins: {
        ...skillPins(skills, loadedSkillFolders(transcript, skills.skills)),
        case: files,
        target: ranAsConfigured ? targetPins(this.#case) : undefined,
      },
      transcript,
    }
  }

  async #followUp(transcript: Transcript): Promise<string | undefined> {
    const { items } = this.#rubric
    const { coverage } = this.#case.settings
    const grades = await gradeRound(items, transcript, transcript.rounds.length, this.verdicts.grade)
    const judgeFailed = items.some(
      (item, index) => !item.problem && !item.checks.length && grades[index]?.result === 'error',
    )
    const sources =
      transcript.showsCalls && !judgeFailed && (coverage || this.#isInvestibook) ? dataSources(coverage) : []
    const gaps = sources
      .filter((source) => !source.isCovered(transcript))
      .map(({ call, description }) =>
        call ? askForCall(call, undefined, items) : `Check ${description}, then give your full conclusion.`,
      )
    return nextFollowUp(items, grades, transcript, gaps)
  }
}
