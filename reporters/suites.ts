import type { TestModule, TestProject } from 'vitest/node'
import { messageOf } from '../src/system/errors.ts'
import { forTerminal } from '../src/system/text/escape.ts'
import type { Review } from '../src/triage/review.ts'
import type { CaseReport, Suite } from '../src/triage/suite.ts'
import { metaOf, type ReplayerMeta } from './meta.ts'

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
  for (const test of modules.flatMap((module) => [...module.children.allTests()])) {
    const meta = metaOf(test)
    if (!meta.replayer) continue
    const tests = cases.get(meta.replayer.case) ?? []
    cases.set(meta.replayer.case, tests)
    tests.push(meta)
  }
  return cases
}

/** Whether every item ran, with the outcome that the files on this machine give. In a merge, they may be other files. */
function ranWhole({ result }: CaseReport, tests: readonly ReplayerMeta[]): boolean {
  const outcomes = new Map(tests.map(({ replayer }) => [replayer?.line, replayer?.outcome]))
  return result.items.every(({ item, outcome }) => outcomes.get(item.line) === outcome)
}

/** Whether a shard graded the whole case on a recording, and the files on this machine give another result. */
function ranOnOtherFiles(report: CaseReport, tests: readonly ReplayerMeta[]): boolean {
  const graded = tests.filter(({ replayer }) => replayer?.outcome !== 'error' && replayer?.outcome !== 'stale')
  return graded.length > 0 && tests.length === report.result.items.length && !ranWhole(report, tests)
}

async function sortCases(
  suite: Suite,
  modules: readonly TestModule[],
): Promise<{ reviews: Review[]; elsewhere: string[] }> {
  const reviews: Review[] = []
  const elsewhere: string[] = []
  for (const [id, tests] of testsByCase(modules)) {
    if (tests.some(({ replayerFlags }) => replayerFlags?.includes('live'))) continue
    const report = await suite.report(id)
    if (report.review && ranWhole(report, tests)) reviews.push(report.review)
    else if (ranOnOtherFiles(report, tests)) elsewhere.push(id)
  }
  return { reviews, elsewhere: elsewhere.sort() }
}

function missingRecordings(ids: readonly string[]): string {
  const named = ids.slice(0, 5).join(', ') + (ids.length > 5 ? ` and ${ids.length - 5} more` : '')
  const cause = `No postmortem or issue was written for ${named}: the files here do not give the shards' results.`
  return `replayer: ${cause} Bring over what each shard wrote to fixtures/, and merge again.`
}

/**
 * Calls `write` with the cases that tracked files may be written from: none in watch mode, `live` mode or a shard,
 * and none that ran in part or is stale or unreadable. A failure to write makes the run red.
 */
export async function writeFrom(
  modules: readonly TestModule[],
  write: (suite: Suite, reviews: Review[]) => Promise<unknown>,
): Promise<void> {
  for (const project of new Set(modules.map((module) => module.project))) {
    const source = suites.get(project)
    const { config, logger } = project.vitest
    if (!source || (config.watch && !config.mergeReports) || config.shard) continue
    try {
      const suite = source.openSuite()
      const own = modules.filter((module) => module.project === project)
      const { reviews, elsewhere } = await sortCases(suite, own)
      if (config.mergeReports && elsewhere.length && !said.has(suite)) {
        said.add(suite)
        logger.error(forTerminal(missingRecordings(elsewhere)))
      }
      await write(suite, reviews)
    } catch (error) {
      process.exitCode = 1
      // Both reporters wait on the one registry, and its fault is said once.
      if (error instanceof Error && said.has(error)) continue
      if (error instanceof Error) said.add(error)
      logger.error(forTerminal(`replayer: ${messageOf(error)}`))
    }
  }
}
