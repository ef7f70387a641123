import path from 'node:path'
import type { Vitest } from 'vitest/node'
import { caseIds } from '../config/cases.ts'
import { isWithin } from '../system/files/walk.ts'
import { git, pathsOf } from '../system/process/git.ts'
import { casesAffectedBy, watchedPaths } from './affected.ts'
import { moduleIdOf } from './case-module.ts'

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

function relatedCases({ config }: Vitest, root: string, files: readonly string[]): string[] {
  const provider: unknown = config.experimental.vcsProvider ?? 'git'
  // `--since-last-run` looks at the times of imported modules alone, so it cannot vouch for any case.
  if (config.changed && provider === 'mtime') return caseIds(root)
  const more = config.changed && provider === 'git' ? changedInGit(root, config.changed) : []
  return more ? casesAffectedBy(root, [...files, ...more]) : caseIds(root)
}

/**
 * Makes `--changed` and `vitest related` select cases by their skills, recordings, prompts, inputs and settings.
 * vitest follows imports alone, but runs any module that is itself in `config.related`, so the cases are added there.
 */
export function selectRelatedCases(vitest: Vitest, root: string): void {
  const { config } = vitest
  const given = config.related
  // Each project of cases in one run adds its own, so an earlier accessor stays in the chain.
  const earlier = Object.getOwnPropertyDescriptor(config, 'related')
  let related: string[] | undefined
  Object.defineProperty(config, 'related', {
    configurable: true,
    enumerable: true,
    get: () => related,
    set(files: string[] | undefined): void {
      earlier?.set?.(files)
      const others: string[] = earlier?.get?.() ?? files
      related = files && [
        ...new Set([...others, ...relatedCases(vitest, root, files).map((id) => moduleIdOf(root, id))]),
      ]
    },
  })
  config.related = given
}
