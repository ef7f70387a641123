import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { caseIds } from '../config/cases.ts'
import { type Project, SETTINGS_FILE } from '../config/project.ts'
import { openProject } from '../run/open-project.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { relativeTo } from '../system/files/walk.ts'
import { type GitResult, git, pathsOf } from '../system/process/git.ts'
import { forShell } from '../system/text/escape.ts'

/** The project as it was at the merge base, in a temporary folder. */
export interface Base {
  ref: string
  commit: string
  project: Project
  ids: string[]
  /** What differs in the working tree, uncommitted and untracked files included, as absolute paths. */
  changedFiles: string[]
  /** Why the base is known only in part, if it is. */
  note?: string
  /** Where a file of the working tree is in the copy, once it is fetched there. */
  fetch(files: readonly string[]): (file: string) => string
}

function must(result: GitResult, what: string): GitResult {
  if (!result.ok) throw new ReplayerError(`git could not ${what}: ${result.stderr}`)
  return result
}

function mergeBase(root: string, ref: string): string {
  const commitOf = (name: string): string =>
    git(root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`]).stdout.trim()
  const isShallow = git(root, ['rev-parse', '--is-shallow-repository']).stdout.trim() === 'true'
  const deepen = 'This clone is shallow: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`.'
  const tip = commitOf(ref) || commitOf(`origin/${ref}`)
  if (!tip) {
    const fetch = `Check its spelling, or fetch it: git fetch origin ${forShell(ref.replace(/^origin\//, ''))}`
    throw new ReplayerError(
      `The base "${ref}" is not a branch, tag or commit here. ${fetch}${isShallow ? `\n${deepen}` : ''}`,
    )
  }
  const commit = git(root, ['merge-base', tip, 'HEAD']).stdout.trim()
  if (commit) return commit
  throw new ReplayerError(
    `HEAD and "${ref}" have no commit in common. ${isShallow ? deepen : 'Name the branch that this one started from.'}`,
  )
}

function openBaseProject(root: string, head: Project): Pick<Base, 'project' | 'note'> {
  try {
    return { project: openProject(root, head.env) }
  } catch (error) {
    const cause = messageOf(error).replaceAll(`${root}/`, '')
    return {
      project: { ...head, root },
      note: `The base's settings cannot be read, so today's stand in for them. ${cause}`,
    }
  }
}

/** Runs `work` on the merge base of `ref` and HEAD. The repository, its index included, is only read. */
export async function withBase<T>(head: Project, ref: string, work: (base: Base) => Promise<T>): Promise<T> {
  const located = git(head.root, ['rev-parse', '--show-toplevel'])
  if (!located.ok)
    throw new ReplayerError(
      `A base is read from git, and this folder is in no repository that git can open. ${located.stderr}`,
    )
  const top = located.stdout.trim()
  const commit = mergeBase(head.root, ref)
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-base-')))
  try {
    const [copy, env] = [path.join(folder, 'tree'), { GIT_INDEX_FILE: path.join(folder, 'index') }]
    const inCopy = (file: string): string => path.join(copy, path.relative(top, file))
    must(git(top, ['read-tree', '--no-sparse-checkout', commit], env), 'read the base')
    // Trials of the base run in today's snapshots, so its own, which may be large, are never copied.
    const stored = pathsOf(must(git(top, ['ls-files', '-z'], env), 'list the base')).filter(
      (name) => !/(?:^|\/)fixtures\/[^/]+\/snapshot\//.test(name),
    )
    const fetch = (files: readonly string[]): typeof inCopy => {
      const wanted = files.map((file) => relativeTo(top, file))
      const names = stored.filter((name) => wanted.some((one) => name === one || name.startsWith(`${one}/`)))
      must(
        git(top, ['checkout-index', '--force', `--prefix=${copy}/`, '-z', '--stdin'], env, names.join('\0')),
        'copy the base',
      )
      return inCopy
    }
    fetch([SETTINGS_FILE, 'cases', 'fixtures'].map((name) => path.join(head.root, name)))
    const changed = [
      ...pathsOf(
        must(
          git(top, ['diff', '--name-only', '--no-renames', '-z', commit, '--'], { GIT_OPTIONAL_LOCKS: '0' }),
          'compare with the base',
        ),
      ),
      ...pathsOf(must(git(top, ['ls-files', '--others', '--exclude-standard', '-z']), 'list new files')),
    ]
    const root = inCopy(head.root)
    const changedFiles = changed.map((name) => path.join(top, name))
    return await work({ ref, commit, ids: caseIds(root), changedFiles, fetch, ...openBaseProject(root, head) })
  } finally {
    fs.rmSync(folder, { recursive: true, force: true })
  }
}
