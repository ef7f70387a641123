import type { Plugin, TestProjectInlineConfiguration } from 'vitest/config'
import type { TestProject } from 'vitest/node'
import { IssuesReporter } from '../../reporters/issues-reporter.ts'
import { PostmortemReporter } from '../../reporters/postmortem-reporter.ts'
import { SummaryReporter } from '../../reporters/summary-reporter.ts'
import { ReplayerError } from '../system/errors.ts'
import { packageFile } from '../system/files/walk.ts'
import type { Host } from './host.ts'
import { reportersOf, restoreConfig, runLast, STANDS_ALONE } from './internals.ts'
import { sayLeftOut } from './left-out.ts'
import { selectCasesExactly, selectRelatedCases } from './selection.ts'
import { watchDependencies } from './watching.ts'

const WORKER = packageFile('dist/src/vitest/worker/').replaceAll('\\', '/')

/** A worker only awaits the main process, so one is enough and needs no isolation, and time limits belong to the diagnosis. */
const FIXED = { pool: 'threads', isolate: false, maxWorkers: 1, testTimeout: 0, fsModuleCache: false } as const

function rubricModules(host: Host): Plugin {
  return {
    name: 'vitest-replayer:rubrics',
    enforce: 'pre',
    resolveId(id): string | undefined {
      return [id, `${host.root}${id}`].find((candidate) => host.modules.known.has(candidate))
    },
    load: { filter: { id: /\/expected\.md$/ }, handler: (id) => host.compile(id) },
    configureVitest: ({ project }) => attach(host, project),
  }
}

/** Cases get a vitest project of their own, so that the user's tests keep their pool, isolation and set-up files. */
export function casesProject(host: Host, name: string): TestProjectInlineConfiguration {
  return {
    ...STANDS_ALONE,
    root: host.root,
    envDir: false,
    plugins: [rubricModules(host)],
    test: {
      ...FIXED,
      name,
      include: ['cases/*/expected.md'],
      environment: `${WORKER}environment.js`,
      runner: `${WORKER}runner.js`,
      environmentOptions: { channel: host.channel },
      server: { deps: { external: [/\/vitest\/worker\/[\w-]+\.js$/] } },
    },
  }
}

export function attach(host: Host, project: TestProject): void {
  const { vitest } = project
  restoreConfig(project, FIXED)
  runLast(project)
  try {
    host.attach(project)
  } catch (error) {
    if (error instanceof ReplayerError) error.stack = error.message
    throw error
  }
  sayLeftOut(vitest, host.root)
  selectCasesExactly(project, host.root, host.modules.known)
  selectRelatedCases(vitest, host.root)
  if (vitest.config.watch) watchDependencies(vitest, host.root, host.suite?.session.mode)
  const reporters = reportersOf(vitest)
  reporters.push(host)
  for (const Reporter of [IssuesReporter, PostmortemReporter, SummaryReporter]) {
    if (!reporters.some((reporter) => reporter instanceof Reporter)) reporters.push(new Reporter())
  }
}
