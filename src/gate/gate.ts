import { caseIds, caseOf } from '../config/cases.ts'
import type { Pins } from '../recording/pins.ts'
import { recordAdvice } from '../recording/recording.ts'
import type { Session } from '../run/session.ts'
import { ReplayerError } from '../system/errors.ts'
import { isWithin, relativeTo } from '../system/files/walk.ts'
import { forShell } from '../system/text/escape.ts'
import type { Base } from './base.ts'
import type { Row } from './compare-case.ts'
import { type Acceptances, conclude, itemReport } from './conclude.ts'
import type { CaseReport, GateReport, SkillReport } from './gate-report.ts'
import { GatedCase, readBaseCase } from './gated-case.ts'
import { dependsOn, type SkillChange, skillChanges } from './skill-changes.ts'
import { Budget, firstTrials, trialsToBeSure } from './stopping-rule.ts'
import { addedOverrides, itemChanges, loosenedSettings, type TestChange } from './test-changes.ts'

export interface GateOptions extends Acceptances {
  live?: boolean
  budget?: number
  /** Told how many cases will run live, and the fewest diagnoses that takes, before any starts. */
  onEstimate?: (cases: number, fewest: number) => void
}

/** What is kept of a case while the others are judged. It holds no transcript. */
interface Judged {
  gated: GatedCase
  rows: Row[]
  pins: { pins: Pins; isLive: boolean }[]
  notes: string[]
  isFresh: boolean
  diagnoses: number
  isUnsettled?: boolean
}

const isDraft = ({ rows }: Judged): boolean => rows.some(({ status }) => status === 'draft')

async function judgeOffline(gated: GatedCase): Promise<Judged> {
  const { testCase } = gated
  const { trials, changes, fault } = gated.stored()
  const rows = fault ? gated.faulted(fault) : await gated.compare(trials, changes.length > 0)
  const failing = rows.flatMap(({ status, after }) =>
    after && (status === 'regression' || status === 'new-failure') ? after : [],
  )
  const more = failing.length ? trialsToBeSure(failing, testCase.settings.minPassRate) : 0
  const howToAdd = testCase.settings.target
    ? `Add some: npx replayer record ${forShell(testCase.id)} --more ${more}`
    : `Import more runs, or set a target and run: npx replayer record ${forShell(testCase.id)} --more ${more}`
  const notes = [
    ...(fault ? fault.split('\n') : changes.slice(0, 8).map(({ message }) => `${message}.`)),
    ...(changes.length ? [recordAdvice(testCase)] : []),
    ...(more ? [`The trials are too few to be sure that this is not noise. ${howToAdd}`] : []),
  ]
  const pins = trials.map((trial) => ({ pins: trial.pins, isLive: trial.source.kind === 'live' }))
  return { gated, rows, pins, notes, isFresh: !fault && !changes.length, diagnoses: 0 }
}

function covers({ gated, pins }: Judged, change: SkillChange, liveOnly = false): boolean {
  return pins.some(
    (trial) => (trial.isLive || !liveOnly) && dependsOn(change, trial.pins, gated.testCase.settings.skills),
  )
}

/** The files of a case that the agent is given, where they differ from the base. */
function changedPrompts({ changedFiles }: Base, { testCase }: GatedCase): string[] {
  const own = changedFiles.filter((file) => isWithin(testCase.folder, file))
  return own.map((file) => relativeTo(testCase.folder, file)).filter((name) => /^(prompt\.md$|inputs\/)/.test(name))
}

