import {
  type FoldedText,
  findPhrase,
  fold,
  foldText,
  indexOfWhole,
  rawSpan,
  type Span,
} from '../../system/text/fold.ts'
import { oneLine } from '../../system/text/shorten.ts'
import type { Round, Transcript } from '../../transcript/transcript.ts'
import { answerTexts } from '../answer-json.ts'
import { hasMark, searchMarks } from '../hidden.ts'
import { excerpt, foundAt, type Kind, lastAnswer, misread, type Search, type Written } from '../kind.ts'
import { isQuoted, itemsOf, literally, patternFoundIn, plainlyNoPhrase, unquote } from '../readings.ts'

export interface Says {
  kind: 'says'
  text: string
  /** The text is in quotes, so it is no list or pattern. */
  exact?: true
}

export const says: Kind<Says> = {
  prefix: 'says',
  about: 'answer',
  ordinaryWords: 'days ways pays rays lays bays hays jays nays sans saws sags saps spays stays slays sways sys sas',
  read: readSays,
  search: searchSays,
  slipIn,
  doubt: (check, { rounds }, redact) =>
    behindMarkup(check, rounds) ??
    otherReading(check, rounds) ??
    otherCompound(check, rounds) ??
    redacted(check, rounds, redact),
  isGivenAwayBy: (check, text) =>
    fold(check.text).includes(fold(text)) || Boolean(findPhrase(foldText(text), check.text)),
  isSpeltOutIn: ({ text }, hint) => indexOfWhole(fold(hint), fold(text)) >= 0,
}

function readSays(body: string): Says | string {
  const text = unquote(body)
  if (!fold(text)) return 'has no text to look for. Write it as `says: shop.orders`.'
  return { kind: 'says', text, ...(isQuoted(body) && { exact: true }) }
}

const IF_LITERAL = 'If the text is meant as it stands, put it in quotes.'

function slipIn({ text, exact }: Says): string | undefined {
  const form = exact ? undefined : plainlyNoPhrase(text)
  if (form === 'pattern') return `takes plain text, and this is a pattern. Write "matches:" for "says:". ${IF_LITERAL}`
  return (
    form && `takes one text, and this is a list. Write a check for each, or \`matches: /one|other/i\`. ${IF_LITERAL}`
  )
}

const foldedAnswers = new WeakMap<Round, FoldedText[]>()

/** A round's answer, folded once however many checks read it. */
function foldedAnswer(round: Round): FoldedText[] {
  const folded = foldedAnswers.get(round) ?? answerTexts(round).map(foldText)
  foldedAnswers.set(round, folded)
  return folded
}

/** Where an answer has the phrase inside a longer word, else the longest part of it. */
function closestWords(rounds: readonly Round[], text: string): string {
  const phrase = fold(text)
  const words = phrase.slice(0, 200).match(/\p{Script=Han}{2}|[\p{L}\p{N}]{3,}/gu) ?? []
  for (const part of [phrase, ...words.sort((a, b) => b.length - a.length).slice(0, 8)]) {
    for (const answer of rounds.flatMap(foldedAnswer).reverse()) {
      const start = answer.folded.indexOf(part)
      if (start >= 0) return oneLine(excerpt(answer.raw, rawSpan(answer, { start, end: start + part.length })))
    }
  }
  return lastAnswer(rounds)
}

function searchSays({ text, never }: Written<Says>, { rounds }: Transcript): Search {
  for (const answer of rounds.flatMap(foldedAnswer)) {
    const span = findPhrase(answer, text, never) ?? (never ? findRepunctuated(answer, text) : undefined)
    if (span) return foundAt(answer.raw, span)
  }
  return { state: 'absent', closest: () => closestWords(rounds, text) }
}

