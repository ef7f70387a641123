import fs from 'node:fs'
import { launcher } from '../system/process/programs.ts'

/** A relative path with one character for each byte, because a command may make names that are not UTF-8. */
export type RawPath = string
/** Folders come before what they hold, and the root is ''. */
export type Listing = Map<RawPath, fs.BigIntStats>

const LONGEST_PATH = 3000

export function readable(file: RawPath): string {
  return Buffer.from(file, 'latin1').toString()
}

export function locate(root: string, file: RawPath): Buffer {
  return Buffer.concat([Buffer.from(root), Buffer.from(file && `/${file}`, 'latin1')])
}

export function splitPaths(output: Buffer): RawPath[] {
  return output.toString('latin1').split('\0').filter(Boolean)
}

export function joinPaths(files: readonly RawPath[]): Buffer {
  return Buffer.from(files.map((file) => `${file}\0`).join(''), 'latin1')
}

/** Lists a tree without following any link. `enter` is called on each entry, and leaves it out by returning false. */
export function list(root: string, enter: (file: RawPath, stat: fs.BigIntStats) => boolean): Listing {
  const listing: Listing = new Map()
  const pending = ['']
  for (const file of pending) {
    const location = locate(root, file)
    const stat = fs.lstatSync(location, { bigint: true, throwIfNoEntry: false })
    if (!stat || !enter(file, stat)) continue
    listing.set(file, stat)
    if (!stat.isDirectory()) continue
    for (const name of fs.readdirSync(location, 'latin1')) pending.push(file ? `${file}/${name}` : name)
  }
  return listing
}

/** Lists a tree that commands have written to, taking back the owner's access where they removed it. */
export function listOwn(root: string): Listing {
  return list(root, (file, stat) => {
    const needed = stat.isDirectory() ? 0o700 : stat.isFile() ? 0o400 : 0
    if ((Number(stat.mode) & needed) !== needed) fs.chmodSync(locate(root, file), Number(stat.mode) | needed)
    return file.length <= LONGEST_PATH
  })
}

/** Copies one entry to a place where nothing is. FIFOs, sockets and devices are left out. */
export function copyEntry(from: string, to: string, file: RawPath, stat: fs.BigIntStats): void {
  const [source, target] = [locate(from, file), locate(to, file)]
  if (stat.isDirectory()) fs.mkdirSync(target, Number(stat.mode) | 0o700)
  else if (stat.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source, 'buffer'), target)
  else if (stat.isFile()) {
    fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL)
    // Incremental builds go by these.
    fs.utimesSync(target, stat.atime, stat.mtime)
  }
}

/** Removes a tree, even one that is locked or deeper than a path can spell. */
export function removeTree(root: string): void {
  try {
    fs.rmSync(root, { recursive: true, force: true })
  } catch {
    launcher().sync('chmod', ['-R', 'u+rwx', root])
    launcher().sync('rm', ['-rf', root])
  }
}
