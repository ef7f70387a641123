import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { PrivateGit, revParse, type Source } from '../../../sandbox/copy.ts'
import type { Sandbox } from '../../../sandbox/sandbox.ts'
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
import type { ChangedFile, Snapshot, Workbench } from './workbench.ts'

/** A file or link as git sees it. */
interface Blob {
  mode: '100644' | '100755' | '120000'
  bytes: Buffer
}

interface Change {
  file: RawPath
  before?: Blob
  after?: Blob
}

function quoted(file: RawPath): string {
  return `"${file.replace(/[^\w./-]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`
}

function commitOf(side: 'before' | 'after', changes: readonly Change[]): Buffer[] {
  const files = changes.flatMap(({ file, [side]: blob }) =>
    blob ? [Buffer.from(`M ${blob.mode} inline ${quoted(file)}\ndata ${blob.bytes.length}\n`), blob.bytes] : [],
  )
  return [
    Buffer.from(`commit refs/heads/${side}\ncommitter replayer <> 0 +0000\ndata 0\n`),
    ...files,
    Buffer.from('\n'),
  ]
}

/** Git is handed the bytes, so it never looks at the folder that commands wrote to. */
function patchOf(git: PrivateGit, changes: readonly Change[]): Buffer {
  if (!changes.length) return Buffer.alloc(0)
  git.run(['fast-import', '--quiet', '--force'], {
    input: Buffer.concat([...commitOf('before', changes), ...commitOf('after', changes)]),
  })
  return git.run(['diff-tree', '-r', '--binary', '--full-index', '--no-renames', 'before', 'after', '--'])
}

/** Copies the .gitignore of each folder above the source into `rules`. Returns where the source lies in its repository. */
function copyOuterRules(source: Source, rules: string): string {
  const prefix = source.commit ? revParse(source, '--show-prefix') : ''
  const names = prefix.split('/').slice(0, -1)
  fs.mkdirSync(path.join(rules, prefix), { recursive: true })
  for (const depth of names.keys()) {
    const file = path.posix.join(...names.slice(0, depth), '.gitignore')
    const { stdout } = runGit(source.folder, ['cat-file', 'blob', `${source.commit}:${file}`])
    fs.writeFileSync(path.join(rules, file), stdout)
  }
  return prefix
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

/** Keeps the copy as it is after set-up, where no command can reach it. `tracked` is the source's own files, not set-up's. */
export function keepOriginal(
  sandbox: Sandbox,
  source: Source,
  tracked: Set<RawPath>,
): Pick<Workbench, 'snapshot' | 'reset'> {
  const { folder: copy, vault, git, isLeftOut } = sandbox
  const original = path.join(vault, 'original')
  // Only the original's .gitignore files.
  const rules = path.join(vault, 'rules')
  const prefix = copyOuterRules(source, rules)
  const inner = path.join(rules, prefix)
  // Each entry of the copy, as it was when it last matched the original.
  const stamps = new Map([...listOwn(copy)].filter(([, stat]) => stat.isDirectory() || isBlob(stat)))
  for (const [file, stat] of stamps) {
    copyEntry(copy, original, file, stat)
    if (!stat.isFile() || path.basename(file) !== '.gitignore') continue
    fs.mkdirSync(locate(inner, path.dirname(file)), { recursive: true })
    copyEntry(copy, inner, file, stat)
  }

  async function snapshot(only: (file: ChangedFile) => boolean = () => true): Promise<Snapshot> {
    const now = listOwn(copy)
    const files: ChangedFile[] = []
    const changes: Change[] = []
    let size = 0
    for (const file of touchedIn(now)) {
      const [was, is] = [stamps.get(file), now.get(file)]
      const changed: ChangedFile = {
        path: readable(file),
        kind: !isBlob(was) ? 'added' : isBlob(is) ? 'modified' : 'deleted',
      }
      if (!only(changed)) continue
      if (size + Number(is?.size ?? 0) > MOST_FILE_BYTES)
        throw new ReplayerError(`With ${changed.path}, the changes are too large for a patch. Remove the large files.`)
      const [before, after] = [blobAt(original, file, was), blobAt(copy, file, is)]
      if (before && before.mode === after?.mode && before.bytes.equals(after.bytes)) continue
      size += after?.bytes.length ?? 0
      files.push(changed)
      changes.push({ file, before, after })
    }
    return { files, patch: patchOf(git, changes) }
  }

  /** Copies back only what was touched. Whatever a command made is removed first, so nothing is written through a link. */
  async function reset(...snapshots: Snapshot[]): Promise<void> {
    const now = listOwn(copy)
    const bin = fs.mkdtempSync(path.join(vault, 'discarded-'))
    const kept = new Set<RawPath>()
    let count = 0
    for (const [file, stat] of now) {
      if (file && !kept.has(file.slice(0, Math.max(0, file.lastIndexOf('/'))))) continue
      const then = stamps.get(file)
      if (then?.isDirectory() && stat.isDirectory()) {
        if (then.mode !== stat.mode) fs.chmodSync(locate(copy, file), Number(then.mode) | 0o700)
        kept.add(file)
      } else if (isUntouched(then, stat)) kept.add(file)
      else fs.renameSync(locate(copy, file), path.join(bin, String(count++)))
    }
    removeTree(bin)
    for (const [file, stat] of stamps) {
      if (kept.has(file)) continue
      copyEntry(original, copy, file, stat)
      stamps.set(file, fs.lstatSync(locate(copy, file), { bigint: true }))
    }
    await delay(TICK_MS)
    // `git apply` refuses a path that leads through a link.
    for (const { patch } of snapshots)
      if (patch.length) git.run(['apply', '--whitespace=nowarn'], { tree: copy, input: patch })
  }

  /** The files that may have changed and that belong in a snapshot, in order. */
  function touchedIn(now: Listing): RawPath[] {
    const touched = [...new Set([...stamps.keys(), ...now.keys()])].filter((file) => {
      const [was, is] = [stamps.get(file), now.get(file)]
      if (isUntouched(was, is) || !file || isLeftOut(file)) return false
      // A patch to a file that set-up made would not apply to the repository.
      return isBlob(was) ? tracked.has(file) || file.startsWith('.repro/') : isBlob(is)
    })
    // The ./ keeps a name that starts with a colon from being read as a pattern.
    const base = `./${Buffer.from(prefix).toString('latin1')}`
    const asked = touched.filter((file) => !tracked.has(file) && !file.startsWith('.repro/')).map((file) => base + file)
    const call = { tree: rules, input: joinPaths(asked), allow: 1 }
    const ignored = new Set(
      asked.length ? splitPaths(git.run(['check-ignore', '--no-index', '-z', '--stdin'], call)) : [],
    )
    return touched.filter((file) => !ignored.has(base + file)).sort()
  }

  return { snapshot, reset }
}
