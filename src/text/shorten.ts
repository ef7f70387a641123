/** Cuts text to at most `most` UTF-16 units, marking the cut and never splitting a surrogate pair. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text
  return `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…`
}

/** The start of a text, on one line. */
export function oneLine(text: string, most = 200): string {
  return clip(
    text
      .trimStart()
      .slice(0, most * 20)
      .replace(/\s+/g, ' ')
      .trim(),
    most,
  )
}

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : many}`
}
