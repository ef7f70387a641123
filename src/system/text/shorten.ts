/** Cuts text to at most `most` UTF-16 units, marking the cut and never splitting a surrogate pair. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text
  return `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…`
}

/** Text with one space for each run of white space, and none at its ends. A lone space is not rewritten, which is quicker. */
export function singleSpaced(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, ' ').trim()
}

/** The start of a text, on one line. */
export function oneLine(text: string, most = 200): string {
  if (text.length <= most) return singleSpaced(text)
  // Rewriting every space makes a copy, where a slice would keep the whole of a long text alive.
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
