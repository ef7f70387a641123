import fs from 'node:fs'
import path from 'node:path'
import { ownCaseIds } from '../config/cases.ts'
import { type Project, SETTINGS_FILE } from '../config/project.ts'
import { openProject } from '../run/open-project.ts'
import { newFolder, removeFolder, sweepBeside } from '../sandbox/trial-folders.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { placesAbove, relativeTo, statOf } from '../system/files/walk.ts'
import { groupBy } from '../system/group.ts'
import { type GitResult, git, pathsOf } from '../system/process/git.ts'
import { forShell } from '../system/text/escape.ts'
import { plural } from '../system/text/shorten.ts'

/** The project as it was at the merge base, in a temporary folder. */
export interface Base {
  ref: string
  commit: string
  project: Project
  ids: string[]
  /** The top of the working tree. */
  top: string
  /** The base's files, by where they would be in the working tree. */
  files: string[]
  /** What differs in the working tree, uncommitted and untracked files included, as absolute paths. */
  changedFiles: string[]
  /** Those of them that are this file, or lie in this folder. */
  changedBelow(place: string): string[]
  /** Why the base is known only in part, if it is. */
  note?: string
  /** That the branch is behind its upstream, if it is. */
  lag?: string
  /** Where a file of the working tree is in the copy, once it is fetched there. */
  inCopy(file: string): string
  /** Copies these files and folders. */
  fetch(files: readonly string[]): void
  /** Makes the copy a whole checkout of the base. */
  fetchAll(): void
  /** A message without the copy's path. */
  relative(message: string): string
  /** A command of the product against this base. */
  command(name: string, ...flags: string[]): string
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

/** What has landed upstream since is no part of the comparison, so a fix there could be undone unseen. */
function lagOf(root: string, ref: string): string | undefined {
  const nameOf = (name: string): string =>
    git(root, ['rev-parse', '--verify', '--quiet', '--abbrev-ref', '--end-of-options', name]).stdout.trim()
  if (!nameOf(`refs/heads/${ref}`)) return undefined
  const upstream = nameOf(`${ref}@{upstream}`) || nameOf(`refs/remotes/origin/${ref}`)
  const count = upstream && Number(git(root, ['rev-list', '--count', `refs/heads/${ref}..${upstream}`, '--']).stdout)
  return count
    ? `${ref} is ${plural(count, 'commit')} behind ${upstream}, which the pull request will be compared with. Update it, or use --base ${upstream}.`
    : undefined
}

/** Makes `copy` a repository at `commit` that borrows the objects of `top`. Its index is already in place. */
function attach(top: string, copy: string, commit: string): void {
  const ask = (...args: string[]): string => must(git(top, ['rev-parse', ...args]), 'find its objects').stdout.trim()
  const own = path.join(copy, '.git')
  const init = ['init', '--quiet', '--template=', `--object-format=${ask('--show-object-format')}`]
  must(git(copy, init, { GIT_DIR: own, GIT_WORK_TREE: copy }), 'set up the base')
  fs.writeFileSync(path.join(own, 'objects/info/alternates'), path.resolve(top, ask('--git-path', 'objects')))
  fs.writeFileSync(path.join(own, 'HEAD'), `${commit}\n`)
  const shallow = path.resolve(top, ask('--git-path', 'shallow'))
  if (statOf(shallow)) fs.copyFileSync(shallow, path.join(own, 'shallow'))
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
  // It holds the answers, so it lies where no sandbox shows it. It goes with this process, on Ctrl-C too.
  const folder = newFolder()
  try {
    await sweepBeside(folder)
    const copy = path.join(folder, 'tree')
    const env = { GIT_INDEX_FILE: path.join(copy, '.git/index') }
    fs.mkdirSync(path.join(copy, '.git'), { recursive: true })
    const inCopy = (file: string): string => path.join(copy, path.relative(top, file))
    must(git(top, ['-c', 'core.splitIndex=false', 'read-tree', '--no-sparse-checkout', commit], env), 'read the base')
    // Trials of the base run in today's snapshots, so its own, which may be large, are never copied.
    const stored = pathsOf(must(git(top, ['ls-files', '-z'], env), 'list the base')).filter(
      (name) => !/(?:^|\/)fixtures\/[^/]+\/snapshot\//.test(name),
    )
    const left = new Set(stored)
    const copyOut = (names: readonly string[]): void => {
      const checkout = ['checkout-index', '--force', `--prefix=${copy}/`, '-z', '--stdin']
      must(git(top, checkout, env, names.join('\0')), 'copy the base')
      for (const name of names) left.delete(name)
    }
    const fetch = (files: readonly string[]): void => {
      const wanted = new Set(files.map((file) => relativeTo(top, file)))
      copyOut([...left].filter((name) => placesAbove(name).some((place) => wanted.has(place))))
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
    const below = groupBy(
      changedFiles.flatMap((file) => placesAbove(file).map((place) => ({ file, place }))),
      ({ place }) => place,
    )
    return await work({
      ...openBaseProject(root, head),
      ref,
      commit,
      top,
      ids: ownCaseIds(root),
      files: stored.map((name) => path.join(top, name)),
      changedFiles,
      changedBelow: (place) => below.get(place)?.map(({ file }) => file) ?? [],
      lag: lagOf(head.root, ref),
      inCopy,
      fetch,
      fetchAll(): void {
        copyOut([...left])
        attach(top, copy, commit)
      },
      relative: (message) => message.replaceAll(`${root}/`, '').replaceAll(`${copy}/`, ''),
      command: (name, ...flags) => ['npx replayer', name, '--base', forShell(ref), ...flags].join(' '),
    })
  } finally {
    await removeFolder(folder)
  }
}
