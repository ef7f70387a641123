import fs from 'node:fs'
import path from 'node:path'
import type { Reporter, Vitest } from 'vitest/node'
import { caseIds } from '../config/cases.ts'
import { named } from '../report/run-summary.ts'
import { namesIn, relativeTo, statOf } from '../system/files/walk.ts'
import { forTerminal } from '../system/text/escape.ts'
import { reportersOf } from './internals.ts'

/** Names the cases that no project of a run holds, beside which the user's own tests would be green without a word. */
class LeftOut implements Reporter {
  /** The roots whose cases have a project. */
  readonly served = new Set<string>()
  readonly #vitest: Vitest

  constructor(vitest: Vitest) {
    this.#vitest = vitest
  }

  onTestRunEnd(modules: Parameters<NonNullable<Reporter['onTestRunEnd']>>[0]): void {
    const { config, projects, logger } = this.#vitest
    const shown = (root: string): string => relativeTo(config.root, path.join(root, 'cases'))
    const roots = new Set(
      [config, ...projects.map((project) => project.config)].map(({ root }) => fs.realpathSync(root)),
    )
    const lines = [...roots].flatMap((root) => {
      const ids = this.served.has(root)
        ? []
        : caseIds(root).filter((id) => statOf(path.join(root, 'cases', id, 'expected.md')))
      const remedy = config.project.length
        ? 'Add --project replayer, or leave --project out.'
        : 'Add replayer() to the vitest config beside that folder.'
      return ids.length ? `No case of ${shown(root)}/ was run: ${named(ids)}. ${remedy}` : []
    })
    const hasRun = modules.some(({ moduleId }) => moduleId.endsWith('/expected.md'))
    if (!hasRun && !lines.length && this.served.size && [...this.served].every((root) => !caseIds(root).length)) {
      const [root = ''] = this.served
      const near = namesIn(root).find((name) => name !== 'cases' && /^cases?$/i.test(name))
      lines.push(`There is no case in ${shown(root)}/.${near ? ` Rename ${near}/ to cases/.` : ''}`)
    }
    for (const line of lines) logger.error(forTerminal(`replayer: ${line}`))
  }
}

/** Has a run say which cases it leaves out. `served` is a root whose cases it does hold. */
export function sayLeftOut(vitest: Vitest, served?: string): void {
  const reporters = reportersOf(vitest)
  const reporter = reporters.find((one) => one instanceof LeftOut) ?? new LeftOut(vitest)
  if (!reporters.includes(reporter)) reporters.push(reporter)
  if (served) reporter.served.add(served)
}
