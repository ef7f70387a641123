import { REDACTED } from '../system/redact/redact.ts'
import { type FoldedText, findPhrase, foldText } from '../system/text/fold.ts'
import { answerText, type Call, callsOf, describeCall, flatten, type Transcript } from '../transcript/transcript.ts'
import { isNegativeItem, isOnlyAboutProcess, isProcessItem, mayBanAction, wantsStatement } from './item-kind.ts'
import type { Kind, Verdict } from './judge.ts'

/** Where the agent's own words can stand. Tool output, remarks and the user's messages are never searched. */
export type Place = 'answer' | 'call' | 'failed call'

/** The agent's own words behind a quote, as they stand in one of these places. */
export type FindQuote = (quote: string, places: readonly Place[]) => string | undefined

const MARKUP = /[*_`]/
const INSIDE_WORD = /(?<=[\p{Script=Latin}\d])[\p{Script=Latin}\d]|(?<=\d)\.\d|(?<=\d\.)\d/uy

function spellingsOf(call: Call): string[] {
  return [describeCall(call, Infinity), flatten(call.arguments), JSON.stringify(call.arguments)]
}

/**
 * A recorded quote is a slice of its source, and may hold half of a pair of emphasis marks, so folding cannot find it.
 * It may also hide a secret that an older recording still shows.
 */
function isSliceOf(source: string, quote: string): boolean {
  const splitsWord = (at: number): boolean => {
    INSIDE_WORD.lastIndex = at
    return INSIDE_WORD.test(source)
  }
  let from = 0
  return quote.split(REDACTED).every((piece) => {
    let at = piece ? source.indexOf(piece, from) : from
    while (piece && at >= 0 && (splitsWord(at) || splitsWord(at + piece.length))) at = source.indexOf(piece, at + 1)
    from = at + piece.length
    return at >= 0
  })
}

export function quoteFinder({ rounds }: Transcript): FindQuote {
  const calls = (ok: boolean): string[] =>
    callsOf(rounds).flatMap((call) => ((call.status === 'ok') === ok ? spellingsOf(call) : []))
  const sourcesOf = (place: Place): string[] =>
    place === 'answer' ? rounds.map(answerText).reverse() : calls(place === 'call')
  const cache = new Map<string, FoldedText>()

  return (quote, places) => {
    if (!/[\p{L}\p{N}]/u.test(quote.replaceAll(REDACTED, ''))) return undefined
    for (const source of places.flatMap(sourcesOf)) {
      if (isSliceOf(source, quote)) return quote
      const text = cache.get(source) ?? foldText(source)
      cache.set(source, text)
      const span = findPhrase(text, quote)
      if (!span) continue
      while (MARKUP.test(source.charAt(span.start - 1))) span.start--
      while (MARKUP.test(source.charAt(span.end))) span.end++
      return source.slice(span.start, span.end)
    }
    return undefined
  }
}

export function isBan(kind: Kind): boolean {
  return kind.startsWith('never')
}

/** Whether the transcript itself holds every call that the agent made. */
export function holdsAllCalls({ showsCalls, unread }: Transcript): boolean {
  return showsCalls && !unread?.length
}

/** What a pass must rest on: a quote from each list of places, and perhaps the sight of every call. */
interface Burden {
  quotes: Place[][]
  allCalls: boolean
}

/** The wording counts only where the judge names no kind, and to stop it from calling a wanted statement or call a ban. */
function burdenOf(item: string, kinds: readonly Kind[] = []): Burden {
  if (!kinds.length) {
    const places: Place[] = isOnlyAboutProcess(item) ? ['answer', 'call'] : ['answer']
    return { quotes: isNegativeItem(item) ? [] : [places], allCalls: mayBanAction(item) }
  }
  const quotes: Place[][] = []
  if (kinds.includes('says') || (kinds.every(isBan) && wantsStatement(item))) quotes.push(['answer'])
  const wantsCall = kinds.every(isBan) && isProcessItem(item) && !mayBanAction(item)
  if (kinds.includes('does') || wantsCall) quotes.push(['call'])
  return { quotes, allCalls: kinds.includes('never does') }
}

/** Why a pass does not stand, if it does not. A new verdict and a recorded one are both held to this. */
export function flawInPass(
  item: string,
  { kinds, quote, moreQuotes = [] }: Pick<Verdict, 'kinds' | 'quote' | 'moreQuotes'>,
  find: FindQuote,
  sawAllCalls: boolean,
): 'unseen calls' | 'no evidence' | undefined {
  const burden = burdenOf(item, kinds)
  if (burden.allCalls && !sawAllCalls) return 'unseen calls'
  const quotes = quote === undefined ? moreQuotes : [quote, ...moreQuotes]
  const isBorne =
    burden.quotes.every((places) => quotes.some((one) => find(one, places))) &&
    quotes.every((one) => find(one, ['answer', 'call']))
  return isBorne ? undefined : 'no evidence'
}

export const CALLS_UNSEEN =
  'The item is about what the agent did, and the judge could not see every call: the transcript is plain text, part of it was not read, or the calls exceed judge.maxInputChars.'
