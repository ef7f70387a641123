import { createRedactor, REDACTED, type Redact } from '../system/redact/redact.ts'
import { forMarkdown } from '../system/text/escape.ts'

type Span = readonly [start: number, end: number]

/** Replacing a shorter value wherever it stands would destroy other words. */
const SHORTEST = 6

function textsIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [String(value)]
  return Object.values(value).flatMap(textsIn)
}

/** Where in a text the marks of its redacted form stand. */
function spansOf(before: string, after: string): Span[] {
  const [first = '', ...pieces] = after.split(REDACTED)
  let at = first.length
  return pieces.map((piece, index) => {
    const found = index === pieces.length - 1 ? before.length - piece.length : before.indexOf(piece, at + 1)
    const span = [at, Math.max(at, found)] as const
    at = span[1] + piece.length
    return span
  })
}

/**
 * A redactor for text that was taken from transcripts, which were `before` and are now `after`. A quote may hold a secret
 * without the words that gave it away, or only a part of one, so the rules alone would miss it.
 */
export function removalsBetween(before: unknown, after: unknown, redact: Redact): Redact {
  const now = textsIn(after)
  const changed = textsIn(before).flatMap((text, index) => {
    const redacted = now[index] ?? text
    return redacted === text ? [] : { text, spans: spansOf(text, redacted) }
  })
  const values = changed.flatMap(({ text, spans }) => spans.map(([start, end]) => text.slice(start, end)))
  const secrets = values.filter((value) => value.length >= SHORTEST && value !== REDACTED)
  const elsewhere = createRedactor({ secrets: secrets.flatMap((value) => [value, forMarkdown(value)]) })
  return (whole) => {
    const [, quote = '', cut = ''] = /^([\s\S]*?)(…?)$/.exec(whole) ?? []
    const source = quote.length >= SHORTEST ? changed.find(({ text }) => text.includes(quote)) : undefined
    if (!source) return redact(elsewhere(whole))
    const offset = source.text.indexOf(quote)
    const inside = source.spans.filter(([start, end]) => end > offset && start < offset + quote.length)
    const blank = (text: string, [start, end]: Span): string =>
      text.slice(0, Math.max(0, start - offset)) + REDACTED + text.slice(end - offset)
    return inside.reduceRight(blank, quote) + cut
  }
}
