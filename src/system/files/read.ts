import fs from 'node:fs'
import path from 'node:path'
import { messageOf, ReplayerError, systemCode } from '../errors.ts'

const MEGABYTE = 1024 * 1024

/** No file that is read whole may be larger. */
export const MOST_FILE_BYTES = 200 * MEGABYTE

/** Follows the name of a hand-written file that holds NUL characters, where a line would be skipped without a word. */
export const MIXED_ENCODINGS =
  "holds NUL characters, as PowerShell's >> leaves when it adds UTF-16 to a UTF-8 file. Type those lines again in an editor."

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be'

/** A path as messages show it: relative to the current folder where it lies inside, with forward slashes. */
export function shown(file: string): string {
  const relative = path.relative(process.cwd(), file)
  return (relative && !relative.startsWith('..') ? relative : file).replaceAll(path.sep, '/')
}

export function encodingOf(bytes: Uint8Array): Encoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le'
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be'
  return 'utf-8'
}

/** Text without its BOM. Bytes in any other encoding are refused, because a guess could change what a check means. */
export function decode(bytes: Uint8Array, name: string | (() => string)): string {
  let text: string | undefined
  try {
    text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes)
  } catch {}
  if (text === undefined || text.slice(0, 64).includes('\0')) {
    throw new ReplayerError(
      `${typeof name === 'string' ? name : name()} is not UTF-8 text (or UTF-16 with a BOM). Save it as UTF-8.`,
    )
  }
  return text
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
