import path from 'node:path'
import { caseIds, caseOf } from '../config/cases.ts'
import { describeUntracked, untrackedInstructions } from '../recording/instruction-files.ts'
import type { SkillSet } from '../recording/skills.ts'
import { snapshotPlaces } from '../recording/snapshot-pin.ts'
import type { Session } from '../run/session.ts'
import { ReplayerError } from '../system/errors.ts'
import { isWithin, relativeTo } from '../system/files/walk.ts'
import { groupBy } from '../system/group.ts'
import { plural } from '../system/text/shorten.ts'
import { targetWords } from '../target/target-types.ts'
import { sumUsage } from '../transcript/usage.ts'
import type { Base } from './base.ts'
import { type Acceptances, comparedItem, conclude } from './conclude.ts'
import type { ChangedSkill, ComparedCase, Exercise, GateReport } from './gate-report.ts'
import { GatedCase, gradeOnBase, overridesOf } from './gated-case.ts'
import { dependsOn, type SkillChange, skillChanges } from './skill-changes.ts'
import { Budget, firstTrials } from './stopping-rule.ts'
import { addedOverrides, itemChanges, loosenedSettings, type TestChange } from './test-changes.ts'

export interface GateOptions extends Acceptances {
  live?: boolean
  budget?: number
  /** Told how many cases will run live, and the fewest diagnoses that takes, before any starts. */
  onEstimate?: (cases: number, fewest: number) => void
}

function exercises({ testCase, pins }: GatedCase, change: SkillChange, liveOnly = false): boolean {
  return pins.some((trial) => (trial.isLive || !liveOnly) && dependsOn(change, trial.pins, testCase.settings.skills))
}

/** The files of a case that the agent is given, where they differ from the base. */
function changedPrompts({ changedFiles }: Base, { testCase }: GatedCase): string[] {
  const own = changedFiles.filter((file) => isWithin(testCase.folder, file))
  const given = own
    .map((file) => relativeTo(testCase.folder, file))
    .filter((name) => /^(prompt\.md$|inputs\/)/.test(name))
  const { folder } = snapshotPlaces(testCase)
  return changedFiles.some((file) => isWithin(folder, file)) ? [...given, 'the snapshot'] : given
}

/** The files that a case's target names, where they differ from the base and some trial holds no hash of them. */
function unpinnedTargetChanges(
  { checkout, project }: Session,
  { changedFiles }: Base,
  { testCase, pins }: GatedCase,
): string[] {
  if (pins.every((trial) => trial.pins.targetFiles)) return []
  const { names } = checkout.targetFiles(testCase, targetWords(testCase.settings))
  return names.filter((name) => changedFiles.some((file) => isWithin(path.resolve(project.root, name), file)))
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

async function runAffected(
  session: Session,
  base: Base,
  all: GatedCase[],
  skills: SkillChange[],
  options: GateOptions,
): Promise<void> {
  const isAffected = (one: GatedCase): boolean =>
    !one.isFresh ||
    one.isUnsealed ||
    unpinnedTargetChanges(session, base, one).length > 0 ||
    skills.some((change) => exercises(one, change)) ||
    (one.base !== undefined && changedPrompts(base, one).length > 0)
  const wanted = all.filter(
    (one) => !one.isDraft && isAffected(one) && !one.rubric.items.some(({ problem }) => problem),
  )
  const affected = wanted.filter(({ testCase }) => testCase.settings.target)
  if (wanted.length && !affected.length)
    throw new ReplayerError('--live needs an agent to run. Set "target" in replayer.yaml.')
  options.onEstimate?.(
    affected.length,
    affected.reduce((sum, { testCase }) => sum + firstTrials(testCase.settings), 0),
  )
  const budget = new Budget(options.budget ?? Number.POSITIVE_INFINITY)
  await Promise.all(affected.map((one) => one.runLive(budget, options.acceptRubricChanges ?? false)))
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
  }
}

