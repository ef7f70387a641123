import { type Case, caseOf } from '../config/cases.ts'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { faultedCase, type GradeProse, gradeCase } from '../grade/grade-case.ts'
import type { GradedCase, Tally } from '../grade/graded-case.ts'
import { judgeId } from '../judge/judge-types.ts'
import { type Override, readOverrides } from '../judge/override-file.ts'
import { readVerdicts } from '../judge/verdict-file.ts'
import type { Change, Pins } from '../recording/pins.ts'
import { recordAdvice } from '../recording/recording.ts'
import { type SnapshotUse, totalUse } from '../recording/snapshot-use.ts'
import type { Trial } from '../recording/trial-file.ts'
import type { Rubric } from '../rubric/rubric.ts'
import { readRubric } from '../rubric/rubric.ts'
import { readStored, staleness, tooFewTrials } from '../run/replay.ts'
import { recordCase } from '../run/run-case.ts'
import { sample } from '../run/sample.ts'
import type { Session } from '../run/session.ts'
import { messageOf } from '../system/errors.ts'
import { forShell } from '../system/text/escape.ts'
import type { OpenTarget } from '../target/target-types.ts'
import type { Base } from './base.ts'
import { compareCase, guarded, type ItemPair } from './compare-case.ts'
import { type Budget, settle, trialsToBeSure } from './stopping-rule.ts'
import { unvouched } from './unsealed.ts'

/** Reads what may be damaged. The grading that needs it says so. */
function orNone<T>(read: () => T[]): T[] {
  try {
    return read()
  } catch {
    return []
  }
}

export function overridesOf(testCase: Case | undefined): Override[] {
  return testCase ? orNone(() => readOverrides(testCase)) : []
}

/** A case as it was at the base. Its recording is taken as it is, even if the base had let it go stale. */
export async function gradeOnBase(base: Base, id: string): Promise<GradedCase | undefined> {
  if (!base.ids.includes(id)) return undefined
  const testCase = caseOf(base.project, id)
  const trials = orNone(() => readStored(testCase).trials)
  return gradeCase({ testCase, rubric: readRubric(testCase), trials }, new CaseVerdicts(testCase).grade)
}

/** A case of the working tree against its base. It keeps no transcript, since every case is held until the end. */
export class GatedCase {
  readonly testCase: Case
  readonly rubric: Rubric
  readonly base?: Pick<GradedCase, 'testCase' | 'rubric' | 'items'>
  pairs: ItemPair[] = []
  /** What each trial depends on. */
  pins: { pins: Pins; isLive: boolean }[] = []
  /** Why it could not be compared, or compared surely, and what to run. */
  notes: string[] = []
  isFresh = false
  /** Whether a trial has no seal, and is not the base's. */
  isUnsealed = false
  /** Whether the budget ran out first. */
  isUnsettled = false
  diagnoses = 0
  snapshot?: SnapshotUse
  readonly #session: Session

  constructor(session: Session, id: string, base?: GradedCase) {
    this.#session = session
    this.testCase = caseOf(session.project, id)
    this.rubric = readRubric(this.testCase)
    this.base = base && { testCase: base.testCase, rubric: base.rubric, items: base.items }
  }

  get isDraft(): boolean {
    return this.pairs.some(({ status }) => status === 'draft')
  }

