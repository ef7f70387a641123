import path from 'node:path'
import { lineEndOf, rewriteFile } from '../../system/files/edit.ts'
import type { Review } from '../review.ts'
import { partsOf } from './parts.ts'
import { fill, NOTES } from './template.ts'

const MARKER = '<!-- replayer:postmortem'
const HEADER = `${MARKER} Runs rewrite this file down to its Notes. Delete this line to keep it as it is. -->\n`

/** Writes all but the Notes. Returns false, and leaves the file alone, where a person wrote it or its Notes cannot be found. */
export function writePostmortem(
  root: string,
  template: readonly string[],
  review: Review,
  ids: ReadonlyMap<string, string>,
): boolean {
  let isOurs = true
  rewriteFile(path.join(root, 'cases', review.id, 'postmortem.md'), (old) => {
    const notesAt = old?.search(NOTES) ?? -1
    isOurs = old === undefined || (old.trimStart().startsWith(MARKER) && notesAt >= 0)
    if (!isOurs) return undefined
    const body = HEADER + fill(template, partsOf(review, ids))
    return body.replaceAll('\n', lineEndOf(old)) + (old?.slice(notesAt) ?? '## Notes\n')
  })
  return isOurs
}
