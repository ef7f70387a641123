import type { ComponentChildren } from 'preact'

/** A stretch of a text to be marked. */
export interface Highlight {
  start: number
  end: number
  kind: 'met' | 'unmet' | 'found'
}

const MOST_FOUND = 200

export function includes(text: string, query: string): boolean {
  return query !== '' && text.toLowerCase().includes(query.toLowerCase())
}

/** Where a search's text stands. */
export function found(text: string, query = ''): Highlight[] {
  if (!query) return []
  const matches = text.matchAll(new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'giu'))
  return [...matches]
    .slice(0, MOST_FOUND)
    .map(({ index, 0: hit }) => ({ start: index, end: index + hit.length, kind: 'found' }))
}

/** A piece of a text, which begins at `offset` in the whole that the highlights refer to. */
export function marked(piece: string, highlights: readonly Highlight[], offset = 0): ComponentChildren {
  const own = highlights.filter(({ start, end }) => start < offset + piece.length && end > offset)
  if (!own.length) return piece
  const inside = own
    .flatMap(({ start, end }) => [start - offset, end - offset])
    .filter((at) => at > 0 && at < piece.length)
  const cuts = [...new Set([0, ...inside, piece.length])].sort((a, b) => a - b)
  return cuts.slice(1).map((to, index) => {
    const from = cuts[index] ?? 0
    const kind = own.find(({ start, end }) => start <= offset + from && offset + to <= end)?.kind
    return kind ? (
      <mark key={from} class={kind}>
        {piece.slice(from, to)}
      </mark>
    ) : (
      piece.slice(from, to)
    )
  })
}
