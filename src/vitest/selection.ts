import path from 'node:path'
import type { TestProject, TestSpecification, Vitest } from 'vitest/node'
import { caseIds } from '../config/cases.ts'
import type { Rubric } from '../rubric/rubric.ts'
import { isWithin, relativeTo } from '../system/files/walk.ts'
import { git, pathsOf } from '../system/process/git.ts'
import { casesAffectedBy, watchedPaths } from './affected.ts'
import { moduleIdOf } from './case-modules.ts'
import { addRelated, changeProvider, excludedByFlag, replaceFileSearch } from './internals.ts'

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
  const isExcluded = excludedByFlag(project)
  replaceFileSearch(project, (filters) => {
    const all = caseIds(root).map((id) => [id, moduleIdOf(root, id)] as const)
    const modules = new Map(all.filter(([, moduleId]) => !isExcluded(moduleId)))
    for (const [id, moduleId] of modules) caseOfModule.set(moduleId, id)
    const selected = filters.flatMap((filter) => {
      const location = path.resolve(filter)
      const named = path.dirname(location) === path.join(root, 'cases') ? path.basename(location) : filter
      return modules.get(named) ?? [...modules.values()].filter(containing(filter, root))
    })
    return filters.length ? [...new Set(selected)] : [...modules.values()]
  })
}

/**
 * What git says has changed, or undefined where it cannot say. vitest's own list leaves out the old name of a moved
 * file, and on version 4 it garbles names that are not ASCII and is empty for a mistyped ref.
 */
function changedInGit(root: string, since: string | true): string[] | undefined {
  const up = git(root, ['rev-parse', '--show-cdup'])
  if (!up.ok) return undefined
  const top = path.resolve(root, up.stdout.trim())
  const diff = ['diff', '--name-only', '--no-renames', '-z']
  const lists = [
    [...diff, '--cached'],
    ['ls-files', '-z', '--others', '--modified', '--exclude-standard'],
    ...(since === true ? [] : [[...diff, '--end-of-options', `${since}...HEAD`, '--']]),
  ].map((args) => git(top, args))
  if (lists.some(({ ok }) => !ok)) return undefined
  const isUnseen = (location: string): boolean =>
    !isWithin(top, location) || git(top, ['check-ignore', '--quiet', '--', location]).ok
  return [...lists.flatMap(pathsOf).map((name) => path.join(top, name)), ...watchedPaths(root).filter(isUnseen)]
}

function relatedCases(vitest: Vitest, root: string, files: readonly string[]): string[] {
  const { config } = vitest
  const provider = changeProvider(vitest)
  // `--since-last-run` looks at the times of imported modules alone, so it cannot vouch for any case.
  if (config.changed && provider === 'mtime') return caseIds(root)
  const more = config.changed && provider === 'git' ? changedInGit(root, config.changed) : []
  return more ? casesAffectedBy(root, [...files, ...more]) : caseIds(root)
}

/** Makes `--changed` and `vitest related` select cases by their skills, recordings, prompts, inputs and settings. */
export function selectRelatedCases(vitest: Vitest, root: string): void {
  addRelated(vitest, (files) => relatedCases(vitest, root, files).map((id) => moduleIdOf(root, id)))
}

function filtersOf({ project: { vitest }, testLines = [], testNamePattern }: TestSpecification): {
  lines: number[]
  name?: RegExp
  hasTags: boolean
} {
  const name = testNamePattern ?? vitest.getGlobalTestNamePattern()
  return { lines: testLines, name, hasTags: Boolean(vitest.config.tagsFilter?.length) }
}

export function isFiltered(specification: TestSpecification): boolean {
  const { lines, name, hasTags } = filtersOf(specification)
  return lines.length > 0 || name !== undefined || hasTags
}

/** Whether any of a case's tests survives the run's filters. Where that is not certain, the case waits to be asked for. */
export function selectsAnItem(specification: TestSpecification, { items }: Rubric): boolean {
  const { lines, name, hasTags } = filtersOf(specification)
  return (
    !hasTags &&
    items.some(({ line, title }) => (!lines.length || lines.includes(line)) && (!name || title.search(name) >= 0))
  )
}
