import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { digest } from '../system/files/hash.ts'
import { MOST_FILE_BYTES, readBytes, withLf } from '../system/files/read.ts'
import { statOf } from '../system/files/walk.ts'
import { git, pathsOf } from '../system/process/git.ts'
import { decode } from '../system/text/encoding.ts'

/** A text file's content, whatever its encoding and line ends. Other files stay bytes. */
export function contentOf(file: string): string | Buffer {
  const bytes = readBytes(file) ?? Buffer.alloc(0)
  try {
    return withLf(decode(bytes, file))
  } catch {
    return bytes
  }
}

/** A file that is too large to read whole, such as a log among a case's inputs, is hashed in pieces. */
export function contentHash(file: string): string {
  if ((statOf(file)?.size ?? 0) <= MOST_FILE_BYTES) return digest(contentOf(file))
  const [hash, piece, open] = [createHash('sha256'), Buffer.alloc(1 << 22), fs.openSync(file, 'r')]
  try {
    for (let size = fs.readSync(open, piece); size; size = fs.readSync(open, piece))
      hash.update(piece.subarray(0, size))
  } finally {
    fs.closeSync(open)
  }
  return digest(hash.digest())
}

/**
 * Tells whether git ignores a path below a folder. Outside a repository, or inside an ignored folder, nothing is.
 * git looks neither through a link nor into a submodule, so it is asked again where one of those really is.
 */
export function ignoredBelow(folder: string): (relative: string) => boolean {
  const listings = new Map<string, Set<string>>()
  const listedIn = (place: string): Set<string> => {
    const known = listings.get(place)
    if (known) return known
    const listed = git(place, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'])
    const ignored = new Set(pathsOf(listed).map((name) => name.replace(/\/$/, '')))
    listings.set(place, ignored)
    return ignored
  }
  /** Where git is asked about a folder's files, and the folder's path from there. */
  const places = new Map<string, readonly [place: string, prefix: string]>([['.', [folder, '']]])
  const placeOf = (relative: string): readonly [string, string] => {
    const known = places.get(relative)
    if (known) return known
    const here = path.join(folder, relative)
    const [above, prefix] = placeOf(path.posix.dirname(relative))
    let place: readonly [string, string] = [above, `${prefix}${path.posix.basename(relative)}/`]
    if (fs.existsSync(path.join(here, '.git'))) place = [here, '']
    else if (fs.lstatSync(here, { throwIfNoEntry: false })?.isSymbolicLink()) {
      // Links mostly lead to one folder of skills, which is then listed once.
      const real = fs.realpathSync(here)
      place = [path.dirname(real), `${path.basename(real)}/`]
    }
    places.set(relative, place)
    return place
  }
  return (relative) => {
    const [place, prefix] = placeOf(path.posix.dirname(relative))
    return listedIn(place).has(prefix + path.posix.basename(relative))
  }
}

/** The top of the repository that holds a folder, or the folder itself where there is none. */
export function repositoryOf(folder: string): string {
  for (let above = folder; ; above = path.dirname(above)) {
    if (fs.existsSync(path.join(above, '.git'))) return above
    if (above === path.dirname(above)) return folder
  }
}

/** Those of some paths, relative to a folder, that git ignores. */
export function ignoredAmong(folder: string, names: readonly string[]): Set<string> {
  if (!names.length) return new Set()
  const asked = git(folder, ['check-ignore', '-z', '--stdin'], {}, names.join('\0'))
  // One path that git refuses, as it does one behind a link, ends the whole list.
  if (asked.stderr.includes('fatal:') && !asked.stderr.includes('not a git repository') && names.length > 1)
    return new Set(names.flatMap((name) => [...ignoredAmong(folder, [name])]))
  return new Set(pathsOf(asked))
}
