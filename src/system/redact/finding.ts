export const REDACTED = '[REDACTED]'

/** A stretch of text that has to go, its end excluded. */
export interface Finding {
  start: number
  end: number
  /** What it says, to be looked for elsewhere. It is empty where the place is secret but the words may not be. */
  value: string
}

export type Finder = (text: string) => Finding[]

export function finding(text: string, start: number, end: number): Finding {
  return { start, end, value: text.slice(start, end) }
}

/** The last group that took part in a match of a pattern with the `d` flag. */
export function lastGroup(match: RegExpMatchArray, offset = 0): Finding {
  const [start, end] = match.indices?.findLast(Boolean) ?? [0, 0]
  return { start: start + offset, end: end + offset, value: match.input?.slice(start, end) ?? '' }
}

/** What a sticky pattern matches at an index. */
export function matchAt(pattern: RegExp, text: string, index: number): string {
  pattern.lastIndex = index
  return pattern.exec(text)?.[0] ?? ''
}

/** Like `matchAll`, without its copy of the pattern, which costs more than the search of a short text. */
export function matches(pattern: RegExp, text: string): RegExpExecArray[] {
  const all: RegExpExecArray[] = []
  pattern.lastIndex = 0
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) all.push(match)
  return all
}

/** Finds the runs of at least `least` of these ASCII characters. It steps over most of a text, which a pattern cannot. */
export function runsOf(characters: RegExp, least: number): Finder {
  const isPart = Uint8Array.from({ length: 128 }, (_, code) => Number(characters.test(String.fromCharCode(code))))
  return (text) => {
    const isIn = (index: number): boolean => {
      const code = text.charCodeAt(index)
      return code < 128 && isPart[code] === 1
    }
    const runs: Finding[] = []
    for (let start = 0; start + least <= text.length; ) {
      let back = start + least - 1
      while (back >= start && isIn(back)) back--
      if (back < start) {
        back = start + least
        while (back < text.length && isIn(back)) back++
        runs.push(finding(text, start, back))
      }
      start = back + 1
    }
    return runs
  }
}

export function occurrences(text: string, part: string): Finding[] {
  const found: Finding[] = []
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length))
    found.push({ start: at, end: at + part.length, value: '' })
  return found
}

/** Marks that are already there join the findings, so that a match inside one changes nothing. */
export function blank(text: string, found: readonly Finding[]): string {
  if (found.length === 0) return text
  const all = [...found, ...occurrences(text, REDACTED)].filter(({ start, end }) => start < end)
  let result = ''
  let done = 0
  for (const { start, end } of all.sort((a, b) => a.start - b.start)) {
    if (start >= done) result += text.slice(done, start) + REDACTED
    done = Math.max(done, end)
  }
  return result + text.slice(done)
}
