import { z } from 'zod'
import { seconds } from '../../config/schema-parts.ts'
import { ReplayerError } from '../../system/errors.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { REDACTED } from '../../system/redact/redact.ts'
import { fold } from '../../system/text/fold.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { redactTranscript } from '../../transcript/redact-transcript.ts'
import { answerText, breaksOff, callsOf, type Transcript } from '../../transcript/transcript.ts'
import { ROOT_CAUSE, termsOf } from '../builtin/terms.ts'
import { CALLS_UNSEEN, type FindQuote, flawInPass, holdsAllCalls, isBan, type Place, quoteFinder } from '../evidence.ts'
import { isNegativeItem } from '../item-kind.ts'
import type { Judge, Verdict } from '../judge.ts'
import { buildPrompt } from './prompt.ts'
import { type Ruling, readReply } from './reply.ts'

/** The settings that every prompted judge has. */
export const LIMITS = { timeout: seconds.default(300), maxInputChars: z.int().min(1000).default(200_000) }

/** Sends a prompt about `count` items and returns the whole reply, or throws. */
export type Ask = (prompt: string, count: number, signal?: AbortSignal) => Promise<string>

const UNPROVEN: Verdict = {
  result: 'undecided',
  reason: "Asked twice, the judge gave no quote that stands in the agent's own words.",
}
const UNSEEN: Verdict = { result: 'undecided', reason: CALLS_UNSEEN }

const WRAPPED = /^["'“”‘’「『«](.+)["'“”‘’」』»]$/s
/** The digest puts a dash before each call, and marks those that did not succeed. */
const CALL_MARK = /^(?:- )?(?:\((?:failed|never returned)\) )?/
const BETWEEN_SENTENCES = /(?<=[.!?])\s+(?:(?:…|\.{3})\s+)?|(?<=[。！？])|\n/
const WORDS = /\p{Script=Han}{1,2}|(?:(?!\p{Script=Han})[\p{L}\p{N}]){1,100}/gu

/** A word or two stands in almost any answer. Alone, only an identifier or a figure says something. */
function isSubstantial(quote: string): boolean {
  const text = quote.replaceAll(REDACTED, ' ')
  const terms = termsOf(text)
  const words = text.match(WORDS) ?? []
  if (words.length > 1) return terms.length > 0 || words.length > 3
  return terms.some(({ exact, key }) => exact && key !== ROOT_CAUSE) && (words[0]?.length ?? 0) > 2
}

/** The agent's words behind a quote as a model writes it: perhaps in quotation marks, or joining sentences that stand apart. */
function traceQuote(quote: string, places: Place[], find: FindQuote, { rounds }: Transcript): (string | undefined)[] {
  const isWhole = (phrase: string): boolean =>
    [...rounds.map(answerText), ...callsOf(rounds).map(({ name }) => name)].some((text) => fold(text) === fold(phrase))
  const trace = (given: string): string | undefined =>
    [given, given.replace(WRAPPED, '$1'), given.replace(CALL_MARK, '')]
      .filter((phrase) => isSubstantial(phrase) || isWhole(phrase))
      .reduce<string | undefined>((found, phrase) => found ?? find(phrase, places), undefined)
  const whole = trace(quote)
  if (whole) return [whole]
  return quote.split(BETWEEN_SENTENCES).flatMap((sentence) => (sentence.trim() ? [trace(sentence.trim())] : []))
}

function reasonOf({ verdict, reason, missing }: Ruling, redact: Redact): string {
  const said = oneLine(redact(reason), 400) || 'The judge gave no reason.'
  const lack = missing && `Missing: ${oneLine(redact(missing), 400).replace(/[.。]$/, '')}.`
  const isPartial = verdict === 'partly' || (verdict === 'met' && missing)
  return [isPartial && 'Only partly met.', lack, said].filter(Boolean).join(' ')
}

/** What the transcript bears out of a ruling. */
function settle(item: string, ruling: Ruling, transcript: Transcript, find: FindQuote, sawAllCalls: boolean): Verdict {
  const { verdict, kinds, reason } = ruling
  if (verdict === 'undecided') return { result: verdict, reason }
  const traced = (...places: Place[]): (string | undefined)[] =>
    ruling.quotes.flatMap((quote) => traceQuote(quote, places, find, transcript))
  const onlyBans = kinds.length ? kinds.every(isBan) : isNegativeItem(item)

  if (verdict !== 'met' || ruling.missing) {
    const quote = traced('answer', 'call', 'failed call').find(Boolean)
    if (quote) return { result: 'unmet', quote, reason }
    if (onlyBans) return UNPROVEN
    return kinds.join() === 'does' && !sawAllCalls ? UNSEEN : { result: 'unmet', reason }
  }
  const found = traced('answer', 'call')
  // One invented quote among several may be all that covers some part of the item. A ban rests on none.
  const isInvented = !onlyBans && found.includes(undefined)
  const [quote, ...moreQuotes] = new Set(found.filter((one) => one !== undefined))
  const pass: Verdict = {
    result: 'met',
    ...(quote && { quote }),
    ...(moreQuotes.length && { moreQuotes }),
    ...(kinds.length && { kinds }),
    reason,
  }
  const flaw = flawInPass(item, pass, find, sawAllCalls) ?? (isInvented && 'no evidence')
  if (!flaw) return pass
  return flaw === 'unseen calls' || (kinds.includes('does') && !sawAllCalls) ? UNSEEN : UNPROVEN
}

/** A judge that puts the prompt to something which reads, and believes only what the quotes bear out. */
export function promptedJudge(ask: Ask, maxInputChars: number, redact: Redact): Judge {
  return async (items, given, signal) => {
    if (!items.length) return []
    if (breaksOff(given)) throw new ReplayerError('The transcript has no answer to judge. Record it again.')
    // Before anything is clipped, since half a secret is no longer recognised.
    const transcript = redactTranscript(given, redact)
    const find = quoteFinder(transcript)
    const entries = items.map((item) => ({ item, verdict: UNPROVEN }))

    for (const again of [false, true]) {
      const open = entries.filter(
        ({ verdict }) => verdict === UNPROVEN || (verdict === UNSEEN && holdsAllCalls(transcript)),
      )
      if (!open.length) break
      const asked = open.map(({ item }) => item)
      const prompt = buildPrompt(asked, transcript, { maxInputChars, redact, again })
      const reply = await ask(prompt.text, open.length, signal)
      for (const ruling of readReply(reply, prompt.text, open.length, redact)) {
        const entry = open[ruling.item - 1]
        const reasoned = { ...ruling, reason: reasonOf(ruling, redact) }
        if (entry) entry.verdict = settle(entry.item, reasoned, transcript, find, prompt.showsAllCalls)
      }
    }
    return entries.map(({ verdict }) => verdict)
  }
}
