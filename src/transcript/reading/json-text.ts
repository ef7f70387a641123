import type { Json } from '../transcript.ts'

/** Calls `take` for each character outside strings, until it returns true. */
function scan(text: string, take: (character: string | undefined, at: number) => boolean): void {
  let quoted = false
  for (let i = 0; i < text.length; i++) {
    const character = text[i]
    if (character === '"') quoted = !quoted
    else if (quoted) i += character === '\\' ? 1 : 0
    else if (take(character, i)) break
  }
}

/** How many brackets are open where the text ends, or where they first pass `most`. */
export function openBrackets(text: string, most: number): number {
  let depth = 0
  scan(text, (character) => {
    if (character === '}' || character === ']') depth--
    else if (character === '{' || character === '[') depth++
    return depth > most
  })
  return depth
}

/** Whether the text is the start of an object, or of a list, that never closes. Prose is not. */
export function isCutJson(text: string): boolean {
  if (!/^\s*(?:(?:\[\s*)?\{\s*(?:"|$)|\[\s*(?:"|$|-?[\d.]+,))/.test(text)) return false
  let isJson = true
  scan(text, (character = '') => {
    isJson = /[\s\d{}[\],:.+\-Etruefalsn]/.test(character)
    return !isJson
  })
  // An author's dots stand for what was left out on purpose.
  return isJson && !/\n\s*\.\.\.\s*$/.test(text.slice(-40)) && openBrackets(text, Infinity) > 0
}

/** Python writes NaN and Infinity bare, which JSON forbids. They are kept as text. */
function withQuotedNumbers(text: string): string {
  let result = ''
  let done = 0
  scan(text, (character, at) => {
    const word = at >= done && /[NI-]/.test(character ?? '') && /^(?:NaN|-?Infinity)/.exec(text.slice(at, at + 9))?.[0]
    if (word) {
      result += `${text.slice(done, at)}"${word}"`
      done = at + word.length
    }
    return false
  })
  return result + text.slice(done)
}

export function parseExported(text: string): Json {
  try {
    return JSON.parse(text)
  } catch (error) {
    if (!/NaN|Infinity/.test(String(error)) && !/[:,[]\s{0,80}-Infinity/.test(text)) throw error
    return JSON.parse(withQuotedNumbers(text))
  }
}

/** Without the code fence that came along from a chat or a README. Line numbers stay as they were. */
export function unfenced(text: string): string {
  const opening = /^(\s*)```\w*[ \t]*(?=\r?\n)/.exec(text)
  const body = opening && text.slice(opening[0].length).trimEnd()
  return body?.endsWith('\n```') ? `${opening?.[1]}${body.slice(0, -3)}` : text
}