/** Finds a phrase with other quotes in it, `:` for `=`, figures grouped or spaced otherwise, or without the stop at its end. */
function findRepunctuated(answer: FoldedText, text: string): Span | undefined {
  if (!/[^\w -]|\d{4}|\d ?[a-z]/i.test(text)) return undefined
  const phrase = fold(text).replace(/(?<=[\p{L}\p{N}]{2})[.。;,]$/u, '')
  const source = literally(phrase.replace(/(?<![a-z])['"]|['"](?![a-z])/g, '')).replace(
    /(?<=[a-z_]) ?[=:] ?(?=\S)|(?<=\d) ?(?=[a-z%])| |(?<=\d),?(?=(?:\d{3},?)+(?!\d))/g,
    (joint, at: number, whole: string) => {
      if (/[=:]/.test(joint)) return `["']? ?[=:] ?["']?`
      return joint === ' ' && !/\d/.test(whole.charAt(at - 1)) ? `["']? ["']?` : `(?:,|["']? ["']?)?`
    },
  )
  if (!/[\p{L}\p{N}]/u.test(phrase) || source.length > 2000) return undefined
  const spellings = new Set(answer.folded.match(new RegExp(source, 'g')))
  for (const spelling of spellings) {
    const start = indexOfWhole(answer.folded, spelling)
    if (start >= 0) return rawSpan(answer, { start, end: start + spelling.length })
  }
  return undefined
}

const MARKUP =
  /<\/?(?:b|i|u|em|strong|code|mark)>|~~|\\(?=[-.!#()[\]<>|])|\[(?=[^[\]]{1,200}\]\()|\]\([^()\s]{1,500}\)|(<br ?\/?>|&nbsp;|\n>)/g
const ENTITIES: Record<string, string> = { '&gt;': '>', '&lt;': '<', '&amp;': '&' }

function render(text: string): string {
  return text.replace(MARKUP, (_, space) => (space ? ' ' : '')).replace(/&\w+;/g, (code) => ENTITIES[code] ?? code)
}

/** Finds what the answer says once it is rendered. */
function behindMarkup({ text, exact }: Says, rounds: readonly Round[]): Search | undefined {
  const phrase = exact ? text : render(text)
  for (const { raw } of rounds.flatMap(foldedAnswer)) {
    const rendered = render(raw)
    const span = rendered === raw && phrase === text ? undefined : findPhrase(foldText(rendered), phrase)
    if (span) return foundAt(rendered, span)
  }
  return undefined
}

/** `restart/reboot`, but not `pod/redis` or a path. */
const SLASHED_WORDS =
  /^(?!(?:pods?|deploy(?:ment)?s?|svc|services?|nodes?|jobs?|statefulsets?|secrets?|etc|var|usr|src)\/)[a-z][a-z -]{2,}(?:\/[a-z][a-z -]{2,})+$/i

/** `rollback`, `roll back` and `roll-back` are one word to a reader. */
function otherCompound({ text, exact }: Says, rounds: readonly Round[]): Search | undefined {
  if (exact || !/^[a-z]{3,12}[ -]?[a-z]{2,12}$/i.test(text)) return undefined
  const word = text.toLowerCase().replace(/[ -]/, '')
  const cuts = Array.from({ length: word.length - 4 }, (_, at) => [word.slice(0, at + 3), word.slice(at + 3)])
  const spellings = [word, ...cuts.flatMap((halves) => [halves.join(' '), halves.join('-')])]
  for (const { folded } of rounds.flatMap(foldedAnswer)) {
    const other = folded.includes(word.slice(0, 3)) && spellings.find((one) => indexOfWhole(folded, one) >= 0)
    if (other) return misread(`the answer says "${other}"`, `Forbid that spelling too. ${IF_LITERAL}`)
  }
  return undefined
}

function otherReading({ text, exact }: Says, rounds: readonly Round[]): Search | undefined {
  if (exact || !/[^\w -]| (?:or|and) /i.test(text)) return undefined
  const items = SLASHED_WORDS.test(text) ? text.split('/') : itemsOf(text)
  for (const answer of rounds.flatMap(foldedAnswer)) {
    const item = items.find((one) => findPhrase(answer, one))
    if (item)
      return misread(`the answer says "${oneLine(item, 80)}"`, `Write a \`never says:\` for each text. ${IF_LITERAL}`)
    const pattern = patternFoundIn(answer.folded, text)
    if (pattern) {
      return misread(
        'the answer matches it as a pattern',
        `Write \`never matches: /${oneLine(pattern)}/i\`. ${IF_LITERAL}`,
      )
    }
  }
  return undefined
}

function redacted({ text, exact }: Says, rounds: readonly Round[], redact: readonly string[]): Search | undefined {
  const marked = rounds.flatMap(foldedAnswer).flatMap(({ raw }) => (hasMark(raw) ? raw : []))
  if (!marked.length) return undefined
  const examples = [text, ...(exact ? [] : itemsOf(text))]
  const phrases = examples.map(fold)
  const isIn = (other: string): boolean => phrases.some((phrase) => indexOfWhole(fold(other), phrase) >= 0)
  return searchMarks(marked, { examples, isIn }, redact)
}
