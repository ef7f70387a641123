import { type Case, caseOf } from '../config/cases.ts'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { faultedCase, type GradeProse, gradeCase } from '../grade/grade-case.ts'
import type { GradedCase, GradedItem } from '../grade/graded-case.ts'
import { isNegativeItem } from '../judge/item-kind.ts'
import { judgeId } from '../judge/judge-types.ts'
import { type Override, readOverrides } from '../judge/override-file.ts'
import { readVerdicts } from '../judge/verdict-file.ts'
import { readAside } from '../recording/aside.ts'
import type { Change, Pins } from '../recording/pins.ts'
import { recordAdvice } from '../recording/recording.ts'
import { type SnapshotUse, totalUse } from '../recording/snapshot-use.ts'
import type { Trial } from '../recording/trial-file.ts'
import { onlyRestricts } from '../rubric/check.ts'
import { type Rubric, readRubric } from '../rubric/rubric.ts'
import { readStored, staleness, tooFewTrials } from '../run/replay.ts'
import type { Session } from '../run/session.ts'
import { messageOf, orNone } from '../system/errors.ts'
import type { Base } from './base.ts'
import { compareCase } from './compare-case.ts'
import type { Acceptances } from './conclude.ts'
import type { Control, Controls } from './control.ts'
import { type CountedTrials, countedTrials, sampleKey } from './counted-trials.ts'
import { type Effort, effortOf } from './effort.ts'
import { unvouched } from './unsealed.ts'
import { type CaseRule, type WeighedCase, weighCase } from './weigh-case.ts'

/** What all the cases of one comparison share. */
export interface Comparison extends Acceptances {
  session: Session
  base: Base
  controls: Controls
  /** The skill files that differ from the base. */
  edited: readonly string[]
}

export function overridesOf(testCase: Case | undefined): Override[] {
  return testCase ? orNone(() => readOverrides(testCase)) : []
}

/** A case as it was at the base. Its recording is taken as it is, even if the base had let it go stale. */
async function gradeOnBase(base: Base, id: string): Promise<GradedCase | undefined> {
  if (!base.ids.includes(id)) return undefined
  const testCase = caseOf(base.project, id)
  const trials = orNone(() => readStored(testCase).trials)
  return gradeCase({ testCase, rubric: readRubric(testCase), trials }, new CaseVerdicts(testCase).grade)
}

/** An agent that does nothing meets an item that only forbids or limits. */
function showsWork({ item, trials }: GradedItem, from: number): boolean {
  const asksNothing = item.checks.length ? item.checks.every(onlyRestricts) : isNegativeItem(item.text)
  return !asksNothing && trials.slice(from).some(({ outcome }) => outcome === 'pass' || outcome === 'assisted')
}

/** A case of the working tree against its base. It keeps no transcript, since every case is held until the end. */
export class GatedCase {
  readonly testCase: Case
  readonly rubric: Rubric
  readonly comparison: Comparison
  base?: Pick<GradedCase, 'testCase' | 'rubric' | 'items'> & { pins: Pins[]; effort?: Effort }
  weighed: WeighedCase = { pairs: [], watched: [], isHopeless: false }
  /** What each trial depends on. */
  pins: { pins: Pins; isLive: boolean }[] = []
  /** What each side's counted trials took. The change has none where they are all the base's. */
  efforts: { change?: Effort; control?: Effort } = {}
  /** Why it could not be compared, and what to run. */
  notes: string[] = []
  isFresh = false
  /** Whether a trial has no seal, and is not the base's. */
  isUnsealed = false
  /** Whether the budget ran out first. */
  isUnsettled = false
  /** Whether a trial that the base lacks met anything that takes work. */
  showsWork = false
  diagnoses = 0
  snapshot?: SnapshotUse
  /** How many of the change's trials count, and how many of those `record` had replaced. */
  counts = { change: 0, replaced: 0, own: 0 }
  #onBase = new Set<string | undefined>()

  private constructor(comparison: Comparison, id: string) {
    this.comparison = comparison
    this.testCase = caseOf(comparison.session.project, id)
    this.rubric = readRubric(this.testCase)
  }

