import path from 'node:path'
import { messageOf, ReplayerError } from '../errors.ts'
import { digest } from './hash.ts'
import { shown } from './read.ts'
import { scratchPath } from './write.ts'

/** After this long without a sign of life, a lock is taken to belong to a killed process. */
const STALE_MS = 10_000
const PATIENCE = { retries: 1200, minTimeout: 20, maxTimeout: 250, factor: 1.3, randomize: true }

/** Runs `work` while no other run in this project holds the lock for `file`. */
export async function withLock<T>(root: string, file: string, work: () => T | Promise<T>): Promise<T> {
  const { default: lockfile } = await import('proper-lockfile')
  const name = `${path.basename(file)}-${digest(path.relative(root, file))}.lock`
  const lockfilePath = scratchPath(root, name)
  const release = await lockfile
    .lock(file, { lockfilePath, realpath: false, stale: STALE_MS, update: 1000, retries: PATIENCE, onCompromised() {} })
    .catch((error: unknown) => {
      const remedy = `Wait for the other run to end, or check that ${shown(path.dirname(lockfilePath))} is writable.`
      throw new ReplayerError('FILE', `Cannot lock ${shown(file)}: ${messageOf(error)}. ${remedy}`)
    })
  try {
    return await work()
  } finally {
    await release().catch(() => {})
  }
}
