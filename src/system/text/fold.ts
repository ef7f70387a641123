import { type Cuts, cutsWord, isPartOfTime } from './boundaries.ts'
import { maskEmphasis } from './emphasis.ts'

/** A stretch of text, as UTF-16 offsets. */
export interface Span {
  start: number
  end: number
}

/** A text folded once, for many searches. */
export interface FoldedText {
  raw: string
  folded: string
  /** Consecutive pieces and where each starts in both texts, so that a hit is traced back without a map of every character. */
  pieces: { masked: string; rawStart: number; foldedStart: number }[]
}

const PIECE_LENGTH = 500
const ESCAPE = String.fromCharCode(27)
/** What a terminal obeys and does not show: colours, cursor moves, links, and the reset that `tput` writes. */
const TERMINAL_CODE = new RegExp(
  String.raw`${ESCAPE}(?:\[[0-?]{0,60}[@-~]|\][^\x07${ESCAPE}\n]{0,2000}(?:\x07|${ESCAPE}\\)|\(B)`,
  'g',
)
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu
const UNSPACED = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]`
const OPTIONAL_SPACE = new RegExp(`(?<=${UNSPACED}[,:;]?) | (?=${UNSPACED})`, 'gu')

/** Text as a reader sees it, without terminal codes or characters of no width. */
export function asShown(text: string): string {
  return /[^ -~\n\t\r]/.test(text) ? text.replace(TERMINAL_CODE, '').replace(INVISIBLE, '') : text
}

/**
 * Folds case, width, typographic quotes and hyphens, and runs of spaces. Markdown stays.
 * The markers of issues already filed on GitHub are digests of this, so it must not change.
 */
export function foldCharacters(text: string): string {
  const plain = /[^\0-\x7f]/.test(text)
    ? text
        .normalize('NFKC')
        .replace(/[\u00ad\u200b\u2060\ufeff]/g, '')
        .replace(/[‘’]/g, "'")
        .replace(/[“”]/g, '"')
        .replace(/[\u2010\u2212]/g, '-')
        .toLowerCase()
        .replaceAll('ς', 'σ')
    : text.toLowerCase()
  return plain.replace(/\s{2,}|[^\S ]/g, ' ')
}

/** Like `foldCharacters`, and also without what is not shown, kinds of dash, or spaces beside Chinese. Markdown stays. */
export function foldTyping(text: string): string {
  if (!/[^ -~\n\t\r]/.test(text)) return foldCharacters(text)
  const folded = foldCharacters(asShown(text)).replace(/[\u2012-\u2015\u2e3a\u2e3b]/g, '-')
  return /[\u2e80-\ud8bf]/.test(folded) ? folded.replace(OPTIONAL_SPACE, '') : folded
}

/** Turns what only decorates a text into backticks, which folding drops. Offsets stay as they were. */
function mask(text: string): string {
  return maskEmphasis(text.includes(ESCAPE) ? text.replace(TERMINAL_CODE, (code) => '`'.repeat(code.length)) : text)
}

function foldMasked(masked: string): string {
  return foldTyping(masked.replaceAll('`', ''))
}

/** The form in which `says:` compares: that of `foldTyping`, without emphasis or backticks. */
export function fold(text: string): string {
  return foldMasked(mask(text)).trim()
}

export function foldText(raw: string): FoldedText {
  const masked = mask(raw)
  const pieces: FoldedText['pieces'] = []
  // Folding neither joins nor drops anything between two of these.
  const safeCut = /(?<=[A-Za-z0-9\u4e00-\u9fff])[A-Za-z0-9\u4e00-\u9fff]/g
  let folded = ''
  for (let rawStart = 0; rawStart < masked.length; ) {
    safeCut.lastIndex = rawStart + PIECE_LENGTH
    const piece = masked.slice(rawStart, safeCut.exec(masked)?.index)
    pieces.push({ masked: piece, rawStart, foldedStart: folded.length })
    folded += foldMasked(piece)
    rawStart += piece.length
  }
  return { raw, folded, pieces }
}

/** Where a phrase first stands whole in a text, or -1. Both are already folded. */
export function indexOfWhole(folded: string, phrase: string, cuts: Cuts = {}): number {
  if (!phrase) return -1
  for (let at = folded.indexOf(phrase); at >= 0; at = folded.indexOf(phrase, at)) {
    const isWhole = !cutsWord(folded, at, cuts) && !cutsWord(folded, at + phrase.length, cuts)
    if (isWhole && !isPartOfTime(folded, at, phrase)) return at
    do at++
    while (cutsWord(folded, at, cuts))
  }
  return -1
}

/** The raw offset just after the character that brings the folded text to this length. */
function rawOffset({ pieces }: FoldedText, length: number): number {
  const piece = pieces.findLast(({ foldedStart }) => foldedStart < length)
  if (!piece) return 0
  let low = 0
  let high = piece.masked.length
  let guess = length - piece.foldedStart
  for (let step = 0; low < high; step++) {
    // Folding keeps most lengths, so stepping by the shortfall usually lands at once. Bisection bounds the rest.
    const at = step < 6 ? Math.min(Math.max(guess, low), high - 1) : (low + high) >>> 1
    // A space counts only with the character after it, which may make it vanish.
    const shortfall = length - piece.foldedStart - foldMasked(piece.masked.slice(0, at)).trimEnd().length
    if (shortfall > 0) low = at + 1
    else high = at
    guess = at + (shortfall || -1)
  }
  return piece.rawStart + low
}

/** The raw text behind a stretch of the folded one. */
export function rawSpan(text: FoldedText, { start, end }: Span): Span {
  return { start: rawOffset(text, start + 1) - 1, end: rawOffset(text, end) }
}

/** A phrase, and the same with no space after a label, or with its times joined otherwise: to their date by a space or a T, in a range with spaces or without. */
function spellingsOf(phrase: string): string[] {
  // A full-width colon holds its own space.
  if (/[a-z]: \w/.test(phrase) && !/\d:\d/.test(phrase)) return [phrase, phrase.replace(/(?<=[a-z]): /g, ':')]
  if (!/\d:\d/.test(phrase)) return [phrase]
  return [
    phrase,
    phrase.replace(/(?<=\d{4}-\d\d-\d\d)[t ](?=\d\d:)/g, (joint) => (joint === 't' ? ' ' : 't')),
    phrase.replace(/(?<=:\d\d)(?:-| - )(?=\d\d?:)/g, (joint) => (joint === '-' ? ' - ' : '-')),
  ]
}

/** Where the raw text says a phrase, by the rules of `says:`. `inDoubtSplit` reads `123,456` as two numbers. */
export function findPhrase(text: FoldedText, phrase: string, inDoubtSplit = false): Span | undefined {
  const isChineseComma = (at: number): boolean => {
    const end = rawOffset(text, at + 1)
    return /[^０-９]，/.test(text.raw.slice(end - 2, end))
  }
  const cuts = { inDoubtSplit, isChineseComma }
  for (const wanted of spellingsOf(fold(phrase))) {
    const start = indexOfWhole(text.folded, wanted, cuts)
    if (start >= 0) return rawSpan(text, { start, end: start + wanted.length })
  }
  return undefined
}
