import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { ReplayerError, systemCode } from '../system/errors.ts'
import { digest } from '../system/files/hash.ts'
import { namesIn } from '../system/files/walk.ts'
import type { Ledger } from './mirror.ts'
import { removeTree } from './tree.ts'

/** A smaller copy costs next to nothing to make again. */
const FEWEST_WORTH_KEEPING = 500
const KEPT_MS = 30_000
const PID_SPACE = '/proc/self/ns/pid'

const owned = new Set<string>()
const spares: { top: string; ledger: Ledger; timer: NodeJS.Timeout }[] = []

/** A process ID means something only on its own machine, and containers may share a temporary folder. */
function machine(): string {
  const space = fs.existsSync(PID_SPACE) ? fs.readlinkSync(PID_SPACE) : ''
  return digest(os.hostname() + space).slice(-6)
}

function isGone(pid: number): boolean {
  try {
    return !process.kill(pid, 0)
  } catch (error) {
    return systemCode(error) === 'ESRCH'
  }
}

function forget(top: string): void {
  removeTree(top)
  owned.delete(top)
  if (!owned.size) process.off('exit', removeAll)
  try {
    fs.rmdirSync(path.dirname(top))
  } catch {
    // Other trials still use it.
  }
}

function removeAll(): void {
  for (const top of owned) forget(top)
}

export async function removeFolder(top: string): Promise<void> {
  // What this cannot remove, such as a locked folder, `forget` can.
  await fs.promises.rm(top, { recursive: true, force: true }).catch(() => {})
  forget(top)
}

/** A private folder that goes when this process does. All of a user's lie in one, so that one mount hides them. */
export function newFolder(): string {
  const uid = process.getuid?.()
  const parent = path.join(fs.realpathSync.native(os.tmpdir()), `replayer-trials-${uid ?? 'user'}`)
  const top = path.join(parent, `${machine()}-${process.pid}-${randomBytes(4).toString('hex')}`)
  const stat = fs.lstatSync(parent, { throwIfNoEntry: false })
  if (stat && (!stat.isDirectory() || (uid !== undefined && stat.uid !== uid)))
    throw new ReplayerError(`${parent} is not a folder of yours. Remove it, or set TMPDIR to another place.`)
  fs.mkdirSync(top, { recursive: true, mode: 0o700 })
  if (!owned.size) process.on('exit', removeAll)
  owned.add(top)
  return top
}

/** Removes what killed runs left beside a folder. */
export async function sweepBeside(top: string): Promise<void> {
  const [parent, here] = [path.dirname(top), machine()]
  for (const name of namesIn(parent)) {
    const [from, pid] = name.split('-')
    if (from === here && isGone(Number(pid))) await removeFolder(path.join(parent, name))
  }
}

/** Puts a large copy aside for a while, for the next trial to reset. */
export function keepSpare(copy: string, ledger: Ledger): void {
  if (ledger.size < FEWEST_WORTH_KEEPING || !fs.lstatSync(copy, { throwIfNoEntry: false })?.isDirectory()) return
  const top = newFolder()
  fs.renameSync(copy, path.join(top, 'copy'))
  const expire = (): Promise<void> => {
    spares.splice(spares.indexOf(spare), 1)
    return removeFolder(top)
  }
  const spare = { top, ledger, timer: setTimeout(expire, KEPT_MS).unref() }
  spares.push(spare)
}

/** Moves a spare copy to `copy`, if there is one on the same disk. */
export function takeSpare(copy: string): Ledger | undefined {
  const spare = spares.pop()
  if (!spare) return undefined
  clearTimeout(spare.timer)
  try {
    fs.renameSync(path.join(spare.top, 'copy'), copy)
    return spare.ledger
  } catch {
    return undefined
  } finally {
    forget(spare.top)
  }
}
