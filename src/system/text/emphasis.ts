const LATIN = /[\p{Script=Latin}\d]/u
const STARTS_PHRASE = /[\p{L}\p{N}`"'“‘「([*_]/u

/**
 * Turns paired emphasis marks, and the backslash of an escaped one, into backticks. Offsets stay as they were, and
 * so do the marks in `decoded_plan`, `SELECT *` and `count(*)`, which pair with nothing.
 */
export function maskEmphasis(text: string): string {
  const masks: [start: number, length: number][] = []
  const open = new Map<string, number>()
  const pair = (mark: string, at: number, opens: boolean, closes: boolean): void => {
    const opener = open.get(mark)
    if (opener !== undefined && closes) {
      masks.push([opener, mark.length], [at, mark.length])
      open.delete(mark)
    } else if (opens) open.set(mark, at)
  }
  for (const { 0: run, index } of text.matchAll(/\\[*_]|\*+|_+|\n[ \t\r]*\n/g)) {
    const char = run.charAt(0)
    if (char === '\n') open.clear()
    else if (char === '\\') masks.push([index, 1])
    else if (run.length <= 3) {
      const before = text[index - 1] ?? ' '
      const after = text[index + run.length] ?? ' '
      const opens = !LATIN.test(before) && STARTS_PHRASE.test(after)
      const closes = /\S/.test(before) && !LATIN.test(after)
      // Two stars are rarely anything but bold, which models also write as `**Cause: **text`.
      if (run.length > 1) pair(char + char, index, char === '*' ? /\S/.test(after) : opens, char === '*' || closes)
      if (run.length !== 2) pair(char, index + run.length - 1, opens, closes)
    }
  }
  let masked = ''
  for (const [start, length] of masks.sort((a, b) => a[0] - b[0])) {
    masked += text.slice(masked.length, start) + '`'.repeat(length)
  }
  return masked + text.slice(masked.length)
}
