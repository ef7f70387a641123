/** Words that an item's grade rests on. `item` is its place in the rubric, from 0. */
export interface Quote {
  item: number
  text: string
  met: boolean
}

export type Mark = Omit<Quote, 'text'>

/** A stretch of text, with the quotes that cover it, or the number of characters left out. */
export type Passage = { text: string; marks?: Mark[] } | { omitted: number }

const LEAST_KEPT = 80

/** Where to cut near `index` without splitting a surrogate pair. */
function cutAt(text: string, index: number): number {
  return /[\udc00-\udfff]/.test(text.charAt(index)) ? index - 1 : index
}

/** The start and the end of a text, where the whole is over `most`. */
export function clipped(text: string, most: number): Passage[] {
  if (text.length <= most + LEAST_KEPT) return [{ text }]
  const [head, tail] = [cutAt(text, Math.floor(most * 0.7)), cutAt(text, text.length - Math.floor(most * 0.3))]
  return [{ text: text.slice(0, head) }, { omitted: tail - head }, { text: text.slice(tail) }]
}

/** Finds a quote whose line breaks may have become spaces, and whose ends may have been cut. */
function spanOf(text: string, quote: string): { start: number; end: number } | undefined {
  const exact = quote ? text.indexOf(quote) : -1
  if (exact >= 0) return { start: exact, end: exact + quote.length }
  const wanted = quote.replace(/^…|…$/g, '').replace(/\s+/g, '')
  const at = wanted ? text.replace(/\s+/g, '').indexOf(wanted) : -1
  if (at < 0) return undefined
  let [start, end] = [0, 0]
  for (let seen = 0; seen < at + wanted.length; end++) {
    if (/\S/.test(text.charAt(end)) && seen++ === at) start = end
  }
  return { start, end }
}

/** Splits a text at its quotes, which may overlap. Only what lies between them is ever clipped. */
export function passagesOf(text: string, quotes: readonly Quote[], most: number): Passage[] {
  const spans = quotes.flatMap(({ text: quote, ...mark }) => {
    const span = spanOf(text, quote)
    return span ? { ...span, mark } : []
  })
  const cuts = [...new Set([0, text.length, ...spans.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b)
  const room = text.length > most ? Math.max(LEAST_KEPT, most / (spans.length + 1)) : most
  return cuts.slice(1).flatMap((to, index) => {
    const from = cuts[index] ?? 0
    const marks = spans.filter(({ start, end }) => start <= from && to <= end).map(({ mark }) => mark)
    return marks.length ? { text: text.slice(from, to), marks } : clipped(text.slice(from, to), room)
  })
}
