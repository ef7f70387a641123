import { decode, encodeLike } from '../text/encoding.ts'
import { withLock } from './lock.ts'
import { readBytes, shown } from './read.ts'
import { writeFile } from './write.ts'

/** Gets a file's text with its own line ends (undefined where there is no file), and returns the text it should have. */
export type Edit = (text: string | undefined) => string | undefined

function plan(file: string, edit: Edit): { old: Buffer | undefined; next: Buffer | undefined } {
  const old = readBytes(file)
  const text = old && decode(old, () => shown(file))
  const edited = edit(text)
  return { old, next: edited === undefined || edited === text ? undefined : encodeLike(old, edited) }
}

function isUnchanged(file: string, old: Buffer | undefined): boolean {
  const now = readBytes(file)
  return now && old ? now.equals(old) : now === old
}

/**
 * Edits a file that people, and other runs, also write. `edit` must be pure: it runs again if the file changes under it.
 * Returns whether the file changed. An edit that changes nothing takes no lock.
 */
export async function editFile(root: string, file: string, edit: Edit): Promise<boolean> {
  let planned = plan(file, edit)
  if (!planned.next) return false
  return withLock(root, file, () => {
    while (!isUnchanged(file, planned.old)) planned = plan(file, edit)
    return planned.next !== undefined && writeFile(file, planned.next)
  })
}

/** Like `editFile` with no lock, for a file on which runs cannot disagree. */
export function rewriteFile(file: string, edit: Edit): boolean {
  const { next } = plan(file, edit)
  return next !== undefined && writeFile(file, next)
}

/** The line end that a text uses. */
export function lineEndOf(text: string | undefined): string {
  return text?.match(/\r\n|\n/)?.[0] ?? '\n'
}
