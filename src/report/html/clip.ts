import type { Span } from '../../system/text/fold.ts'
import type { Json } from '../../transcript/transcript.ts'

const LEAST_LEFT_OUT = 80
const AROUND = 120
const ERROR_WORD = /error|exception|fatal|panic|fail(?:ed|ure)|denied|forbidden|refused|not found|no such|timed out/gi
const MOST_ERROR_LINES = 6

/** Where to cut near `index` without splitting a surrogate pair. */
function cutAt(text: string, index: number): number {
  const at = Math.max(0, Math.min(text.length, Math.floor(index)))
  return /[\udc00-\udfff]/.test(text.charAt(at)) ? at - 1 : at
}

/** A text over `most` keeps its start, its end and the `kept` spans. `moved` gives the new place of one of those. */
export function clipAround(
  text: string,
  most: number,
  kept: readonly Span[] = [],
): { text: string; moved(at: number): number } {
  const windows = [
    { start: 0, end: text.length <= most ? text.length : most * 0.7 },
    ...kept.map(({ start, end }) => ({ start: start - AROUND, end: end + AROUND })),
    { start: text.length - most * 0.3, end: text.length },
  ].sort((a, b) => a.start - b.start)
  const shifts: [from: number, by: number][] = []
  let [shown, done] = ['', 0]
  for (const window of windows) {
    const [start, end] = [cutAt(text, window.start), cutAt(text, window.end)]
    if (start - done > LEAST_LEFT_OUT) {
      shown += `\n[… ${(start - done).toLocaleString('en-US')} characters left out …]\n`
      done = start
      shifts.push([start, shown.length - start])
    }
    shown += text.slice(done, Math.max(done, end))
    done = Math.max(done, end)
  }
  return { text: shown, moved: (at) => at + (shifts.findLast(([from]) => from <= at)?.[1] ?? 0) }
}

/** A failed call's output, with the first and the last of the lines that may say why. */
export function clipFailure(text: string, most: number): string {
  const lines = [...text.matchAll(ERROR_WORD)].map(({ index }) => ({ start: index, end: index + AROUND }))
  const half = MOST_ERROR_LINES / 2
  return clipAround(text, most, [...lines.slice(0, half), ...lines.slice(half).slice(-half)]).text
}

/** Arguments with their nesting. Only where short texts are too many does it give way to one clipped text. */
export function clipJson(value: Json, most: number): Json {
  const clipped = JSON.stringify(value, (_, field: Json) =>
    typeof field === 'string' ? clipAround(field, most).text : field,
  )
  const room = Math.max(2000, 4 * most)
  return clipped.length <= room ? JSON.parse(clipped) : clipAround(JSON.stringify(value, null, 2), room).text
}