async function runAffected(
  session: Session,
  base: Base,
  all: Judged[],
  skills: SkillChange[],
  options: GateOptions,
): Promise<void> {
  const isAffected = (one: Judged): boolean =>
    !one.isFresh ||
    skills.some((change) => covers(one, change)) ||
    (one.gated.base !== undefined && changedPrompts(base, one.gated).length > 0)
  const wanted = all.filter(
    (one) => !isDraft(one) && isAffected(one) && !one.gated.rubric.items.some(({ problem }) => problem),
  )
  const affected = wanted.filter(({ gated }) => gated.testCase.settings.target)
  if (wanted.length && !affected.length)
    throw new ReplayerError('--live needs an agent to run. Set "target" in replayer.yaml.')
  options.onEstimate?.(
    affected.length,
    affected.reduce((sum, { gated }) => sum + firstTrials(gated.testCase.settings), 0),
  )
  const { gateLive } = await import('./live-gate.ts')
  const budget = new Budget(options.budget ?? Number.POSITIVE_INFINITY)
  await Promise.all(
    affected.map(async (one) => {
      const live = await gateLive(session, one.gated, budget, options.acceptRubricChanges ?? false)
      one.isUnsettled = !live || live.outOfBudget
      if (live) {
        const pins = live.fault ? one.pins : live.trials.map((trial) => ({ pins: trial.pins, isLive: true }))
        Object.assign(one, {
          rows: live.rows,
          pins,
          notes: live.fault?.split('\n') ?? [],
          isFresh: !live.fault,
          diagnoses: live.trials.length,
        })
      }
      if (one.isUnsettled) one.notes.push('The budget ran out before this case was settled.')
    }),
  )
}

function skillReport(change: SkillChange, all: readonly Judged[]): SkillReport {
  const covering = all.filter((one) => !isDraft(one) && covers(one, change))
  const fresh = covering.filter(({ isFresh }) => isFresh)
  const coverage = fresh.some((one) => covers(one, change, true))
    ? 'live'
    : fresh.length
      ? 'imported'
      : covering.length
        ? 'stale'
        : 'none'
  return { file: change.file, coverage, cases: covering.map(({ gated }) => gated.testCase.id) }
}

function testChangesOf({ gated, rows }: Judged, base: Base, said: readonly string[]): TestChange[] {
  const { testCase, base: before } = gated
  const overrides = addedOverrides(before?.overrides ?? [], gated.overrides())
  const ofItems = rows.flatMap((row) => itemChanges(testCase.id, row, overrides))
  const settings = before
    ? loosenedSettings(before.testCase.settings, testCase.settings).filter((what) => !said.includes(what))
    : []
  const prompts = before ? changedPrompts(base, gated).map((name) => `changed ${name}`) : []
  return [...ofItems, ...[...settings, ...prompts].map((what) => ({ case: testCase.id, what, hides: false }))]
}

function caseReport(one: Judged, accepted: Acceptances): CaseReport {
  const { gated, rows, notes, diagnoses, isUnsettled = false } = one
  const items = rows.map((row) => itemReport(row, accepted))
  const status = isDraft(one) ? 'draft' : gated.base ? 'compared' : 'new'
  return {
    id: gated.testCase.id,
    status,
    blocks: isUnsettled || items.some((item) => item.blocks),
    diagnoses,
    notes: status === 'draft' ? [] : notes,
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
  const all: Judged[] = []
  for (const id of ids) all.push(await judgeOffline(new GatedCase(session, id, await readBaseCase(base, id))))
  if (options.live) await runAffected(session, base, all, skills, options)

  const deleted = base.ids.filter((id) => !ids.includes(id))
  const loosened = base.ids.length ? loosenedSettings(base.project.settings, project.settings) : []
  const stillTracked = new Set(tracked.flatMap(({ files }) => files.map(({ path }) => path)))
  const blocksDeletion = !options.acceptRubricChanges
  return conclude(
    {
      base: { ref: base.ref, commit: base.commit },
      live: options.live ?? false,
      testChanges: [
        ...deleted.map((id) => ({ case: id, what: 'deleted the case', hides: true })),
        ...loosened.map((what) => ({ what, hides: false })),
        ...all.flatMap((one) => testChangesOf(one, base, loosened)),
      ],
      skills: skills.map((change) => skillReport(change, all)),
      cases: [
        ...all.map((one) => caseReport(one, options)),
        ...deleted.map(
          (id): CaseReport => ({ id, status: 'deleted', blocks: blocksDeletion, diagnoses: 0, notes: [], items: [] }),
        ),
      ],
      notes: [
        ...(base.note ? [base.note] : []),
        ...(base.ids.length ? [] : ['The base has no cases, so every case is new.']),
      ],
      unsettled: all.filter(({ isUnsettled }) => isUnsettled).length,
      untracked: skills.filter(({ file, exists }) => exists && !stillTracked.has(file)).map(({ file }) => file),
    },
    options,
  )
}
