import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf, ReplayerError } from '../errors.ts'
import { digest } from './hash.ts'
import { shown } from './read.ts'
import { statOf } from './walk.ts'
import { isAlive, scratchPath } from './write.ts'

// A run that wants a lock makes an empty file, its claim, and then looks for rivals. Of two claims, at least one sees
// the other and withdraws. No name is used twice, so removing a dead run's claim can never remove a living one's.
// proper-lockfile is not used because it goes by age alone, and so waits for the dead and robs the busy.

const CLAIM = /^(\w+)\.(\w+)\.(\d+)\.(\d*)\.\w+\.lock$/
const PATIENCE_MS = 300_000
const HEARTBEAT_MS = 1000
/** How long a holder may be silent where its process cannot be seen, as from another container. */
const UNSEEN_MS = 30_000
/** The same where its pid is in use, but the system does not say whether by the same process. */
const UNSURE_MS = 240_000

/** Linux tells a process from a later one with its pid, and from its own corpse. Elsewhere this is empty. */
function birthOf(pid: number): string {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, 'latin1')
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
    return fields[0] === 'Z' ? 'ended' : (fields[19] ?? '')
  } catch {
    return ''
  }
}

/** Names the processes among which a pid means something. */
function pidSpace(): string {
  try {
    return digest(os.hostname() + fs.readlinkSync('/proc/self/ns/pid'))
  } catch {
    return digest(os.hostname())
  }
}

function isAbandoned(claim: string, space: string, pid: number, birth: string): boolean {
  const silence = Date.now() - (statOf(claim)?.mtimeMs ?? 0)
  if (space !== pidSpace()) return silence > UNSEEN_MS
  if (!isAlive(pid)) return true
  const born = birth && birthOf(pid)
  return born ? born !== birth : silence > UNSURE_MS
}

/** The pid of a living run that claims the same lock. Abandoned claims are removed on the way. */
function rivalOf(own: string, key: string): string | undefined {
  for (const name of fs.readdirSync(path.dirname(own))) {
    const [, locked, space = '', pid, birth = ''] = CLAIM.exec(name) ?? []
    if (locked !== key || name === path.basename(own)) continue
    const claim = path.join(path.dirname(own), name)
    if (!isAbandoned(claim, space, Number(pid), birth)) return pid
    fs.rmSync(claim, { force: true })
  }
  return undefined
}

/** Yields the milliseconds to wait before each new try, and returns the claim that holds the lock. */
function* acquire(root: string, file: string): Generator<number, string> {
  const folder = scratchPath(root, 'locks')
  const key = digest(path.relative(root, file))
  const owner = [key, pidSpace(), process.pid, birthOf(process.pid)].join('.')
  const refuse = (cause: string): ReplayerError => new ReplayerError(`Cannot lock ${shown(file)}: ${cause}`)
  const deadline = Date.now() + PATIENCE_MS
  for (let tries = 1; ; tries++) {
    const claim = path.join(folder, `${owner}.${randomBytes(4).toString('hex')}.lock`)
    let rival: string | undefined
    try {
      fs.mkdirSync(folder, { recursive: true })
      fs.writeFileSync(claim, '')
      rival = rivalOf(claim, key)
    } catch (error) {
      throw refuse(`${messageOf(error)}. Check that ${shown(folder)} is writable and that the disk has space.`)
    }
    if (!rival) return claim
    fs.rmSync(claim, { force: true })
    if (Date.now() > deadline) throw refuse(`process ${rival} holds it. Wait for that run to end, or stop it.`)
    yield Math.random() * Math.min(tries * 10, 250)
  }
}

/** Runs `work` while no other run in this project holds the lock for `file`. */
export async function withLock<T>(root: string, file: string, work: () => T | Promise<T>): Promise<T> {
  const tries = acquire(root, file)
  let step = tries.next()
  for (; !step.done; step = tries.next()) await sleep(step.value)
  const claim = step.value
  const heartbeat = setInterval(() => fs.utimes(claim, new Date(), new Date(), () => {}), HEARTBEAT_MS).unref()
  try {
    return await work()
  } finally {
    clearInterval(heartbeat)
    fs.rmSync(claim, { force: true })
  }
}

/** For brief work. It blocks the thread while it waits, so never use it on a file that `withLock` is used on. */
export function withLockSync<T>(root: string, file: string, work: () => T): T {
  const tries = acquire(root, file)
  let step = tries.next()
  for (; !step.done; step = tries.next()) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, step.value)
  try {
    return work()
  } finally {
    fs.rmSync(step.value, { force: true })
  }
}
