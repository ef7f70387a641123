import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { messageOf, ReplayerError, systemCode } from '../errors.ts'
import { readBytes, shown } from './read.ts'

type Content = string | Buffer

interface Staged {
  temporary: string
  file: string
}

const TEMPORARY = /^\..+\.(\d+)-[0-9a-f]{8}\.replayer-tmp$/

export function cannotWrite(file: string, error: unknown): ReplayerError {
  const remedy = /^(ENOSPC|EDQUOT|EFBIG)$/.test(systemCode(error) ?? '')
    ? 'Free some disk space'
    : 'Check that the folder is writable'
  const message = `Cannot write ${shown(file)}: ${messageOf(error)}. It is unchanged. ${remedy}, then run again.`
  return new ReplayerError(message, { cause: error })
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return systemCode(error) === 'EPERM'
  }
}

/** A name beside a file for its next content. It holds this process's pid, so that a later run can tell a leftover. */
export function temporaryFor(file: string): string {
  const name = `.${path.basename(file)}.${process.pid}-${randomBytes(4).toString('hex')}.replayer-tmp`
  return path.join(path.dirname(file), name)
}

export function isTemporary(name: string): boolean {
  return TEMPORARY.test(name)
}

/** Removes what a killed process had staged in this folder. */
export function sweep(folder: string): void {
  try {
    for (const name of fs.readdirSync(folder)) {
      const owner = TEMPORARY.exec(name)?.[1]
      if (owner && !isAlive(Number(owner))) fs.rmSync(path.join(folder, name), { recursive: true, force: true })
    }
  } catch {
    // Nothing reads a leftover, so one that cannot be removed is no reason to stop.
  }
}

// write-file-atomic is not used because it ignores a short write, and so keeps a cut file when the disk fills.
function stage(target: string, content: Content): Staged {
  const old = fs.statSync(target, { throwIfNoEntry: false })
  const file = old ? fs.realpathSync(target) : target
  const folder = path.dirname(file)
  const temporary = temporaryFor(file)
  fs.mkdirSync(folder, { recursive: true })
  sweep(folder)
  try {
    fs.writeFileSync(temporary, content, { flush: true, mode: old?.mode })
  } catch (error) {
    fs.rmSync(temporary, { force: true })
    throw error
  }
  return { temporary, file }
}

/**
 * Replaces files so that each is whole, old or new, whatever happens, and none is replaced until all are on disk.
 * A file that would not change is left alone. Returns whether any changed.
 */
export function writeFiles(files: readonly (readonly [file: string, content: Content])[]): boolean {
  const staged: Staged[] = []
  let current = ''
  try {
    for (const [file, content] of files) {
      current = file
      if (!readBytes(file)?.equals(Buffer.from(content))) staged.push(stage(file, content))
    }
    for (const { temporary, file } of staged) fs.renameSync(temporary, file)
  } catch (error) {
    for (const { temporary } of staged) fs.rmSync(temporary, { force: true })
    throw error instanceof ReplayerError ? error : cannotWrite(current, error)
  }
  return staged.length > 0
}

export function writeFile(file: string, content: Content): boolean {
  return writeFiles([[file, content]])
}

/** Writes a file only where there is none. Returns whether it did. */
export function createFile(file: string, content: Content): boolean {
  return !fs.lstatSync(file, { throwIfNoEntry: false }) && writeFile(file, content)
}

/** A path under .replayer/, the project's folder for what is never committed. The folder ignores itself. */
export function scratchPath(root: string, ...parts: string[]): string {
  createFile(path.join(root, '.replayer', '.gitignore'), '*\n')
  return path.join(root, '.replayer', ...parts)
}