  /** Compares what a case has stored. `seen` is shown the trials, for a caller that wants more of them than is kept. */
  static async replay(
    comparison: Comparison,
    id: string,
    seen?: (before: GradedCase | undefined, counted: CountedTrials | undefined) => void,
  ): Promise<GatedCase> {
    const gated = new GatedCase(comparison, id)
    const { session, base, edited } = comparison
    const before = await gradeOnBase(base, id)
    const old = before?.trials ?? []
    if (before) {
      const { testCase, rubric, items } = before
      gated.base = { testCase, rubric, items, pins: old.map(({ pins }) => pins), effort: effortOf(old) }
      gated.#onBase = new Set([...old, ...orNone(() => readAside(testCase, 'replaced'))].map(sampleKey))
    }
    let counted: CountedTrials | undefined
    try {
      const { testCase } = gated
      const { trials } = readStored(testCase)
      const changes = staleness(session.checkout, testCase, trials, edited)
      counted = changes.length ? undefined : gated.counted(trials)
      await gated.weigh(trials, counted, new CaseVerdicts(testCase), {
        changes,
        unsealed: unvouched(trials, old, session.redact),
      })
    } catch (error) {
      gated.fail(messageOf(error))
    }
    seen?.(before, counted)
    return gated
  }

  get pairs(): WeighedCase['pairs'] {
    return this.weighed.pairs
  }

  get isDraft(): boolean {
    return this.pairs.some(({ status }) => status === 'draft')
  }

  /** A pull request cannot loosen the rule that judges it, unless that is accepted. */
  get rule(): CaseRule {
    const { trials, minPassRate, gate } = this.testCase.settings
    const onBase = this.comparison.acceptRubricChanges ? undefined : this.base?.testCase.settings
    return {
      trials,
      minPassRate,
      baseMinPassRate: onBase?.minPassRate,
      isStrict: gate.strict || Boolean(onBase?.gate.strict),
      cases: this.comparison.base.ids.length,
      replaced: this.counts.replaced,
    }
  }

  /** The case's control, or why it can have none. The first call copies the whole base. */
  control(): Control | string {
    return this.comparison.controls.of(this.testCase)
  }

  /** What counts beside a fresh recording. */
  counted(recording: readonly Trial[]): CountedTrials {
    const counted = countedTrials(this.comparison.session.checkout, this.testCase, recording, this.#onBase)
    if (!counted.controls.length || this.comparison.controls.areFresh(this.testCase, counted.controls)) return counted
    const note = 'The base has changed since its controls were run, so they no longer count.'
    return { ...counted, controls: [], hasLapsed: true, notes: [...counted.notes, note] }
  }

  /**
   * Grades the trials on today's rubric and on the base's, and weighs them against the base. Without `counted`, the
   * recording is stale. With `mayControl`, controls that are missing can still be run.
   */
  async weigh(
    recording: readonly Trial[],
    counted: CountedTrials | undefined,
    verdicts: CaseVerdicts,
    { changes = [], unsealed = [], mayControl }: { changes?: Change[]; unsealed?: Trial[]; mayControl?: boolean },
  ): Promise<void> {
    const { base, testCase, rubric } = this
    const { change: trials = recording, controls = [], replaced = 0, own = 0, notes = [] } = counted ?? {}
    // The base's rubric may name a skill that this change removes, so only today's is held to today's skills.
    const skills = this.comparison.session.checkout.skillsOf(testCase)
    const after = await gradeCase({ testCase, rubric, trials, changes, skills }, verdicts.grade)
    const strict =
      base &&
      (await gradeCase(
        { ...base, trials, changes: changes.length ? [] : tooFewTrials(base.testCase, trials) },
        this.#asOnBase(base.testCase, verdicts),
      ))
    const control = controls.length
      ? (await gradeCase({ testCase, rubric, trials: controls, skills }, verdicts.grade)).items
      : mayControl || counted?.hasLapsed
        ? []
        : undefined
    const strictControl =
      base && controls.length > 0
        ? (await gradeCase({ ...base, trials: controls }, this.#asOnBase(base.testCase, verdicts))).items
        : undefined
    this.counts = { change: trials.length, replaced, own }
    this.weighed = weighCase(
      { before: base?.items, after: after.items, strict: strict?.items, control, strictControl },
      this.rule,
    )
    this.showsWork = own > 0 && after.items.some((item) => showsWork(item, trials.length - own))
    this.efforts = { change: own ? effortOf(trials) : undefined, control: effortOf(controls) }
    this.pins = recording.map((trial) => ({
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
          `fixtures/${testCase.id}/${stored?.name} has no seal and differs from the base, so it may have been edited by hand.`,
      ),
    ]
    const isCut =
      changes.length > 0 && recording.at(-1)?.source.unsettled && changes.every(({ kind }) => kind === 'trials')
    const advice = isCut ? `Go on with it: ${this.comparison.base.command('gate', '--live')}` : recordAdvice(testCase)
    this.notes = flaws.length ? [...flaws.slice(0, 8), advice] : notes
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

  fail(fault: string): void {
    const { items } = faultedCase(this.testCase, this.rubric, fault)
    const pairs = compareCase({ before: this.base?.items, after: items }).filter(({ after }) => after)
    this.weighed = { pairs, watched: [], isHopeless: true }
    this.notes = fault.split('\n')
    this.isFresh = false
  }
}
