// A bare `replayer`. It reads files and grades nothing, so it never says how a case would do.
import path from 'node:path'
import { type Case, caseIds, caseOf, frozenOnly, ownCaseIds } from '../config/cases.ts'
import { redactorOf } from '../config/credentials.ts'
import { isUntouchedExample } from '../config/example.ts'
import { findRoot, type Project, SETTINGS_FILE } from '../config/project.ts'
import { Checkout } from '../recording/checkout.ts'
import { readIncident, readRecording } from '../recording/recording.ts'
import { snapshotPlaces } from '../recording/snapshot-pin.ts'
import { readRubric } from '../rubric/rubric.ts'
import { openProject } from '../run/open-project.ts'
import { staleness } from '../run/replay.ts'
import { ReplayerError } from '../system/errors.ts'
import { readText, shown } from '../system/files/read.ts'
import { statOf } from '../system/files/walk.ts'
import { forShell } from '../system/text/escape.ts'
import { plural } from '../system/text/shorten.ts'
import { gateWorkflow, unreachableInstall, workflowCommand } from './ci.ts'
import { PLUGIN_ADVICE, vitestConfigIn } from './init.ts'
import { redactOutput, say, tell } from './output.ts'

const MOST_NAMED = 3

/** What a case may lack, in the order in which it is shown. */
const LACKS = {
  broken: 'with an error',
  checklist: 'frozen, with no checklist',
  draft: 'with TODO items',
  unrecorded: 'unrecorded',
  stale: 'stale',
  prompt: 'with no prompt.md',
  snapshot: 'with no snapshot',
}

type Lack = keyof typeof LACKS
type Next = readonly [why: string, command: string]

interface Standing {
  project: Project
  ids: string[]
  lacking: (lack: Lack) => string[]
  skills: number
  hasSkills: boolean
  workflow?: string
}

function recordingLack(checkout: Checkout, testCase: Case): Lack | undefined {
  const recorded = readRecording(testCase)
  const trials = recorded.length ? recorded : [readIncident(testCase) ?? []].flat()
  if (!trials.length) return 'unrecorded'
  return staleness(checkout, testCase, trials).length ? 'stale' : undefined
}

function lacksOf(checkout: Checkout, testCase: Case): Lack[] {
  try {
    const { items } = readRubric(testCase)
    const lacks: (Lack | false | undefined)[] = [
      items.some(({ problem, draft }) => problem && !draft) && 'broken',
      items.some(({ draft }) => draft) && 'draft',
      recordingLack(checkout, testCase),
      !readText(path.join(testCase.folder, 'prompt.md'))?.trim() && 'prompt',
      !statOf(snapshotPlaces(testCase).folder) && 'snapshot',
    ]
    return lacks.flatMap((lack) => lack || [])
  } catch (error) {
    if (error instanceof ReplayerError) return ['broken']
    throw error
  }
}

function standingOf(project: Project): Standing {
  const checkout = new Checkout(project.root)
  const cases = ownCaseIds(project.root).map((id) => caseOf(project, id))
  const lacks = new Map<string, Lack[]>([
    ...cases.map((one): [string, Lack[]] => [one.id, lacksOf(checkout, one)]),
    ...frozenOnly(project.root).map((id): [string, Lack[]] => [id, ['checklist']]),
  ])
  const ids = [...lacks.keys()]
  const sets = [...new Set([project, ...cases].map((owner) => checkout.skillsOf(owner)))]
  return {
    project,
    ids,
    lacking: (lack) => ids.filter((id) => lacks.get(id)?.includes(lack)),
    skills: new Set(sets.flatMap(({ skills }) => skills.map(({ name }) => name))).size,
    hasSkills: sets.some(({ files }) => files.length),
    workflow: gateWorkflow(project.root),
  }
}

function describe({ project, ids, lacking, skills, hasSkills, workflow }: Standing): string[] {
  const counts = (Object.keys(LACKS) as Lack[]).flatMap((lack) => {
    const some = lacking(lack)
    const more = some.length > MOST_NAMED ? ', …' : ''
    return some.length ? `         ${some.length} ${LACKS[lack]}: ${some.slice(0, MOST_NAMED).join(', ')}${more}` : []
  })
  const none = isUntouchedExample(project.root) ? 'only the example' : 'none'
  const targets = new Set([project.settings, ...project.entries.values()].flatMap(({ target }) => target?.type ?? []))
  return [
    `Cases    ${ids.length ? `${ids.length}, not graded here: npx vitest run` : none}`,
    ...counts,
    `Skills   ${hasSkills ? `${plural(skills, 'skill')} tracked` : `none tracked: set "skills" in ${SETTINGS_FILE}`}`,
    `Target   ${[...targets].join(', ') || `none: to record, set "target" in ${SETTINGS_FILE}`}`,
    `Gate     ${workflow ?? 'no workflow found'}`,
  ]
}

function nextStep({ project, ids, lacking, hasSkills, workflow }: Standing): Next {
  const config = vitestConfigIn(project.root)
  if (!config) return ['add the vitest config', 'npx replayer init']
  if (!ids.length) {
    return project.settings.target
      ? ['freeze an incident as your first case', 'npx replayer freeze ID --kubernetes']
      : ['import a past run as your first case', 'npx replayer import FILE --case ID']
  }
  if (lacking('broken').length) return ['see what is wrong', 'npx replayer doctor']
  const rubricOf = (id: string): string => shown(caseOf(project, id).rubricFile)
  const [[frozen], [draft]] = [lacking('checklist'), lacking('draft')]
  if (frozen)
    return [`look around, and write the checklist in ${rubricOf(frozen)}`, `npx replayer thaw ${forShell(frozen)}`]
  if (draft) return [`finish the TODO items in ${rubricOf(draft)}, then`, `npx vitest run cases/${forShell(draft)}`]
  const due = [...lacking('unrecorded'), ...lacking('stale')]
  const imported = due.find((id) => !caseOf(project, id).settings.target)
  if (imported) return [`import a new run of ${imported}`, `npx replayer import FILE --case ${forShell(imported)}`]
  if (due.length) return [`record ${plural(due.length, 'case')}`, 'npx replayer record --stale']
  if (!config.hasPlugin) tell(`warning: ${config.name} does not seem to load the plugin. ${PLUGIN_ADVICE}`)
  if (hasSkills && !workflow) return ['gate your pull requests', workflowCommand(project.root)]
  return ['grade the cases', 'npx vitest run']
}

export function showStatus(help: string): void {
  const root = findRoot(process.cwd())
  if (!statOf(path.join(root, SETTINGS_FILE)) && !caseIds(root).length) {
    tell(`${help}\nThere is no replayer project here. Start one: npx replayer init`)
    return
  }
  const project = openProject(root)
  redactOutput(redactorOf(project))
  const standing = standingOf(project)
  const warning = unreachableInstall(root)
  if (warning) tell(`warning: ${warning}`)
  const [why, command] = nextStep(standing)
  say([...describe(standing), '', `Next, ${why}:`, `  ${command}`, '', 'All commands: npx replayer --help'].join('\n'))
}
