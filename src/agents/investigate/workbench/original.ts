import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { type LeftOut, revParse, type Source } from '../../../sandbox/copy.ts'
import { PrivateGit } from '../../../sandbox/private-git.ts'
import {
  copyEntry,
  joinPaths,
  type Listing,
  listOwn,
  locate,
  type RawPath,
  readable,
  removeTree,
  splitPaths,
} from '../../../sandbox/tree.ts'
import { ReplayerError } from '../../../system/errors.ts'
import { MOST_FILE_BYTES } from '../../../system/files/read.ts'
import { git as runGit } from '../../../system/process/git.ts'
import { type Blob, type Change, patchOf } from './patch.ts'
import type { ChangedFile, Snapshot } from './workbench.ts'

/** Where a subfolder lies in its repository, and the text of the .gitignore in each folder above it. */
interface OuterRules {
  prefix: string
  texts: Map<string, string>
}

function outerRules(source: Source): OuterRules {
  const prefix = source.commit ? revParse(source, '--show-prefix') : ''
  const folders = prefix
    .split('/')
    .slice(0, -1)
    .map((_, depth, names) => names.slice(0, depth).join('/'))
  const files = folders.map((folder) => path.posix.join(folder, '.gitignore'))
  return {
    prefix,
    texts: new Map(
      files.map((file) => [file, runGit(source.folder, ['cat-file', 'blob', `${source.commit}:${file}`]).stdout]),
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

interface Options {
  copy: string
  /** A folder that commands cannot see. */
  vault: string
  git: PrivateGit
  /** The source's own files, as opposed to what set-up left. */
  tracked: Set<RawPath>
  isLeftOut: LeftOut
  source: Source
}

/** Longer than a tick of the clock that stamps files, so that a later write cannot carry the same stamp. */
const TICK_MS = 15

function isBlob(stat: fs.BigIntStats | undefined): stat is fs.BigIntStats {
  return Boolean(stat?.isFile() || stat?.isSymbolicLink())
}

/** No command can set a change time, so an entry with the same one was not touched. */
function isUntouched(then: fs.BigIntStats | undefined, now: fs.BigIntStats | undefined): boolean {
  if (!then || !now || then.mode !== now.mode) return false
  return (
    now.isDirectory() ||
    (then.ino === now.ino && then.ctimeNs === now.ctimeNs && then.mtimeNs === now.mtimeNs && then.size === now.size)
  )
}

function blobAt(root: string, file: RawPath, stat: fs.BigIntStats | undefined): Blob | undefined {
  if (!isBlob(stat)) return undefined
  if (stat.isSymbolicLink()) return { mode: '120000', bytes: fs.readlinkSync(locate(root, file), 'buffer') }
  return { mode: stat.mode & 0o100n ? '100755' : '100644', bytes: fs.readFileSync(locate(root, file)) }
}

/** The copy as it was just after set-up, kept where no command can reach it. */
export class Original {
  readonly #options: Options
  readonly #outer: OuterRules
  readonly #files: string
  /** Only the original's .gitignore files. */
  readonly #rules: string
  /** Each entry of the copy, as it was when it last matched the original. */
  readonly #stamps: Listing

  constructor(options: Options) {
    const { copy, vault, source } = options
    const outer = outerRules(source)
    this.#options = options
    this.#outer = outer
    this.#files = path.join(vault, 'original')
    this.#rules = path.join(vault, 'rules')
    this.#stamps = new Map([...listOwn(copy)].filter(([, stat]) => stat.isDirectory() || isBlob(stat)))
    const inner = path.join(this.#rules, outer.prefix)
    fs.mkdirSync(inner, { recursive: true })
    for (const [file, text] of outer.texts) fs.writeFileSync(path.join(this.#rules, file), text)
    for (const [file, stat] of this.#stamps) {
      copyEntry(copy, this.#files, file, stat)
      if (!stat.isFile() || path.basename(file) !== '.gitignore') continue
      fs.mkdirSync(locate(inner, path.dirname(file)), { recursive: true })
      copyEntry(copy, inner, file, stat)
    }
  }

  snapshot(only: (file: ChangedFile) => boolean = () => true): Snapshot {
    const { copy, git } = this.#options
    const now = listOwn(copy)
    const files: ChangedFile[] = []
    const changes: Change[] = []
    let size = 0
    for (const file of this.#touched(now)) {
      const [was, is] = [this.#stamps.get(file), now.get(file)]
      const changed: ChangedFile = {
        path: readable(file),
        kind: !isBlob(was) ? 'added' : isBlob(is) ? 'modified' : 'deleted',
      }
      if (!only(changed)) continue
      if (size + Number(is?.size ?? 0) > MOST_FILE_BYTES)
        throw new ReplayerError(`With ${changed.path}, the changes are too large for a patch. Remove the large files.`)
      const [before, after] = [blobAt(this.#files, file, was), blobAt(copy, file, is)]
      if (before && before.mode === after?.mode && before.bytes.equals(after.bytes)) continue
      size += after?.bytes.length ?? 0
      files.push(changed)
      changes.push({ file, before, after })
    }
    return { files, patch: patchOf(git, changes) }
  }

  /** Copies back only what was touched. Whatever a command made is removed first, so nothing is written through a link. */
  async restore(snapshots: readonly Snapshot[]): Promise<void> {
    const { copy, vault, git } = this.#options
    const now = listOwn(copy)
    const bin = fs.mkdtempSync(path.join(vault, 'discarded-'))
    const kept = new Set<RawPath>()
    let count = 0
    for (const [file, stat] of now) {
      if (file && !kept.has(file.slice(0, Math.max(0, file.lastIndexOf('/'))))) continue
      const then = this.#stamps.get(file)
      if (then?.isDirectory() && stat.isDirectory()) {
        if (then.mode !== stat.mode) fs.chmodSync(locate(copy, file), Number(then.mode) | 0o700)
        kept.add(file)
      } else if (isUntouched(then, stat)) kept.add(file)
      else fs.renameSync(locate(copy, file), path.join(bin, String(count++)))
    }
    removeTree(bin)
    for (const [file, stat] of this.#stamps) {
      if (kept.has(file)) continue
      copyEntry(this.#files, copy, file, stat)
      this.#stamps.set(file, fs.lstatSync(locate(copy, file), { bigint: true }))
    }
    await delay(TICK_MS)
    // `git apply` refuses a path that leads through a link.
    for (const { patch } of snapshots)
      if (patch.length) git.run(['apply', '--whitespace=nowarn'], { tree: copy, input: patch })
  }

  /** The files that may have changed and that belong in a snapshot, in order. */
  #touched(now: Listing): RawPath[] {
    const { git, tracked, isLeftOut } = this.#options
    const touched = [...new Set([...this.#stamps.keys(), ...now.keys()])].filter((file) => {
      const [was, is] = [this.#stamps.get(file), now.get(file)]
      if (isUntouched(was, is) || !file || isLeftOut(file)) return false
      // A patch to a file that set-up made would not apply to the repository.
      return isBlob(was) ? tracked.has(file) || file.startsWith('.repro/') : isBlob(is)
    })
    // The ./ keeps a name that starts with a colon from being read as a pattern.
    const base = `./${Buffer.from(this.#outer.prefix).toString('latin1')}`
    const asked = touched.filter((file) => !tracked.has(file) && !file.startsWith('.repro/')).map((file) => base + file)
    const call = { tree: this.#rules, input: joinPaths(asked), allow: 1 }
    const ignored = new Set(
      asked.length ? splitPaths(git.run(['check-ignore', '--no-index', '-z', '--stdin'], call)) : [],
    )
    return touched.filter((file) => !ignored.has(base + file)).sort()
  }
}