function testChangesOf(gated: GatedCase, base: Base, said: readonly string[]): TestChange[] {
  const { testCase, base: before, pairs } = gated
  const overrides = addedOverrides(overridesOf(before?.testCase), overridesOf(testCase))
  const ofItems = pairs.flatMap((pair) => itemChanges(testCase.id, pair, overrides))
  const settings = before
    ? loosenedSettings(before.testCase.settings, testCase.settings).filter((what) => !said.includes(what))
    : []
  const prompts = before ? changedPrompts(base, gated).map((name) => `changed ${name}`) : []
  return [...ofItems, ...[...settings, ...prompts].map((what) => ({ case: testCase.id, what, hides: false }))]
}

function comparedCase(gated: GatedCase, accepted: Acceptances): ComparedCase {
  const { testCase, base, pairs, notes, diagnoses, isDraft, isUnsettled } = gated
  const items = pairs.map((pair) => comparedItem(pair, accepted))
  return {
    id: testCase.id,
    status: isDraft ? 'draft' : base ? 'compared' : 'new',
    blocks:
      isUnsettled || (gated.isUnsealed && !isDraft && !accepted.acceptUnverified) || items.some((item) => item.blocks),
    diagnoses,
    notes: isDraft ? [] : notes,
    snapshot: gated.snapshot,
    items,
  }
}

/** Compares the working tree with a base. With `live`, the affected cases are run first, and recorded. */
export async function gate(session: Session, base: Base, options: GateOptions): Promise<GateReport> {
  const { project, checkout } = session
  const ids = caseIds(project.root)
  const owners = [project, ...ids.map((id) => caseOf(project, id))]
  const tracked = [...new Set(owners.map((owner) => checkout.skillsOf(owner)))]
  if (!tracked.some(({ files }) => files.length)) {
    throw new ReplayerError(
      'No skill is tracked, so the gate could not notice an edit to one. Set "skills" in replayer.yaml.',
    )
  }
  const baseSettings = [base.project.settings, ...base.ids.map((id) => caseOf(base.project, id).settings)]
  const skills = skillChanges(project.root, base, [...owners.map(({ settings }) => settings), ...baseSettings], tracked)
  const edited = skills.map(({ file }) => file)
  const all: GatedCase[] = []
  for (const id of ids) {
    const before = await gradeOnBase(base, id)
    const gated = new GatedCase(session, id, before)
    await gated.replay(before?.trials ?? [], edited)
    all.push(gated)
  }
  if (options.live) await runAffected(session, base, all, skills, options)

  const deleted = base.ids.filter((id) => !ids.includes(id))
  const loosened = base.ids.length ? loosenedSettings(base.project.settings, project.settings) : []
  const stillTracked = new Set(tracked.flatMap(({ files }) => files.map((file) => file.path)))
  const blocksDeletion = !options.acceptRubricChanges
  return conclude(
    {
      base: { ref: base.ref, commit: base.commit },
      live: options.live ?? false,
      ...(options.live && { usage: { agent: sumUsage(session.trialUsages), judge: session.judgeUsage } }),
      testChanges: [
        ...deleted.map((id) => ({ case: id, what: 'deleted the case', hides: true })),
        ...loosened.map((what) => ({ what, hides: false })),
        ...all.flatMap((one) => testChangesOf(one, base, loosened)),
      ],
      skills: skills.map((change) => changedSkill(change, all)),
      cases: [
        ...all.map((one) => comparedCase(one, options)),
        ...deleted.map(
          (id): ComparedCase => ({ id, status: 'deleted', blocks: blocksDeletion, diagnoses: 0, notes: [], items: [] }),
        ),
      ],
      notes: [
        ...(base.note ? [base.note] : []),
        ...(base.ids.length ? [] : ['The base has no cases, so every case is new.']),
        ...blindSpots(session, base, all, tracked),
      ],
      unsealed: all.filter(({ isUnsealed, isDraft }) => isUnsealed && !isDraft).length,
      unsettled: all.filter(({ isUnsettled }) => isUnsettled).length,
      untracked: skills.filter(({ file, exists }) => exists && !stillTracked.has(file)).map(({ file }) => file),
    },
    options,
  )
}
