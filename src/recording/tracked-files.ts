import { digest } from '../system/files/hash.ts'
import { readBytes, withLf } from '../system/files/read.ts'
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

export function contentHash(file: string): string {
  return digest(contentOf(file))
}

/** Tells whether git ignores a path below a folder. Outside a repository, or inside an ignored folder, nothing is. */
export function ignoredBelow(folder: string): (relative: string) => boolean {
  const listed = git(folder, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'])
  const ignored = new Set(pathsOf(listed).map((name) => name.replace(/\/$/, '')))
  return (relative) => ignored.has(relative)
}
