import path from 'node:path'
import type { TestProject } from 'vitest/node'
import { caseIds } from '../config/cases.ts'
import { relativeTo } from '../system/files/walk.ts'
import { moduleIdOf } from './case-module.ts'

/** vitest's own rule: a part of the path, in any letter case, as typed or as seen from the current folder. */
function containing(filter: string, root: string): (moduleId: string) => boolean {
  const resolved = relativeTo(root, path.resolve(filter)) + (filter.endsWith('/') ? '/' : '')
  const parts = [filter.replaceAll('\\', '/'), resolved.replace(/^\/$/, '')].map((part) => part.toLowerCase())
  return (moduleId) => parts.some((part) => relativeTo(root, moduleId).toLowerCase().includes(part))
}

/**
 * Makes a filter that names a case select that case alone. vitest's filters are substrings, so `cases/X` would also
 * run `X0`. It also adds the cases that vitest's own search cannot find or load, so that they are red and not absent.
 */
export function selectCasesExactly(project: TestProject, root: string, caseOfModule: Map<string, string>): void {
  const glob = project.globTestFiles.bind(project)
  const excluded = project.vitest.config.cliExclude
  project.config.exclude = [...project.config.exclude, ...(excluded ?? [])]
  project.globTestFiles = async (filters = []) => {
    // vitest keeps its own list, from which watch mode tells a test file from any other.
    if (project.vitest.config.watch) await glob()
    const ids = caseIds(root).filter((id) => !excluded || project.matchesTestGlob(moduleIdOf(root, id)))
    const modules = new Map(ids.map((id) => [id, moduleIdOf(root, id)]))
    for (const [id, moduleId] of modules) caseOfModule.set(moduleId, id)
    const selected = filters.flatMap((filter) => {
      const location = path.resolve(filter)
      const named = path.dirname(location) === path.join(root, 'cases') ? path.basename(location) : filter
      const exact = modules.get(named)
      return exact ?? [...modules.values()].filter(containing(filter, root))
    })
    return { testFiles: filters.length ? [...new Set(selected)] : [...modules.values()], typecheckTestFiles: [] }
  }
}
