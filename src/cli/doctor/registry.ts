import type { Session } from '../../run/session.ts'
import { ReplayerError } from '../../system/errors.ts'
import { type Observation, ok, problem, warning } from '../../system/observation.ts'
import { forShell } from '../../system/text/escape.ts'
import { oneLine, plural } from '../../system/text/shorten.ts'
import { findClashes, readBase } from '../../triage/registry/clashes.ts'
import { planFile, REGISTRY_PATH, readPlan, readRegistry } from '../../triage/registry/entries.ts'
import { knownMarks } from '../../triage/registry/ids.ts'
import type { DoctorOptions, Examination } from './examination.ts'

function* examine(root: string, base: string | undefined): Iterable<Observation> {
  const entries = readRegistry(root)
  const clashes = findClashes(entries, base === undefined ? undefined : readBase(root, base))
  const remedy = `Run: npx replayer renumber${base === undefined ? '' : ` --base ${forShell(base)}`}`
  for (const { entry, keeper } of clashes) {
    const other = keeper ? `"${oneLine(keeper.title, 80)}"` : `another issue on ${base}`
    yield problem(`${entry.id} is the ID of both "${oneLine(entry.title, 80)}" and ${other}. ${remedy}`)
  }
  for (const entry of entries) {
    if (!entry.fix_plan || entry.status !== 'open' || entry.github_issue || readPlan(root, entry) !== undefined)
      continue
    const fault = planFile(root, entry) ? 'does not exist. Write it' : 'is outside issues/ and is never read. Move it'
    yield warning(`The plan of ${entry.id}, ${oneLine(entry.fix_plan)}, ${fault}, or remove fix_plan.`)
  }
  const ids = new Set(entries.map(({ id }) => id))
  for (const mark of knownMarks(root).filter(({ id }) => !ids.has(id))) {
    yield warning(`cases/${mark.case}/expected.md:${mark.line}: ${mark.id} is not in ${REGISTRY_PATH}. Correct the ID.`)
  }
  if (entries.length && !clashes.length) yield ok(`${plural(entries.length, 'issue')} in ${REGISTRY_PATH}.`)
}

export const examineRegistry: Examination = function* ({ project }: Session, options: DoctorOptions) {
  try {
    yield* examine(project.root, options.base)
  } catch (error) {
    if (!(error instanceof ReplayerError)) throw error
    yield problem(error.message)
  }
}
