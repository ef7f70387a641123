import type { Rubric } from '../rubric/rubric.ts'
import { fold, indexOfWhole } from '../system/text/fold.ts'
import { hunksOf, linesOf } from './hunks.ts'
import type { SkillChange } from './skill-changes.ts'

/** A skill edit that adds a case's own answer, so that the case may pass with no diagnosis. */
export interface Taught {
  case: string
  file: string
  line: number
  text: string
  from: 'says' | 'root cause'
}

const WORD = /[a-z0-9]+/g
/** With a joining sign, a digit beside a letter or an inner capital, as in shop.orders, tikv-7, idx_id or pageCount. */
const IDENTIFIER = /^(?=.*[a-zA-Z]{2})(?:.*\w\w[_./:]\w\w.*|.*_.*|.*[a-zA-Z]-?\d.*|.*[a-z][A-Z].*|\w+(?:-\w+){2,})$/
const SHORTEST_IDENTIFIER = 4

function answersOf({ items, rootCause = '' }: Rubric): Pick<Taught, 'text' | 'from'>[] {
  const said = items.flatMap(({ checks }) =>
    checks.flatMap((check) => (check.kind === 'says' && !check.never ? check.text : [])),
  )
  const spans = [...rootCause.matchAll(/`([^`\n]+)`/g)].map(([, span = '']) => span)
  const words = (rootCause.match(/\w+(?:[-./:]\w+)*/g) ?? []).filter((word) => IDENTIFIER.test(word))
  const named = [...spans, ...words].filter((text) => text.length >= SHORTEST_IDENTIFIER)
  const all = [
    ...named.map((text) => ({ text, from: 'root cause' as const })),
    ...said.map((text) => ({ text, from: 'says' as const })),
  ]
  return [...new Map(all.map((answer) => [fold(answer.text), answer])).values()]
}

/** The answers that an edit adds to a file which did not have them. */
export function taughtAnswers(
  changes: readonly SkillChange[],
  cases: readonly { id: string; rubric: Rubric }[],
): Taught[] {
  const edits = changes.flatMap((change) => {
    const before = fold(linesOf(change.onBase)?.join('') ?? '')
    return hunksOf(change).map((hunk) => ({ hunk, before, added: fold(hunk.added.join('')) }))
  })
  // Each answer is looked for only where its first word stands, so that many cases and many edits do not multiply.
  const byWord = new Map<string, typeof edits>()
  for (const edit of edits) {
    for (const word of new Set(edit.added.match(WORD))) if (!byWord.get(word)?.push(edit)) byWord.set(word, [edit])
  }
  return cases.flatMap(({ id, rubric }) =>
    answersOf(rubric).flatMap((answer) => {
      const phrase = fold(answer.text)
      const first = phrase.match(WORD)?.[0]
      const near = first ? (byWord.get(first) ?? []) : edits
      const found = near.find(
        ({ added, before }) => indexOfWhole(added, phrase) >= 0 && indexOfWhole(before, phrase) < 0,
      )
      if (!found) return []
      const { change, line, added } = found.hunk
      const offset = added.findIndex((text) => indexOfWhole(fold(text), phrase) >= 0)
      return { case: id, file: change.file, line: line + Math.max(0, offset), ...answer }
    }),
  )
}
