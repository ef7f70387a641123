import { REDACTED } from '../../system/redact/redact.ts'
import { type FoldedText, findPhrase, fold, foldText } from '../../system/text/fold.ts'
import { answerText, type Call, callsOf, describeCall, flatten, type Transcript } from '../../transcript/transcript.ts'
import { termsOf } from '../builtin/terms.ts'
import type { Question } from './question.ts'

/** The agent's own words behind a quote, or undefined where it proves nothing for this item. */
export type FindQuote = (quote: string, question: Question) => string | undefined

const WRAPPED = /^["'“”‘’「『«](.+)["'“”‘’」』»]$/s
const WORDS = /\p{Script=Han}{1,2}|(?:(?!\p{Script=Han})[\p{L}\p{N}]){1,100}/gu

/** A word or two stands in almost any answer. Alone, only an identifier or a figure says something. */
function isSubstantial(quote: string): boolean {
  const text = quote.replaceAll(REDACTED, ' ')
  const terms = termsOf(text)
  const words = text.match(WORDS) ?? []
  if (words.length > 1) return terms.length > 0 || words.length > 3
  return terms.some(({ exact }) => exact) && (words[0]?.length ?? 0) > 2
}

function spellingsOf(call: Call): string[] {
  return [describeCall(call, Infinity), flatten(call.arguments), JSON.stringify(call.arguments)]
}

/** Tool output, remarks and the user's messages are never searched. */
export function quoteFinder({ rounds }: Transcript): FindQuote {
  const answers = rounds.map(answerText).reverse()
  const cache = new Map<string, FoldedText>()
  const folded = (source: string): FoldedText => {
    const text = cache.get(source) ?? foldText(source)
    cache.set(source, text)
    return text
  }

  return (quote, { forbids, aboutCalls }) => {
    const calls = callsOf(rounds).filter(({ status }) => forbids || (aboutCalls && status === 'ok'))
    const sources = [...answers, ...calls.flatMap(spellingsOf)]
    const isWhole = (phrase: string): boolean =>
      /[\p{L}\p{N}]/u.test(phrase.replaceAll(REDACTED, '')) &&
      [...answers, ...calls.map(({ name }) => name)].some((text) => folded(text).folded.trim() === fold(phrase))

    const given = quote.trim()
    // The digest puts a dash before each call, and marks those that did not succeed.
    for (const phrase of new Set([
      given,
      given.replace(WRAPPED, '$1'),
      given.replace(/^(?:- )?(?:\((?:failed|never returned)\) )?/, ''),
    ])) {
      if (!isSubstantial(phrase) && !isWhole(phrase)) continue
      for (const source of sources) {
        const span = findPhrase(folded(source), phrase)
        if (span) return source.slice(span.start, span.end)
      }
    }
    return undefined
  }
}
