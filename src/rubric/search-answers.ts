import { type FoldedText, findPhrase, fold, foldText, rawSpan, type Span } from '../system/text/fold.ts'
import { runPattern } from '../system/text/run-pattern.ts'
import { oneLine } from '../system/text/shorten.ts'
import { answerText, type Round } from '../transcript/transcript.ts'
import type { CheckOf } from './check.ts'
import type { Search } from './search.ts'

const CONTEXT = 60
const MOST_QUOTED = 240
const PATTERN_MILLISECONDS = 1000
/** For a pattern that has run away once, and so has made the run red already. */
const SECOND_CHANCE_MILLISECONDS = 50

const runaways = new Set<string>()
const foldedAnswers = new WeakMap<Round, FoldedText>()

/** A round's answer, folded once however many checks read it. */
function foldedAnswer(round: Round): FoldedText {
  const folded = foldedAnswers.get(round) ?? foldText(answerText(round))
  foldedAnswers.set(round, folded)
  return folded
}

/** A hit with a little of its line on each side, verbatim. */
function excerpt(raw: string, { start, end }: Span): string {
  const before = raw.slice(Math.max(0, start - CONTEXT), start)
  const after = raw.slice(end, end + CONTEXT)
  const lead = before.includes('\n') || start <= CONTEXT ? before.replace(/^.*\n/s, '') : before.replace(/^\S*\s/, '')
  const trail =
    after.includes('\n') || after.length < CONTEXT ? after.replace(/\n.*/s, '') : after.replace(/\s\S*$/, '')
  return (lead + raw.slice(start, end) + trail)
    .slice(0, MOST_QUOTED)
    .replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '')
    .trim()
}

function found(raw: string, span: Span): Search {
  const quote = excerpt(raw, span)
  return { state: 'found', shown: () => oneLine(quote || raw, MOST_QUOTED), quote }
}

function lastAnswer(rounds: readonly Round[]): string {
  return oneLine(rounds.map(answerText).findLast(Boolean) ?? 'no answer')
}

/** Where an answer has the phrase inside a longer word, else the longest part of it. */
function closestWords(rounds: readonly Round[], text: string): string {
  const phrase = fold(text)
  const words = phrase.slice(0, 200).match(/\p{Script=Han}{2}|[\p{L}\p{N}]{3,}/gu) ?? []
  for (const part of [phrase, ...words.sort((a, b) => b.length - a.length).slice(0, 8)]) {
    for (const answer of rounds.map(foldedAnswer).reverse()) {
      const start = answer.folded.indexOf(part)
      if (start >= 0) return oneLine(excerpt(answer.raw, rawSpan(answer, { start, end: start + part.length })))
    }
  }
  return lastAnswer(rounds)
}

export function searchSays({ text }: CheckOf<'says'>, rounds: readonly Round[]): Search {
  for (const round of rounds) {
    const answer = foldedAnswer(round)
    const span = findPhrase(answer, text)
    if (span) return found(answer.raw, span)
  }
  return { state: 'absent', closest: () => closestWords(rounds, text) }
}

export function searchMatches({ pattern, flags }: CheckOf<'matches'>, rounds: readonly Round[]): Search {
  const key = `${pattern}/${flags}`
  for (const raw of rounds.map(answerText).filter(Boolean)) {
    const run = (): RegExpExecArray | null => new RegExp(pattern, flags).exec(raw)
    try {
      const match = runPattern(pattern, raw, runaways.has(key) ? SECOND_CHANCE_MILLISECONDS : PATTERN_MILLISECONDS, run)
      if (match) return found(raw, { start: match.index, end: match.index + match[0].length })
    } catch {
      runaways.add(key)
      const problem = `The pattern /${oneLine(pattern, 100)}/ ran away and was stopped. Simplify it: avoid a repeat inside a repeat, as in (a+)+, and a leading .*`
      return { state: 'error', problem }
    }
  }
  return { state: 'absent', closest: () => lastAnswer(rounds) }
}
