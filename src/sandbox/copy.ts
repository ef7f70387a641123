import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { ReplayerError } from '../system/errors.ts'
import { isCredential } from '../system/files/walk.ts'
import { git } from '../system/process/git.ts'
import { launcher } from '../system/process/programs.ts'
import { type CommandResult, runCommand } from '../system/process/run-command.ts'
import { decodeLoosely } from '../system/text/encoding.ts'
import { oneLine } from '../system/text/shorten.ts'
import { copyEntry, joinPaths, list, type RawPath, readable, splitPaths } from './tree.ts'

interface Call {
  tree?: string
  input?: Buffer | string
  env?: Record<string, string>
  /** An exit code besides 0 that is an answer. */
  allow?: number
}

/** A git directory of our own. It reads none of the user's configuration, runs no hook and converts no file. */
export class PrivateGit {
  readonly #folder: string

  constructor(folder: string, objectFormat: string) {
    this.#folder = folder
    fs.mkdirSync(path.join(folder, 'info'), { recursive: true })
    this.run(['init', '--quiet', '--template=', '--initial-branch=main', `--object-format=${objectFormat}`])
    // This file outranks every .gitattributes.
    fs.writeFileSync(path.join(folder, 'info/attributes'), '* -text -ident !eol !filter !diff !working-tree-encoding\n')
  }

  run(args: readonly string[], { tree, input, env, allow }: Call = {}): Buffer {
    const settings = [
      'core.looseCompression=0',
      'gc.auto=0',
      'maintenance.auto=false',
      'user.name=replayer',
      'user.email=replayer@localhost',
    ]
    const run = launcher().sync('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], {
      cwd: tree ?? this.#folder,
      input,
      maxBuffer: 1 << 30,
      env: this.#environment({ GIT_WORK_TREE: tree, ...env }),
    })
    if (run.status === 0 || run.status === allow) return run.stdout
    const cause = oneLine(run.stderr?.length ? decodeLoosely(run.stderr) : (run.error?.message ?? ''), 500)
    throw new ReplayerError(`\`git ${args[0]}\` failed on the sandbox's copy: ${cause}`)
  }

  /** For what a model asks, which may take long or print much. */
  read(args: readonly string[], env: Record<string, string>, signal: AbortSignal): Promise<CommandResult> {
    const options = { cwd: this.#folder, env: this.#environment(env), timeoutSeconds: 60, mostBytes: 2 ** 24, signal }
    return runCommand(['git', '-c', 'core.quotePath=false', ...args], options)
  }

  #environment(more: Record<string, string | undefined>): Record<string, string | undefined> {
    return {
      PATH: process.env.PATH?.split(path.delimiter).filter(path.isAbsolute).join(path.delimiter),
      GIT_DIR: this.#folder,
      GIT_CONFIG_GLOBAL: os.devNull,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_ATTR_NOSYSTEM: '1',
      ...more,
    }
  }
}

export interface Source {
  folder: string
  /** With it, the copy is this commit's tree of the folder. Without, it is the folder's files. */
  commit?: string
}

export type LeftOut = (file: RawPath) => boolean

/** What is left out of a copy: credential files, .git at any depth, and the omitted folders. */
export function leftOut(omit: readonly string[]): LeftOut {
  const folders = omit.map((folder) => path.posix.join(folder, '/'))
  return (raw) => {
    const file = readable(raw)
    return folders.some((folder) => `${file}/`.startsWith(folder)) || isCredential(file)
  }
}

export function revParse({ folder, commit }: Source, ...args: string[]): string {
  const { ok, stdout, stderr } = git(folder, ['rev-parse', ...args])
  if (ok) return stdout.trim()
  throw new ReplayerError(`Cannot copy ${folder} at ${commit}: ${stderr} Check that the folder is committed.`)
}

/** Fills `copy`, which must not exist yet, only reading the source. It returns a private git directory, made at `store`. */
export function copySource(source: Source, copy: string, store: string, isLeftOut: LeftOut): PrivateGit {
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
