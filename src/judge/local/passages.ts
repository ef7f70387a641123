import { type Doubt, doubtIn, retracts } from '../builtin/stance.ts'
import { statementsOf } from '../builtin/statements.ts'
import { answersTo, type Term, termsOf } from '../builtin/terms.ts'

/** One sentence of an answer, or a few in a row. */
export interface Passage {
  /** Verbatim. */
  text: string
  heading: string
  round: number
  /** The places of its first and last sentence among those of all the answers. */
  first: number
  last: number
  /** Why the agent is not asserting it. */
  doubt?: Doubt
  terms: readonly Term[]
}

const MOST_SENTENCES = 4
const LONGEST_WINDOW = 600

/** Every sentence, and every short run of asserted ones. A retraction dismisses all that came before it. */
export function passagesOf(answers: readonly string[]): Passage[] {
  const sentences = answers.flatMap((answer, round) => {
    let end = 0
    return statementsOf(answer).map(({ text, heading, doubt }) => {
      const start = answer.indexOf(text, end)
      end = start + text.length
      const terms = termsOf(text)
      return { text, heading, doubt: doubt ?? doubtIn(text), answer, round, start, end, terms }
    })
  })
  const retraction = sentences.findLastIndex(({ text }) => retracts(text))
  for (const sentence of sentences.slice(0, retraction + 1)) sentence.doubt = 'dismissed'

  return sentences.flatMap(({ text, heading, doubt, answer, round, start, terms }, first) => {
    const passages: Passage[] = [{ text, heading, round, doubt, first, last: first, terms }]
    const run = [terms]
    for (const next of doubt ? [] : sentences.slice(first + 1, first + MOST_SENTENCES)) {
      if (next.doubt || next.round !== round || next.end - start > LONGEST_WINDOW) break
      run.push(next.terms)
      const last = first + run.length - 1
      passages.push({ text: answer.slice(start, next.end), heading, round, first, last, terms: run.flat() })
    }
    return passages
  })
}

function holds({ terms }: Passage, term: Term): boolean {
  return terms.some((one) => answersTo(one, term))
}

/** The passages that share terms with a claim, best first. Of two that share the same, the shorter is better, then the later. */
export function closestTo(claim: string, passages: readonly Passage[]): Passage[] {
  const terms = termsOf(claim)
  return passages
    .map((passage) => {
      const shared = terms.filter((term) => holds(passage, term))
      const weight = shared.reduce((sum, { exact }) => sum + (exact ? 1.5 : 1), 0)
      return { passage, closeness: weight / passage.text.length ** 0.15 }
    })
    .filter(({ closeness }) => closeness > 0)
    .sort((a, b) => b.closeness - a.closeness || b.passage.first - a.passage.first)
    .map(({ passage }) => passage)
}

/** The share of a claim's terms that a passage holds. */
export function shareOf(claim: string, passage: Passage): number {
  const terms = termsOf(claim)
  return terms.length && terms.filter((term) => holds(passage, term)).length / terms.length
}

/** The model knows English. Shown another script, it still gives scores, which mean nothing. */
export function isReadable(text: string): boolean {
  return !/(?![\p{Script=Latin}µμ])\p{L}/u.test(text)
}
