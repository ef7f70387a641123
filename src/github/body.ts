import { printable, unpinged } from '../system/text/escape.ts'
import { clip, oneLine } from '../system/text/shorten.ts'

const MOST_TITLE = 256
const MOST_BODY = 65_536

const CUT_NOTE = "_The rest was cut to fit GitHub's size limit._"
const FENCE = /^( {0,3})(`{3,}(?=[^`]*$)|~{3,})(.*)$/
/** An escaped sign, a code span or an address, none of which pings; else the text between them. */
const INLINE = /(\\[\\`]|(?<!`)`[^`]+`(?!`)|(?<!\w)https?:\/\/[\w.-]+(?::\d+)?\/[^\s<>()[\]`]*)/

/** A hidden comment by which a later run finds what this one wrote. */
export function markerFor(name: string): string {
  return `<!-- replayer:${name} -->`
}

/** The fence that is open after a line, given the one that was open before it. */
function fenceAfter(open: string | undefined, line: string): string | undefined {
  const [, indent, fence, rest] = FENCE.exec(line) ?? []
  if (!fence) return open
  if (!open) return `${indent}${fence}`
  return fence.startsWith(open.trim()) && !rest?.trim() ? undefined : open
}

function withFenceClosed(text: string): string {
  const open = text.split('\n').reduce<string | undefined>(fenceAfter, undefined)
  return open ? `${text}\n${open}` : text
}

/** Markdown that keeps its formatting and its code, but pings no one, hides nothing and leaves no fence open. */
export function inertMarkdown(markdown: string): string {
  let open: string | undefined
  const lines = printable(markdown)
    .replaceAll('<!--', '<\u2060!--')
    .split('\n')
    .map((line) => {
      open = fenceAfter(open, line)
      if (open) return line
      const parts = line.split(INLINE)
      return parts.map((part, index) => (index % 2 ? part : unpinged(part.replace(/&commat;|&#x40;/gi, '@')))).join('')
    })
  return withFenceClosed(lines.join('\n').trimEnd())
}

export function fitTitle(title: string): string {
  return clip(unpinged(oneLine(printable(title), MOST_TITLE)), MOST_TITLE)
}

/** The text between `head` and `tail`, cut with a note if the whole would be too long. Those two are never cut. */
export function fitBody(text: string, { head = '', tail = '', most = MOST_BODY } = {}): string {
  const join = (...middle: string[]): string => [head, ...middle, tail].filter(Boolean).join('\n\n')
  const whole = join(withFenceClosed(text))
  if (whole.length <= most) return whole
  for (let room = most - join(CUT_NOTE).length - 2; room > 0; ) {
    const cut = join(withFenceClosed(clip(text, room)), CUT_NOTE)
    if (cut.length <= most) return cut
    room -= cut.length - most
  }
  return join(CUT_NOTE)
}
