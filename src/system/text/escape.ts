import { stripVTControlCharacters } from 'node:util'
import { oneLine, singleSpaced } from './shorten.ts'

/** Text without escape codes, control characters or the marks that reorder what a reader sees. */
export function printable(text: string): string {
  if (!/[^ -~\n\t]/.test(text)) return text
  return stripVTControlCharacters(text)
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, '')
}

/** Text that does nothing in a terminal or a CI log. A runner obeys `::` at the start of a line and `##[` anywhere. */
export function forTerminal(text: string): string {
  return printable(text)
    .replace(/^([^\S\n]*):(?=:)/gm, '$1: ')
    .replace(/##(?=(?:vso)?\[)/g, '## ')
}

/** Breaks what GitHub would turn into a ping or a cross-reference. The added word joiner is invisible. */
export function unpinged(text: string): string {
  return text.replace(/@(?=\w)|#(?=\d)|\bGH-(?=\d)/gi, '$&\u2060')
}

/** Most titles and quotes need no escaping, and a large run has many of them. An underscore inside a word does nothing. */
const PLAIN_WORDS = /^[A-Za-z](?: ?[A-Za-z\d,.:;()"'/=]|(?<=[A-Za-z\d])_(?=[A-Za-z\d])|(?<![Hh])-){0,400}$/

/** One line of Markdown that shows the text as it is, in a paragraph, a heading or a table cell. */
export function forMarkdown(text: string): string {
  if (PLAIN_WORDS.test(text)) return text
  const escaped = singleSpaced(printable(text))
    .replace(/[\\`*[\]|~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w+;)/gu, '\\$&')
    .replaceAll('<', '&lt;')
    .replace(/^[#>+=:-]/, '\\$&')
    .replace(/^(\d+)([.)] )/, '$1\\$2')
  return unpinged(escaped)
}

function fenceFor(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0)
  return '`'.repeat(Math.max(least, longest + 1))
}

/** Code keeps its markup visible, so a comment in it is broken up: hidden markers are looked for as plain text. */
function forCode(text: string): string {
  return forTerminal(text).replaceAll('<!--', '<\u2060!--')
}

/** A code span that holds exactly this line, for a parser to read back. */
export function exactSpan(line: string): string {
  const fence = fenceFor(line, 1)
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`
}

/** An inline code span. In a table, pass the result through `inCell`. */
export function codeSpan(text: string): string {
  return exactSpan(singleSpaced(forCode(text)) || ' ')
}

export function inCell(span: string): string {
  return span.replaceAll('|', '\\|')
}

/** A fenced block that the text cannot close. */
export function codeBlock(text: string, language = 'text'): string {
  const body = forCode(text).trimEnd()
  const fence = fenceFor(body, 3)
  return `${fence}${language}\n${body}\n${fence}`
}

/** A Markdown table of cells that are already escaped. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}

/** A word as a shell takes it, for the commands that messages suggest. */
export function forShell(word: string): string {
  return /^[\p{L}\p{N}_./:@=+-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`
}

/** Like `forMarkdown`, for an agent's prose: its code spans stay code, and its bold marks are dropped. */
export function proseForMarkdown(text: string): string {
  if (PLAIN_WORDS.test(text)) return text
  const line = singleSpaced(printable(text))
  // The captured spans are at the odd places.
  const pieces = line.split(/(?<!`)`([^`]{1,500})`(?!`)/).map((piece, index) => {
    if (index % 2) return codeSpan(piece.replaceAll('\\|', '\\\u2060|'))
    const words = piece && forMarkdown(piece.replace(/\*\*(?=\w)|(?<=\S)\*\*|^\*\*|\*\*$/g, ''))
    return words ? `${piece.startsWith(' ') ? ' ' : ''}${words}${piece.endsWith(' ') ? ' ' : ''}` : ' '
  })
  return pieces.join('').trim()
}

/** The start of an agent's prose, for a table cell. */
export function proseCell(text: string): string {
  const prose = proseForMarkdown(oneLine(text, 160))
  return prose.includes('|') ? prose.replace(/(?<!\\)((?:\\\\)*)\|/g, '$1\\|') : prose
}