  /** Compares the committed recording. `before` are the base's trials, and `edited` the skill files that differ from it. */
  async replay(before: readonly Trial[], edited: readonly string[]): Promise<void> {
    const { testCase } = this
    try {
      const { trials } = readStored(testCase)
      const changes = staleness(this.#session.checkout, testCase, trials, edited)
      await this.#compare(trials, changes, new CaseVerdicts(testCase))
      this.#standOn(trials, changes, unvouched(trials, before, this.#session.redact))
      this.notes.push(...this.#adviceOnNoise())
    } catch (error) {
      this.#fail(messageOf(error))
    }
  }

  /**
   * Samples by the stopping rule, and makes every trial the case's recording.
   * One that the rule did not settle is marked, so that a replay of it is not green either.
   */
  async runLive(budget: Budget, acceptsRubricChanges: boolean): Promise<void> {
    const { testCase, rubric, base } = this
    const session = this.#session
    const verdicts = new CaseVerdicts(testCase, session.judge)
    const trials: Trial[] = []
    let target: OpenTarget | undefined
    const more = async (count: number): Promise<Tally[] | undefined> => {
      target ??= await session.openTarget(testCase)
      trials.push(...(await sample(session, { testCase, rubric, target, verdicts }, trials.length + 1, count)))
      await this.#compare(trials, [], verdicts)
      const watched = guarded(this.pairs, acceptsRubricChanges).map(({ unaided }) => unaided)
      // More trials cannot mend a broken check, or a judge that decides nothing.
      const isHopeless =
        this.pairs.some(({ status }) => status === 'error') || watched.some(({ undecided, of }) => undecided === of)
      return isHopeless ? undefined : watched
    }
    const stricter = (!acceptsRubricChanges && base?.testCase.settings.minPassRate) || 0
    const rule = { minPassRate: Math.max(testCase.settings.minPassRate, stricter), trials: testCase.settings.trials }
    const decision = await settle(more, rule, budget).catch((error: unknown) => this.#fail(messageOf(error)))
    this.isUnsettled = decision === 'out-of-budget'
    const last = trials.at(-1)
    if (decision && target && last) {
      if (this.isUnsettled) last.source.unsettled = true
      // The base's items keep their verdicts too, so that the offline gate agrees with this one.
      await recordCase(session, { testCase, rubric, target, verdicts }, trials, base?.rubric.items)
      this.#standOn(trials, [])
      this.diagnoses = trials.length
    }
    if (this.isUnsettled) this.notes.push('The budget ran out before this case was settled.')
  }

  /** Grades trials on today's rubric and on the base's, and compares both with the base's own results. */
  async #compare(trials: readonly Trial[], changes: readonly Change[], verdicts: CaseVerdicts): Promise<void> {
    const { base, testCase, rubric } = this
    // The base's rubric may name a skill that this change removes, so only today's is held to today's skills.
    const skills = this.#session.checkout.skillsOf(testCase)
    const after = await gradeCase({ testCase, rubric, trials, changes, skills }, verdicts.grade)
    const strict =
      base &&
      (await gradeCase(
        { ...base, trials, changes: changes.length ? [] : tooFewTrials(base.testCase, trials) },
        this.#asOnBase(base.testCase, verdicts),
      ))
    this.pairs = compareCase({ before: base?.items, after: after.items, strict: strict?.items })
  }

  #asOnBase(onBase: Case, verdicts: CaseVerdicts): GradeProse {
    const { settings } = onBase
    const hasSameJudge = judgeId(settings.judge) === judgeId(this.testCase.settings.judge)
    const source = hasSameJudge ? verdicts : new CaseVerdicts({ ...this.testCase, settings })
    return source.withPrecedents(
      orNone(() => readVerdicts(onBase)),
      overridesOf(onBase),
    )
  }

  #standOn(trials: readonly Trial[], changes: readonly Change[], unsealed: readonly Trial[] = []): void {
    const { id } = this.testCase
    this.pins = trials.map((trial) => ({
      pins: trial.pins,
      isLive: trial.source.kind === 'live' && !unsealed.includes(trial),
    }))
    this.isFresh = !changes.length
    this.snapshot = this.isFresh ? totalUse(trials) : undefined
    this.isUnsealed = unsealed.length > 0
    const flaws = [
      ...changes.map(({ message }) => `${message}.`),
      ...unsealed.map(
        ({ stored }) =>
          `fixtures/${id}/${stored?.name} has no seal and differs from the base, so it may have been edited by hand.`,
      ),
    ]
    this.notes = flaws.length ? [...flaws.slice(0, 8), recordAdvice(this.testCase)] : []
  }

  #fail(fault: string): undefined {
    const { items } = faultedCase(this.testCase, this.rubric, fault)
    this.pairs = compareCase({ before: this.base?.items, after: items }).filter(({ after }) => after)
    this.notes = fault.split('\n')
    this.isFresh = false
  }

  #adviceOnNoise(): string[] {
    const { id, settings } = this.testCase
    const failing = this.pairs.flatMap(({ status, after }) =>
      after && (status === 'regression' || status === 'new-failure') ? after.unaided : [],
    )
    const more = trialsToBeSure(failing, settings.minPassRate)
    const how = settings.target ? 'Add some' : 'Import more runs, or set a target and run'
    const command = `npx replayer record ${forShell(id)} --more ${more}`
    return more ? [`The trials are too few to be sure that this is not noise. ${how}: ${command}`] : []
  }
}
