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
const WORD = /[\p{Script=Latin}\d_]/u

/** Folds case, width, typographic quotes and hyphens, and runs of spaces. Markdown stays. */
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

function foldMasked(masked: string): string {
  return foldCharacters(masked.replaceAll('`', ''))
}

/** The form in which `says:` compares: without case, width, runs of spaces, emphasis or backticks. */
export function fold(text: string): string {
  return foldMasked(maskEmphasis(text)).trim()
}

export function foldText(raw: string): FoldedText {
  const masked = maskEmphasis(raw)
  const pieces: FoldedText['pieces'] = []
  // Folding never joins characters across the start of one of these.
  const safeCut = /[A-Za-z0-9\u4e00-\u9fff]/g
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

/** Whether cutting the text at this offset would split a Latin word or a number such as `4.25` or `1,200`. */
function splitsWord(text: string, at: number): boolean {
  if (WORD.test(text.charAt(at - 1)) && WORD.test(text.charAt(at))) return true
  const joinsDigits = (separator: number): boolean =>
    separator > 0 && /^\d(?:\.\d|,\d{3}(?!\d))/.test(text.slice(separator - 1, separator + 5))
  return joinsDigits(at) || joinsDigits(at - 1)
}

/** Where a phrase first stands whole in a text, or -1. Both are already folded. */
export function indexOfWhole(folded: string, phrase: string): number {
  if (!phrase) return -1
  for (let at = folded.indexOf(phrase); at >= 0; at = folded.indexOf(phrase, at)) {
    if (!splitsWord(folded, at) && !splitsWord(folded, at + phrase.length)) return at
    do at++
    while (splitsWord(folded, at))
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
    const shortfall = length - piece.foldedStart - foldMasked(piece.masked.slice(0, at)).length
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

/** Where the raw text says a phrase, by the rules of `says:`. */
export function findPhrase(text: FoldedText, phrase: string): Span | undefined {
  const wanted = fold(phrase)
  const start = indexOfWhole(text.folded, wanted)
  return start < 0 ? undefined : rawSpan(text, { start, end: start + wanted.length })
}
