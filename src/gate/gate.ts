import path from 'node:path'
import { caseOf, ownCaseIds } from '../config/cases.ts'
import { describeUntracked, untrackedInstructions } from '../recording/instruction-files.ts'
import type { Pins } from '../recording/pins.ts'
import type { SkillSet } from '../recording/skills.ts'
import { snapshotPlaces } from '../recording/snapshot-pin.ts'
import { priceOf } from '../run/estimate.ts'
import type { Session } from '../run/session.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { relativeTo } from '../system/files/walk.ts'
import { groupBy } from '../system/group.ts'
import { plural } from '../system/text/shorten.ts'
import { targetWords } from '../target/target-types.ts'
import { sumUsage } from '../transcript/usage.ts'
import type { Base } from './base.ts'
import { notesOn } from './case-notes.ts'
import { type Acceptances, comparedItem, conclude } from './conclude.ts'
import { Controls } from './control.ts'
import { missesMore, sumEfforts } from './effort.ts'
import type { ChangedSkill, ComparedCase, Exercise, GateReport } from './gate-report.ts'
import { type Comparison, GatedCase, overridesOf } from './gated-case.ts'
import { Budget, LiveCase } from './run-live.ts'
import { dependsOn, type SkillChange, skillChanges } from './skill-changes.ts'
import { mostDiagnoses } from './stopping-rule.ts'
import { taughtAnswers } from './teaching.ts'
import { addedOverrides, itemChanges, loosenedSettings, type TestChange } from './test-changes.ts'

export interface GateOptions extends Acceptances {
  live?: boolean
  budget?: number
  /** Told the diagnoses that each affected case may take, and the price of one, before any starts. */
  onEstimate?: (cases: { fewest: number; most: number; price?: number }[]) => void
}

function exercises({ testCase, pins }: GatedCase, change: SkillChange, liveOnly = false): boolean {
  return pins.some((trial) => (trial.isLive || !liveOnly) && dependsOn(change, trial.pins, testCase.settings.skills))
}

/** The files of a case that the agent is given, where they differ from the base. */
function changedPrompts({ testCase, comparison: { base } }: GatedCase): string[] {
  const own = base.changedBelow(testCase.folder).map((file) => relativeTo(testCase.folder, file))
  const given = own.filter((name) => /^(prompt\.md$|inputs\/)/.test(name))
  return base.changedBelow(snapshotPlaces(testCase).folder).length ? [...given, 'the snapshot'] : given
}

/** Whether its trials ran another target than the base's recording did. */
function hasOtherTarget({ pins, base }: GatedCase): boolean {
  const keyOf = (one?: Pins): string => JSON.stringify([one?.target, one?.targetFiles])
  return base?.pins[0]?.target !== undefined && keyOf(base.pins[0]) !== keyOf(pins[0]?.pins)
}

/** The files that a case's target names, where they differ from the base and some trial holds no hash of them. */
function unpinnedTargetChanges({ checkout, project }: Session, base: Base, { testCase, pins }: GatedCase): string[] {
  if (pins.every((trial) => trial.pins.targetFiles)) return []
  const { names } = checkout.targetFiles(testCase, targetWords(testCase.settings))
  return names.filter((name) => base.changedBelow(path.resolve(project.root, name)).length > 0)
}

/** What the agent may depend on, and no recording would show an edit to. */
function blindSpots(session: Session, base: Base, all: readonly GatedCase[], tracked: readonly SkillSet[]): string[] {
  const { root } = session.project
  const instructions = untrackedInstructions(root, tracked).map((name) => {
    const hasChanged = base.changedFiles.includes(path.resolve(root, name))
    return `${hasChanged ? `${name} changed, and was not tested. ` : ''}${describeUntracked(name)}`
  })
  const unpinned = all.flatMap((one) => unpinnedTargetChanges(session, base, one))
  const scripts = [...groupBy(unpinned, (name) => name)].map(
    ([name, { length }]) =>
      `The target's ${name} changed, which the imported or older recordings of ${plural(length, 'case')} cannot show. Test it with --live.`,
  )
  return [...instructions, ...scripts]
}

