import { isDeepStrictEqual } from 'node:util'
import { ReplayerError } from '../system/errors.ts'
import { lineEndOf } from '../system/files/edit.ts'
import { withLf } from '../system/files/read.ts'
import { exactSpan } from '../system/text/escape.ts'
import { parseRubric } from './rubric.ts'

/** A rubric's text with a new last item for this check, and no other byte changed. It is as it was if it has that item. */
export function withCheck(markdown: string, check: string): string {
  const before = parseRubric(withLf(markdown)).items
  if (before.some(({ checks }) => checks.length === 1 && checks[0]?.source === check)) return markdown
  const span = exactSpan(check)
  const lines = markdown.split(/(?<=\n|\r(?!\n))/)
  const bullet = /^ {0,3}[-*+] /.exec(lines[(before[0]?.line ?? 1) - 1] ?? '')?.[0] ?? '- '
  const end = lineEndOf(markdown)
  // Only the parser knows where the last item ends, so each place is tried until the old items come out as they were.
  for (let at = before.at(-1)?.line ?? 1; at <= lines.length; at++) {
    if (/^[ \t]+\S/.test(lines[at] ?? '')) continue
    const head = lines.slice(0, at).join('')
    const line = `${bullet}[ ] ${span}`
    const edited = /[\r\n]$/.test(head) ? head + line + end + lines.slice(at).join('') : head + end + line
    const after = parseRubric(withLf(edited)).items
    const added = after.pop()
    if (isDeepStrictEqual(after, before) && added?.text === span && !added.problem) return edited
  }
  throw new ReplayerError(
    `No place was found where this item leaves the others as they are. Add it by hand: - [ ] ${span}`,
  )
}
