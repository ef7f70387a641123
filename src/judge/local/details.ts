import { isLong, wordingsOf } from '../builtin/alignment.ts'
import { isSwapped } from '../builtin/rewording.ts'
import { clears } from '../builtin/stance.ts'
import { answersTo, ROOT_CAUSE, shapeOf, spell, type Term, termsOf, tokensOf } from '../builtin/terms.ts'
import type { Passage } from './passages.ts'

const SHORT_ITEM = 6

const isIn = (said: readonly Term[], term: Term): boolean => said.some((token) => answersTo(token, term))
const isName = ({ key }: Term): boolean => /[\d_.-]/.test(key)
const partsOf = ({ key }: Term): string[] => key.split(/[_.-]/)

/**
 * What entailment models overlook, so that a passage with one of these faults is not put to the model: the item's own
 * words in other roles, a changed number, and a name that is nearly the same.
 */
export function differsInDetail(hypothesis: string, { text, heading }: Passage): boolean {
  const [claim, said] = [tokensOf(hypothesis), tokensOf(text)]
  const wanted = termsOf(hypothesis)
  // The model is for other words. The built-in judge has read these ones, and found that they do not say this.
  const labelled = [...tokensOf(heading), ...said]
  if (wanted.every((term) => isIn(labelled, term))) return true
  if (isReversed(claim, said) || (!isLong(claim) && isScattered(wanted, said))) return true
  // "The queue of the volume is full" is not about the volume.
  const subjects = said.flatMap((token, at) => (answersTo(token, wanted[0]) ? spell(said.slice(0, at)) : []))
  if (/^d?wc/.test(shapeOf(claim)) && subjects.length && subjects.every((lead) => /\w of(?: the)?$/.test(lead)))
    return true
  // The model takes "the volume is healthy" to mean that it is full.
  const cleared = termsOf(clears(text) ?? '').at(-1)
  if (cleared && answersTo(cleared, wanted[0]) && clears(hypothesis) === undefined) return true

  const others = termsOf(text).filter((term) => isName(term) && !isIn(wanted, term))
  return wanted.some((term) => {
    if (isIn(said, term)) return false
    if (term.part === 'n') return !others.some(({ key }) => key.endsWith(`:${term.key}`))
    if (!isName(term)) return false
    return /\d/.test(term.key) || others.some((other) => partsOf(other).some((part) => partsOf(term).includes(part)))
  })
}

/** Whether cause and effect, or two names or figures, have changed places. */
function isReversed(claim: readonly Term[], said: readonly Term[]): boolean {
  const link = said.find(({ part }) => part === '>')
  const wording = wordingsOf(claim).find((tokens) => link && isIn(tokens, link)) ?? claim
  const pivots = wording.filter(({ exact }) => exact)
  if (isSwapped(pivots, said)) return true
  const [at, to] = [wording, said].map((tokens) => tokens.findIndex((token) => link && answersTo(token, link))) as [
    number,
    number,
  ]
  const shared = (own: readonly Term[], other: readonly Term[]): number =>
    own.filter((term) => term.part === 'w' && isIn(other, term)).length
  const [left, right] = [wording.slice(0, at), wording.slice(at + 1)]
  const crossed = shared(left, said.slice(to)) + shared(right, said.slice(0, to))
  return at >= 0 && crossed > shared(left, said.slice(0, to)) + shared(right, said.slice(to))
}

/** Whether a figure, or the naming of the cause, stands in a clause with none of the words that it belongs to. */
function isScattered(wanted: readonly Term[], said: readonly Term[]): boolean {
  let start = 0
  const clauses = shapeOf(said)
    .split(/(?<=[;&t|])/)
    .map((shape) => {
      start += shape.length
      return said.slice(start - shape.length, start)
    })
  return wanted.some((term) => {
    const rest = wanted.filter((other) => other !== term && isIn(said, other))
    const isBound = term.part === 'n' || term.key === ROOT_CAUSE
    return (
      isBound &&
      isIn(said, term) &&
      rest.length > 0 &&
      !clauses.some((clause) => isIn(clause, term) && rest.some((other) => isIn(clause, other)))
    )
  })
}

/** The clauses of which one must entail a short item alone. Given several, the model takes a subject from one and the rest from another. */
export function clausesFor(hypothesis: string, { text }: Passage): string[] {
  const isOneClause = /^[^>,;&t]*$/.test(shapeOf(tokensOf(hypothesis))) && termsOf(hypothesis).length <= SHORT_ITEM
  if (!isOneClause) return [text]
  const clauses = text.split(/[;|]|[.,]\s|\s(?:and|but|while|whereas)\s/).filter((clause) => clause.trim())
  const onSubject = clauses.filter((clause) => termsOf(clause).some((term) => answersTo(term, termsOf(hypothesis)[0])))
  return onSubject.length ? onSubject : clauses
}
