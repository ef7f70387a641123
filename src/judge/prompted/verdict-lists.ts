/** A `"verdicts": […]` that stands in a text. */
export interface VerdictList {
  raw: string
  /** Undefined where it is damaged or cut short. */
  value: unknown
}

const OPENING = /(?<!\\)"verdicts"\s*:\s*(?=\[)/g

export function parseOrNothing(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Where the array that starts a text ends, or the text's length. */
function arrayEnd(text: string): number {
  let depth = 0
  let inString = false
  for (let at = 0; at < text.length; at++) {
    const character = text[at]
    if (character === '"') inString = !inString
    else if (inString) at += character === '\\' ? 1 : 0
    else if (character === '[') depth++
    else if (character === ']' && --depth === 0) return at + 1
  }
  return text.length
}

/** The text in order, as lists and the prose around them. A list never runs past the next, which keeps this linear. */
export function splitLists(text: string): (string | VerdictList)[] {
  const [before = '', ...stretches] = text.split(OPENING)
  return [
    before,
    ...stretches.flatMap((stretch) => {
      const raw = stretch.slice(0, arrayEnd(stretch))
      const after = stretch.slice(raw.length)
      return [{ raw, value: /^\s*[},]/.test(after) ? parseOrNothing(raw) : undefined }, after]
    }),
  ]
}

/** The lists outside the model's reasoning. Reasoning that never ends leaves none. */
export function listsOutsideThinking(text: string): VerdictList[] {
  let lists: VerdictList[] = []
  let thinking = false
  for (const part of splitLists(text)) {
    if (typeof part !== 'string' && !thinking) lists.push(part)
    // A tag inside a sound list is only quoted.
    const prose = typeof part === 'string' ? part : part.value === undefined ? part.raw : ''
    for (const [, closes] of prose.matchAll(/<(\/?)think(?:ing)?>/gi)) {
      // Some chat templates write the opening tag themselves.
      if (closes && !thinking) lists = []
      thinking = !closes
    }
  }
  return thinking ? [] : lists
}
