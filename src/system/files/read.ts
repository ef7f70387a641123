import fs from 'node:fs'
import path from 'node:path'
import { messageOf, ReplayerError, systemCode } from '../errors.ts'
import { decode } from '../text/encoding.ts'

const MEGABYTE = 1024 * 1024

/** No file that is read whole may be larger. */
export const MOST_FILE_BYTES = 200 * MEGABYTE

/** Follows the name of a hand-written file that holds NUL characters, where a line would be skipped without a word. */
export const MIXED_ENCODINGS =
  "holds NUL characters, as PowerShell's >> leaves when it adds UTF-16 to a UTF-8 file. Type those lines again in an editor."

/** A path as messages show it: relative to the current folder where it lies inside, with forward slashes. */
export function shown(file: string): string {
  const relative = path.relative(process.cwd(), file)
  return (relative && !relative.startsWith('..') ? relative : file).replaceAll(path.sep, '/')
}

/** A file's bytes, or undefined where there is no such file. */
export function readBytes(file: string, mostBytes = MOST_FILE_BYTES): Buffer | undefined {
  try {
    const stat = fs.statSync(file, { throwIfNoEntry: false })
    if (!stat) return undefined
    if (stat.size <= mostBytes) return fs.readFileSync(file)
  } catch (error) {
    if (systemCode(error) === 'ENOTDIR') return undefined
    throw new ReplayerError(`Cannot read ${shown(file)}: ${messageOf(error)}`, { cause: error })
  }
  throw new ReplayerError(`${shown(file)} is over the limit of ${mostBytes / MEGABYTE} MB. Split or trim it.`)
}

/** A file's text with LF line ends, or undefined where there is no such file. */
export function readText(file: string, mostBytes?: number): string | undefined {
  const bytes = readBytes(file, mostBytes)
  return bytes && withLf(decode(bytes, () => shown(file)))
}

/** Like `readText`, for a file that the user named. */
export function requireText(file: string, mostBytes?: number): string {
  const text = readText(file, mostBytes)
  if (text === undefined) throw new ReplayerError(`${shown(file)} does not exist. Check the path.`)
  return text
}

export function withLf(text: string): string {
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text
}
