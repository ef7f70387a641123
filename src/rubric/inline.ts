/** A stretch of inline Markdown. `code` is the content of a code span. */
export interface Piece {
  raw: string
  code?: string
  comment?: true
}

/**
 * Cuts text into prose, code spans and comments, by CommonMark's rules. marked's inline lexer is not used: it is
 * quadratic on unpaired marks, and reads a code span next to a URL as part of the link.
 */
export function splitInline(text: string): Piece[] {
  if (!text.includes('`') && !text.includes('<!--')) return [{ raw: text }]
  const runsByLength = new Map<number, number[]>()
  for (const { 0: run, index } of [...text.matchAll(/`+/g)].reverse()) {
    const runs = runsByLength.get(run.length) ?? []
    runs.push(index)
    runsByLength.set(run.length, runs)
  }
  const closingRun = (length: number, from: number): number => {
    const runs = runsByLength.get(length) ?? []
    while ((runs.at(-1) ?? from) < from) runs.pop()
    return runs.at(-1) ?? -1
  }
  const lastCommentEnd = text.lastIndexOf('-->')
  const pieces: Piece[] = []
  const opener = /\\[\\`<]|`+|<!--/g
  let done = 0
  for (let match = opener.exec(text); match; match = opener.exec(text)) {
    const { 0: mark, index } = match
    const start = opener.lastIndex
    const isComment = mark === '<!--'
    if (mark.startsWith('\\') || (isComment && lastCommentEnd < index + 2)) continue
    const close = isComment ? text.indexOf('-->', index + 2) : closingRun(mark.length, start)
    if (close < 0) continue
    const end = close + (isComment ? 3 : mark.length)
    const raw = text.slice(index, end)
    pieces.push(
      { raw: text.slice(done, index) },
      isComment ? { raw, comment: true } : { raw, code: text.slice(start, close) },
    )
    done = end
    opener.lastIndex = end
  }
  return [...pieces, { raw: text.slice(done) }]
}

/** Removes comments and keeps their line breaks. */
export function withoutComments(text: string): string {
  if (!text.includes('<!--')) return text
  return splitInline(text)
    .map(({ raw, comment }) => (comment ? raw.replace(/[^\n]+/g, '') : raw))
    .join('')
}
