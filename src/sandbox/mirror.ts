import fs from 'node:fs'
import path from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { removeTree } from './tree.ts'

/** A file to copy, with its `stampOf`, or a link to make. */
export type Entry = { from: string; stamp: string } | { link: string }

/** For each copied file, the stamps that its source and it had. */
export type Ledger = Map<string, { source: string; copy: string }>

const AT_ONCE = 64
const TURN_MS = 20

/** Any write, rename or change of mode moves the ctime, and no program can set it back. */
export function stampOf({ ino, size, mtimeMs, ctimeMs }: fs.Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`
}

/** Lets a long loop of quick calls give other trials a turn. */
export function breather(): { (): Promise<void>; isDue(): boolean } {
  let since = performance.now()
  const breathe = async (): Promise<void> => {
    await setImmediate()
    since = performance.now()
  }
  return Object.assign(breathe, { isDue: () => performance.now() - since > TURN_MS })
}

/** Every folder that some paths lie in. */
export function foldersOf(names: Iterable<string>): Set<string> {
  const folders = new Set<string>()
  for (const name of names) {
    for (let end = name.lastIndexOf('/'); end > 0; end = name.lastIndexOf('/', end - 1)) {
      if (folders.has(name.slice(0, end))) break
      folders.add(name.slice(0, end))
    }
  }
  return folders
}

/** Removes all that is not an untouched copy of a wanted file, following no link. Returns what is left. */
async function prune(top: string, entries: Map<string, Entry>, folders: Set<string>, ledger: Ledger): Promise<Ledger> {
  const [kept, breathe, pending]: [Ledger, ReturnType<typeof breather>, string[]] = [new Map(), breather(), ['']]
  const { mode } = fs.statSync(path.dirname(top))
  for (const folder of pending) {
    fs.chmodSync(`${top}/${folder}`, mode)
    for (const child of fs.readdirSync(`${top}/${folder}`)) {
      const name = folder + child
      const [stat, entry, known] = [fs.lstatSync(`${top}/${name}`), entries.get(name), ledger.get(name)]
      if (stat.isDirectory() && folders.has(name)) pending.push(`${name}/`)
      else if (entry && 'from' in entry && known?.source === entry.stamp && known.copy === stampOf(stat))
        kept.set(name, known)
      else removeTree(`${top}/${name}`)
      if (breathe.isDue()) await breathe()
    }
  }
  return kept
}

/**
 * Makes `top` hold these entries and nothing else. With the ledger of an earlier call, only what differs is copied.
 * Files are cloned where the file system can, and never hard-linked, since a write would go through.
 */
export async function mirror(top: string, entries: Map<string, Entry>, earlier?: Ledger): Promise<Ledger> {
  const [folders, breathe] = [foldersOf(entries.keys()), breather()]
  // What an agent left may be past reading, as a name that is not UTF-8 is.
  const kept = earlier && (await prune(top, entries, folders, earlier).catch(() => removeTree(top)))
  const ledger: Ledger = kept ?? new Map()
  for (const folder of ['', ...folders]) {
    fs.mkdirSync(`${top}/${folder}`, { recursive: true, mode: 0o700 })
    if (breathe.isDue()) await breathe()
  }
  const missing = [...entries].filter(([name]) => !ledger.has(name))
  const queue = missing.values()
  async function copy(): Promise<void> {
    for (const [name, entry] of queue) {
      const to = `${top}/${name}`
      if ('link' in entry) await fs.promises.symlink(entry.link, to)
      else await fs.promises.copyFile(entry.from, to, fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL)
    }
  }
  // All must have ended before a failure leads to the folder's removal.
  for (const one of await Promise.allSettled(Array.from({ length: AT_ONCE }, copy)))
    if (one.status === 'rejected') throw one.reason

  // A write within the same tick of the file system's clock would leave the stamp as it is, so those files go unlisted.
  fs.chmodSync(top, 0o700)
  const now = fs.statSync(top).ctimeMs
  for (const [name, entry] of missing) {
    const stat = fs.lstatSync(`${top}/${name}`)
    if ('from' in entry && stat.ctimeMs < now) ledger.set(name, { source: entry.stamp, copy: stampOf(stat) })
    if (breathe.isDue()) await breathe()
  }
  return ledger
}
