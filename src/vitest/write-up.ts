import type { TestModule, TestProject } from 'vitest/node'
import { named } from '../report/run-summary.ts'
import { messageOf } from '../system/errors.ts'
import { forTerminal } from '../system/text/escape.ts'
import type { Postmortem } from '../triage/postmortem/postmortem.ts'
import type { Kept, Suite } from './suite.ts'
import { metasOf, type ReplayerMeta } from './test-results.ts'

interface SuiteSource {
  /** The suite of this run, once a case has needed it. */
  readonly suite: Suite | undefined
  openSuite(): Suite
}

const suites = new WeakMap<TestProject, SuiteSource>()
const said = new WeakSet<Error | Suite>()

export function registerSuite(project: TestProject, source: SuiteSource): void {
  suites.set(project, source)
}

export function suitesOf(modules: readonly TestModule[]): Suite[] {
  return [...new Set(modules.map(({ project }) => project))].flatMap((project) => suites.get(project)?.suite ?? [])
}

/** The tests that ran, by case. A module may hold one case or many. */
function testsByCase(modules: readonly TestModule[]): Map<string, ReplayerMeta[]> {
  const cases = new Map<string, ReplayerMeta[]>()
  for (const meta of metasOf(modules)) {
    if (!meta.replayer) continue
    const tests = cases.get(meta.replayer.case) ?? []
    cases.set(meta.replayer.case, tests)
    tests.push(meta)
  }
  return cases
}

/** Whether every item ran, with the outcome that the files on this machine give. In a merge, they may be other files. */
function ranWhole({ tests }: Kept, ran: readonly ReplayerMeta[]): boolean {
  const outcomes = new Map(ran.map(({ replayer }) => [replayer?.line, replayer?.outcome]))
  return tests.every(({ line, meta }) => outcomes.get(line) === meta.replayer?.outcome)
}

/** Whether a shard graded every item on a recording. */
function ranOnRecording({ tests }: Kept, ran: readonly ReplayerMeta[]): boolean {
  const isGraded = ({ replayer }: ReplayerMeta): boolean =>
    replayer?.outcome !== 'error' && replayer?.outcome !== 'stale'
  return ran.length === tests.length && ran.some(isGraded)
}

interface Sorted {
  postmortems: Postmortem[]
  faults: string[]
  /** Cases for which the files on this machine give another result than a shard's did. */
  elsewhere: string[]
}

async function sortCases(suite: Suite, modules: readonly TestModule[]): Promise<Sorted> {
  const sorted: Sorted = { postmortems: [], faults: [], elsewhere: [] }
  for (const [id, ran] of testsByCase(modules)) {
    if (ran.some(({ replayerFlags }) => replayerFlags?.includes('live'))) continue
    const kept = await suite.run(id)
    if (!ranWhole(kept, ran)) {
      if (ranOnRecording(kept, ran)) sorted.elsewhere.push(id)
    } else if (kept.fault) sorted.faults.push(kept.fault)
    else if (kept.postmortem) sorted.postmortems.push(kept.postmortem)
  }
  return sorted
}

function missingRecordings(ids: readonly string[]): string {
  const cause = `No postmortem or issue was written for ${named(ids.toSorted())}: the files here do not give the shards' results.`
  return `${cause} Bring over what each shard wrote to fixtures/, and merge again.`
}

/**
 * Calls `write` with the cases that tracked files may be written from: none in watch mode, `live` mode or a shard,
 * and none that ran in part or is stale or unreadable. A failure to write makes the run red, and no test.
 */
export async function writeFrom(
  modules: readonly TestModule[],
  write: (suite: Suite, postmortems: Postmortem[]) => Promise<unknown>,
): Promise<void> {
  for (const project of new Set(modules.map((module) => module.project))) {
    const source = suites.get(project)
    const { config, logger } = project.vitest
    if (!source || (config.watch && !config.mergeReports) || config.shard) continue
    try {
      const suite = source.openSuite()
      const own = modules.filter((module) => module.project === project)
      const { postmortems, faults, elsewhere } = await sortCases(suite, own)
      const lines = [...faults, ...(config.mergeReports && elsewhere.length ? [missingRecordings(elsewhere)] : [])]
      if (!said.has(suite)) for (const line of lines) logger.error(forTerminal(`replayer: ${line}`))
      said.add(suite)
      if (faults.length) process.exitCode = 1
      await write(suite, postmortems)
    } catch (error) {
      process.exitCode = 1
      // Both reporters wait on the one registry, and its fault is said once.
      if (error instanceof Error && said.has(error)) continue
      if (error instanceof Error) said.add(error)
      logger.error(forTerminal(`replayer: ${messageOf(error)}`))
    }
  }
}
