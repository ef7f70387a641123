import { Lexer, type MarkedToken, type Token } from 'marked'
import { asShown } from '../system/text/fold.ts'
import { withoutComments } from './inline.ts'

/** A list item of any kind. */
export interface Bullet {
  line: number
  parent: Bullet | undefined
}

/** A line of the file, and what Markdown makes of it. */
export interface Line {
  number: number
  /** As written, less any comment. */
  text: string
  role: 'text' | 'code' | 'indented' | 'html' | 'unclosed'
  /** The first line of the paragraph or other block that it is in. */
  block: number
  /** The innermost list item that it is in. */
  bullet?: Bullet | undefined
  /** `buried` is a heading in a quote or in HTML, which is no section of the document. */
  heading?: { depth: number; text: string; buried: boolean }
}

function countBreaks(text: string): number {
  let count = 0
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++
  return count
}

/** A rule at the top of a file is not front matter, or it would take the checkboxes after it. */
function blankFrontMatter(source: string[]): string[] {
  const fence = source[0]?.trimEnd()
  if (fence !== '---' && fence !== '+++') return source
  const end = source.findIndex((text, index) => index > 0 && [fence, '...'].includes(text.trimEnd()))
  const matter = source.slice(1, Math.max(end, 0))
  const firstEntry = matter.find((text) => text.trim() && !text.startsWith('#'))
  if (!/^[^\s:=][^:=]*[:=]/.test(firstEntry ?? '') || matter.some((text) => /^[-*+] \[[ xX]\] /.test(text)))
    return source
  return source.map((text, index) => (index <= end ? '' : text))
}

function roleOf(token: MarkedToken): Line['role'] {
  if (token.type === 'code') {
    if (token.codeBlockStyle === 'indented') return 'indented'
    const [first = '', ...rest] = token.raw.trim().split('\n')
    const fence = /^(?:`+|~+)/.exec(first)?.[0] ?? '```'
    const last = rest.at(-1)?.trim() ?? ''
    return last.startsWith(fence) && /^[`~]+$/.test(last) ? 'code' : 'unclosed'
  }
  if (token.type !== 'html') return 'text'
  if (/^\s*<pre\b/i.test(token.raw)) return /<\/pre>/i.test(token.raw) ? 'code' : 'unclosed'
  return token.raw.trimStart().startsWith('<!--') && !token.raw.includes('-->') ? 'unclosed' : 'html'
}

function markBlock(lines: Line[], token: MarkedToken, nested: boolean): void {
  const [first] = lines
  if (!first) return
  const role = roleOf(token)
  const texts = lines.map(({ text }) => text)
  const visible = role === 'code' || role === 'unclosed' ? texts : withoutComments(texts.join('\n')).split('\n')
  for (const [index, line] of lines.entries()) {
    line.role = role
    line.block = first.number
    line.text = visible[index] ?? ''
    const buried = (role === 'html' || role === 'unclosed') && /^ {0,3}(#{1,6})\s(.*)/.exec(line.text)
    if (buried) line.heading = { depth: buried[1]?.length ?? 1, text: buried[2] ?? '', buried: true }
  }
  if (token.type === 'heading' && !visible.some(readCheckbox)) {
    first.heading = { depth: token.depth, text: withoutComments(token.text).trim(), buried: nested }
    if (!nested) for (const line of lines) line.text = line === first ? line.text : ''
  }
}

function isMarked(token: Token): token is MarkedToken {
  return token.type !== 'checkbox'
}

/** marked gives no positions, so they are counted from each token's source. */
function walk(lines: Line[], tokens: Token[], start: number, nested: boolean, parent?: Bullet): void {
  let at = start
  for (const token of tokens.filter(isMarked)) {
    const breaks = countBreaks(token.raw)
    const own = (): Line[] => lines.slice(at, at + breaks + (token.raw.endsWith('\n') ? 0 : 1))
    if (token.type === 'list') walk(lines, token.items, at, true, parent)
    else if (token.type === 'blockquote') walk(lines, token.tokens, at, true, parent)
    else if (token.type === 'list_item') {
      const bullet = { line: at + 1, parent }
      for (const line of own()) line.bullet = bullet
      walk(lines, token.tokens, at, true, bullet)
    } else if (token.type !== 'space') markBlock(own(), token, nested)
    at += breaks
  }
}

export function outline(markdown: string): Line[] {
  const source = blankFrontMatter(markdown.replace(/^\ufeff/, '').split(/\r\n?|\n/))
  const lines = source.map((text, index): Line => ({ number: index + 1, text, role: 'text', block: index + 1 }))
  // Trailing spaces mean nothing here, and marked counts them as a line break in places.
  const tokens = new Lexer({ gfm: true }).blockTokens(source.map((text) => text.trimEnd()).join('\n'))
  walk(lines, tokens, 0, false)
  return lines
}

export interface Checkbox {
  /** What follows the box on its line. */
  rest: string
  wellFormed: boolean
}

const MARKERS = /^(?:[\s>]|[-*+](?=\s)|\d{1,9}[.)](?=\s))*/
/** Whatever people type, or an editor substitutes, for a bullet and a box. */
const NEAR_CHECKBOX =
  /^((?:[-*+•·–—－＊＋|\\]|\d{1,9}[.)、．）]?)?\s*)(\\?[[［【]\s*(?:[xXｘＸ×✓✔✅√vVoO*?_~/.-]\ufe0f?\s*)?\\?[\]］】]|[☐☑☒□]|\[\s(?=[^\]]*$))/

/** Splits a line into its quote and list markers, and its content. */
export function splitMarkers(text: string): { bulleted: boolean; content: string } {
  const markers = MARKERS.exec(text.slice(0, 1000))?.[0] ?? ''
  return { bulleted: /[-*+.)]/.test(markers), content: text.slice(markers.length).trim() }
}

/** The checkbox that a line starts with, or was meant to. */
export function readCheckbox(line: string): Checkbox | undefined {
  // A pasted colour code or zero-width character before the box would make the line a part of the item above.
  const text = /^[\s*+-]*[\p{Cc}\p{Cf}](?<!\s)/u.test(line) ? asShown(line) : line
  const { bulleted, content } = splitMarkers(text.replace(/^\s*(?:<[^<>]*>\s*){1,8}/, ''))
  const [all, bullet = '', box = ''] = NEAR_CHECKBOX.exec(content) ?? []
  if (all === undefined) return undefined
  const rest = content.slice(all.length)
  const isLink = /[^\s[\]]/.test(box) && /^[([:]/.test(rest)
  const isWrappedProse = !bulleted && !/\D/.test(bullet.trim()) && !/^(?:\[[ xX]\]|[［【]\s?[］】]|[☐☑☒□])$/.test(box)
  if (isLink || isWrappedProse) return undefined
  return { rest: rest.trim(), wellFormed: bulleted && !bullet && /^\[[ xX]\]$/.test(box) && !/^\S/.test(rest) }
}