/** Whether its stored trials may not speak for the change, or leave open whether that made it worse. */
function isAffected(one: GatedCase, skills: readonly SkillChange[]): boolean {
  const { session, base } = one.comparison
  const isOpen = one.pairs.some(({ status }) => ['regression', 'new-failure', 'unsettled', 'untested'].includes(status))
  return (
    !one.isFresh ||
    one.isUnsealed ||
    (one.counts.own > 0 && (isOpen || one.efforts.control !== undefined || hasOtherTarget(one))) ||
    unpinnedTargetChanges(session, base, one).length > 0 ||
    skills.some((change) => exercises(one, change)) ||
    (one.base !== undefined && changedPrompts(one).length > 0)
  )
}

async function runAffected(all: GatedCase[], skills: SkillChange[], options: GateOptions): Promise<void> {
  const wanted = all.filter(
    (one) => !one.isDraft && isAffected(one, skills) && !one.rubric.items.some(({ problem }) => problem),
  )
  const affected = wanted.filter(({ testCase }) => testCase.settings.target)
  if (wanted.length && !affected.length)
    throw new ReplayerError('--live needs an agent to run. Set "target" in replayer.yaml.')
  const plans = await Promise.all(
    affected.map(async (gated) => {
      const live = new LiveCase(gated)
      await live.resume().catch((error: unknown) => gated.fail(messageOf(error)))
      return { gated, live }
    }),
  )
  options.onEstimate?.(
    plans.map(({ gated: { testCase, rule, comparison }, live }) => ({
      fewest: live.batch.length,
      most: live.batch.length && mostDiagnoses(rule, !comparison.controls.lack(testCase)),
      price: priceOf(comparison.session, testCase),
    })),
  )
  const budget = new Budget(options.budget)
  await Promise.all(plans.map(({ live }) => live.settle(budget)))
}

/** Cases that meet nothing would not have shown a harm. */
function testsNothing(cases: readonly GatedCase[]): boolean {
  const isSilent = (one: GatedCase): boolean =>
    one.isFresh && !one.showsWork && !one.pairs.some(({ status }) => status === 'regression')
  return cases.some(({ counts }) => counts.own > 0) && cases.every(isSilent)
}

function bestExercise(change: SkillChange, exercising: readonly GatedCase[]): Exercise {
  const fresh = exercising.filter(({ isFresh }) => isFresh)
  if (fresh.some((one) => exercises(one, change, true))) return 'live'
  if (fresh.length) return 'imported'
  return exercising.length ? 'stale' : 'none'
}

function changedSkill(change: SkillChange, all: readonly GatedCase[]): ChangedSkill {
  const exercising = all.filter((one) => !one.isDraft && exercises(one, change))
  return {
    file: change.file,
    coverage: bestExercise(change, exercising),
    cases: exercising.map(({ testCase }) => testCase.id),
    untested: testsNothing(exercising) || undefined,
  }
}

function testChangesOf(gated: GatedCase, said: readonly string[]): TestChange[] {
  const { testCase, base: before, pairs } = gated
  const overrides = addedOverrides(overridesOf(before?.testCase), overridesOf(testCase))
  const ofItems = pairs.flatMap((pair) => itemChanges(testCase.id, pair, overrides))
  const settings = before
    ? loosenedSettings(before.testCase.settings, testCase.settings).filter((what) => !said.includes(what))
    : []
  const prompts = before ? changedPrompts(gated).map((name) => `changed ${name}`) : []
  return [...ofItems, ...[...settings, ...prompts].map((what) => ({ case: testCase.id, what, hides: false }))]
}

function comparedCase(gated: GatedCase, accepted: GateOptions, hasSkillChange: boolean): ComparedCase {
  const { testCase, base, pairs, efforts, diagnoses, isDraft, isUnsettled } = gated
  const items = pairs.map((pair) => comparedItem(pair, accepted))
  return {
    id: testCase.id,
    status: isDraft ? 'draft' : base ? 'compared' : 'new',
    blocks:
      isUnsettled || (gated.isUnsealed && !isDraft && !accepted.acceptUnverified) || items.some((item) => item.blocks),
    diagnoses,
    notes: isDraft ? [] : notesOn(gated, accepted.live ?? false, hasSkillChange),
    snapshot: gated.snapshot,
    missesMore: missesMore(efforts.change, efforts.control) || undefined,
    items,
  }
}

