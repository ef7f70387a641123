import fs from 'node:fs'
import path from 'node:path'
import { withLockSync } from '../system/files/lock.ts'
import { readBytes } from '../system/files/read.ts'
import { namesIn, statOf } from '../system/files/walk.ts'
import { cannotWrite, isTemporary, sweep, temporaryFor, writeFiles } from '../system/files/write.ts'

// Several files cannot be renamed at once, and a folder can. So new files appear together in this folder, and are put
// in place from there. It stays whole until that is done, so any run can finish what a killed one began.
const NEXT = '.next-recording'

export function trialFile(folder: string, number: number): string {
  return path.join(folder, `trial-${number}.json`)
}

function numbersOf(names: readonly string[]): number[] {
  return names.flatMap((name) => Number(/^trial-([1-9]\d*)\.json$/.exec(name)?.[1]) || [])
}

/** Runs `work` while no other run changes this file in fixtures/ID, or in a folder of it. */
export function withFixtureLock<T>(file: string, work: () => T): T {
  const above = path.resolve(file, '../..')
  return withLockSync(path.resolve(above, path.basename(above) === 'fixtures' ? '..' : '../..'), file, work)
}

function holds(file: string, content: Buffer): boolean {
  return statOf(file)?.size === content.length && readBytes(file)?.equals(content) === true
}

function putInPlace(source: string, file: string): void {
  if (holds(file, fs.readFileSync(source))) return
  const temporary = temporaryFor(file)
  try {
    // A link needs no space, so a disk that held the new trials can finish the swap.
    fs.linkSync(source, temporary)
  } catch {
    fs.copyFileSync(source, temporary)
  }
  fs.renameSync(temporary, file)
}

function finishSwap(folder: string): void {
  const next = path.join(folder, NEXT)
  sweep(folder)
  if (!statOf(next)) return
  const names = namesIn(next)
  const numbers = numbersOf(names)
  const surplus = numbersOf(namesIn(folder)).filter((number) => numbers.length > 0 && !numbers.includes(number))
  for (const name of names) putInPlace(path.join(next, name), path.join(folder, name))
  for (const number of surplus) fs.rmSync(trialFile(folder, number), { force: true })
  const spent = temporaryFor(next)
  fs.renameSync(next, spent)
  fs.rmSync(spent, { recursive: true, force: true })
}

type Files = readonly (readonly [name: string, text: string])[]

function beginSwap(folder: string, files: Files): void {
  const next = path.join(folder, NEXT)
  const staged = temporaryFor(next)
  try {
    fs.mkdirSync(staged, { recursive: true })
    for (const [name, text] of files) fs.writeFileSync(path.join(staged, name), text, { flush: true })
    fs.renameSync(staged, next)
  } catch (error) {
    fs.rmSync(staged, { recursive: true, force: true })
    throw cannotWrite(folder, error)
  }
}

function whenSettled<T>(folder: string, work: () => T): T {
  return withFixtureLock(path.join(folder, NEXT), () => {
    finishSwap(folder)
    return work()
  })
}

/**
 * Replaces all of these files of a folder, or none. One that would not change is left alone. Where trials are among
 * them, they replace all the folder's trials. `check` runs first, while no other run can swap, and may refuse.
 */
export function swapFixtures(folder: string, files: Files, check?: () => void): void {
  whenSettled(folder, () => {
    check?.()
    const placed = files.map(([name, text]) => [path.join(folder, name), text] as const)
    const changed = placed.filter(([file, text]) => !holds(file, Buffer.from(text)))
    const count = numbersOf(files.map(([name]) => name)).length
    const hasSurplus = count > 0 && numbersOf(namesIn(folder)).some((number) => number > count)
    if (changed.length > 1 || hasSurplus) {
      beginSwap(folder, files)
      finishSwap(folder)
    } else writeFiles(changed)
  })
}

function stampOf(folder: string, numbers: readonly number[]): string {
  const stats = numbers.map((number) => statOf(trialFile(folder, number)))
  return stats.map((stat, index) => `${numbers[index]} ${stat?.ino} ${stat?.ctimeMs}`).join()
}

/** Gives `read` the numbers of one recording's trials, never of two. It takes no lock unless it meets a swap. */
export function readSettled<T>(folder: string, read: (numbers: number[]) => T): T {
  const names = namesIn(folder)
  if (names.some(isTemporary)) sweep(folder)
  if (!names.includes(NEXT)) {
    const numbers = numbersOf(names)
    const before = stampOf(folder, numbers)
    const wasStill = (): boolean => {
      const now = namesIn(folder)
      return !now.includes(NEXT) && stampOf(folder, numbersOf(now)) === before
    }
    try {
      const value = read(numbers)
      if (wasStill()) return value
    } catch (error) {
      if (wasStill()) throw error
    }
  }
  return whenSettled(folder, () => read(numbersOf(namesIn(folder))))
}
