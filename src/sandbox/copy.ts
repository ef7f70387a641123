import fs from 'node:fs'
import path from 'node:path'
import { CREDENTIALS } from '../agents/tools/file-access.ts'
import { ReplayerError } from '../system/errors.ts'
import { isFolder } from '../system/files/walk.ts'
import { git } from '../system/process/git.ts'
import { PrivateGit } from './private-git.ts'
import { copyEntry, joinPaths, list, type RawPath, readable, splitPaths } from './tree.ts'

export interface Source {
  folder: string
  /** With it, the copy is this commit's tree of the folder. Without, it is the folder's files. */
  commit?: string
}

export type LeftOut = (file: RawPath) => boolean

/** What is in neither the copy nor a snapshot: credential files, .git at any depth, and the omitted folders. */
export function leftOut(omit: readonly string[]): LeftOut {
  const folders = omit.map((folder) => path.posix.join(folder, '/'))
  return (raw) => {
    const file = readable(raw)
    return (
      folders.some((folder) => `${file}/`.startsWith(folder)) || file.split('/').some((name) => CREDENTIALS.test(name))
    )
  }
}

function revParse({ folder, commit }: Source, ...args: string[]): string {
  const { ok, stdout, stderr } = git(folder, ['rev-parse', ...args])
  if (ok) return stdout.trim()
  throw new ReplayerError(`Cannot copy ${folder} at ${commit}: ${stderr} Check that the folder is committed.`)
}

/** Fills `copy`, which must not exist yet, only reading the source. It returns a private git directory, made at `store`. */
export function copySource(source: Source, copy: string, store: string, isLeftOut: LeftOut): PrivateGit {
  if (!isFolder(source.folder))
    throw new ReplayerError(`${source.folder} is not a folder. Check investigate.repository.`)
  if (!source.commit) {
    const folder = fs.realpathSync(source.folder)
    // The temporary folder may lie inside the source.
    const own = fs.statSync(path.dirname(store), { bigint: true })
    const files = list(folder, (file, stat) => !isLeftOut(file) && !(stat.ino === own.ino && stat.dev === own.dev))
    for (const [file, stat] of files) copyEntry(folder, copy, file, stat)
    return new PrivateGit(store, 'sha1')
  }
  const id = revParse(source, '--verify', '--end-of-options', `${source.commit}:./`)
  const env = {
    GIT_OBJECT_DIRECTORY: path.resolve(source.folder, revParse(source, '--git-path', 'objects')),
    GIT_INDEX_FILE: path.join(store, 'source-index'),
  }
  const own = new PrivateGit(store, revParse(source, '--show-object-format'))
  fs.mkdirSync(copy)
  own.run(['read-tree', id], { tree: copy, env })
  const files = splitPaths(own.run(['ls-files', '-z'], { tree: copy, env })).filter((file) => !isLeftOut(file))
  own.run(['checkout-index', '-z', '--stdin'], { tree: copy, env, input: joinPaths(files) })
  return own
}

/** Where a subfolder lies in its repository, and the text of the .gitignore in each folder above it. */
export interface OuterRules {
  prefix: string
  texts: Map<string, string>
}

export function outerRules(source: Source): OuterRules {
  const prefix = source.commit ? revParse(source, '--show-prefix') : ''
  const folders = prefix
    .split('/')
    .slice(0, -1)
    .map((_, depth, names) => names.slice(0, depth).join('/'))
  const files = folders.map((folder) => path.posix.join(folder, '.gitignore'))
  return {
    prefix,
    texts: new Map(
      files.map((file) => [file, git(source.folder, ['cat-file', 'blob', `${source.commit}:${file}`]).stdout]),
    ),
  }
}

/**
 * Makes the repository that commands see, in the folder above the copy, and returns the files that it tracks.
 * It has one commit, since the real history holds what was left out. Once a command has run, we never use it again.
 */
export function commitCopy(copy: string, withIgnored: boolean): Set<RawPath> {
  const view = new PrivateGit(path.join(copy, '../.git'), 'sha1')
  view.run(['config', 'core.bare', 'false'])
  view.run(['config', 'core.worktree', `../${path.basename(copy)}`])
  view.run(['add', '--all', ...(withIgnored ? ['--force'] : [])], { tree: copy })
  view.run(['commit', '--quiet', '--allow-empty', '--message=The code under investigation'], { tree: copy })
  return new Set(splitPaths(view.run(['ls-files', '-z'], { tree: copy })))
}