/** The sets of skills that the project and its cases track, and what has changed in them. */
export function compareSkills(
  session: Session,
  base: Base,
  accepted: Acceptances = {},
): { tracked: SkillSet[]; skills: SkillChange[]; comparison: Comparison } {
  const { project, checkout } = session
  const owners = [project, ...ownCaseIds(project.root).map((id) => caseOf(project, id))]
  const tracked = [...new Set(owners.map((owner) => checkout.skillsOf(owner)))]
  const baseSettings = [base.project.settings, ...base.ids.map((id) => caseOf(base.project, id).settings)]
  const skills = skillChanges(project.root, base, [...owners.map(({ settings }) => settings), ...baseSettings], tracked)
  const { acceptRubricChanges } = accepted
  const controls = new Controls(session, base, skills)
  return {
    tracked,
    skills,
    comparison: { session, base, controls, acceptRubricChanges, edited: skills.map(({ file }) => file) },
  }
}

/** Compares the working tree with a base. With `live`, the affected cases are run first, and recorded. */
export async function gate(session: Session, base: Base, options: GateOptions): Promise<GateReport> {
  const { project } = session
  const ids = ownCaseIds(project.root)
  const { tracked, skills, comparison } = compareSkills(session, base, options)
  if (!tracked.some(({ files }) => files.length)) {
    throw new ReplayerError(
      'No skill is tracked, so the gate could not notice an edit to one. Set "skills" in replayer.yaml.',
    )
  }
  const all: GatedCase[] = []
  for (const id of ids) all.push(await GatedCase.replay(comparison, id))
  if (options.live) await runAffected(all, skills, options)

  const deleted = base.ids.filter((id) => !ids.includes(id))
  const loosened = base.ids.length ? loosenedSettings(base.project.settings, project.settings) : []
  const stillTracked = new Set(tracked.flatMap(({ files }) => files.map((file) => file.path)))
  const changedSkills = skills.map((change) => changedSkill(change, all))
  const rerun = all.filter(({ efforts, isDraft }) => efforts.change && !isDraft)
  const blocksDeletion = !options.acceptRubricChanges
  return conclude(
    {
      base: { ref: base.ref, commit: base.commit },
      live: options.live ?? false,
      ...(options.live && { usage: { agent: sumUsage(session.trialUsages), judge: session.judgeUsage } }),
      sides: {
        change: sumEfforts(rerun.map(({ efforts }) => efforts.change)),
        control: sumEfforts(rerun.map(({ efforts }) => efforts.control)),
        recorded: sumEfforts(rerun.map((one) => one.base?.effort)),
      },
      testChanges: [
        ...deleted.map((id) => ({ case: id, what: 'deleted the case', hides: true })),
        ...loosened.map((what) => ({ what, hides: false })),
        ...all.flatMap((one) => testChangesOf(one, loosened)),
      ],
      taught: taughtAnswers(
        skills,
        all.map(({ testCase, rubric }) => ({ id: testCase.id, rubric })),
      ),
      skills: changedSkills,
      cases: [
        ...all.map((one) => comparedCase(one, options, skills.length > 0)),
        ...deleted.map(
          (id): ComparedCase => ({ id, status: 'deleted', blocks: blocksDeletion, diagnoses: 0, notes: [], items: [] }),
        ),
      ],
      notes: [
        ...[base.lag ?? [], base.note ?? []].flat(),
        ...(base.ids.length ? [] : ['The base has no cases, so every case is new.']),
        ...blindSpots(session, base, all, tracked),
      ],
      untested: [
        ...changedSkills.flatMap(({ file, untested, coverage }) => (untested && coverage === 'live' ? file : [])),
        ...(testsNothing(rerun.filter(hasOtherTarget)) ? ['the target'] : []),
        ...rerun
          .filter((one) => one.pairs.some(({ status }) => status === 'untested') && testsNothing([one]))
          .flatMap((one) =>
            changedPrompts(one)
              .slice(0, 1)
              .map((name) => `${name} of ${one.testCase.id}`),
          ),
      ],
      unsealed: all.filter(({ isUnsealed, isDraft }) => isUnsealed && !isDraft).length,
      unsettled: all.filter(({ isUnsettled }) => isUnsettled).length,
      untracked: skills.filter(({ file, exists }) => exists && !stillTracked.has(file)).map(({ file }) => file),
    },
    options,
  )
}
