import { oneLine, singleSpaced } from '../system/text/shorten.ts'
import { type Check, isSpeltOutIn, type ParsedSpan, parseCheck } from './check.ts'
import { splitInline } from './inline.ts'
import { type Bullet, type Checkbox, type Line, readCheckbox, splitMarkers } from './outline.ts'
import type { Item } from './rubric.ts'

function problemOf({ role, block }: Line, { wellFormed }: Checkbox): string | undefined {
  if (role === 'unclosed')
    return `The code block or comment at line ${block} is not closed, and hides this checkbox. Close it.`
  if (role === 'indented')
    return 'This checkbox is indented so far that Markdown reads it as code. Indent it less, or fence it if it is an example.'
  return wellFormed ? undefined : 'This checkbox is malformed. Start the line with "- [ ] ", with those three spaces.'
}

function innermost<T>(bullet: Bullet | undefined, values: Map<Bullet, T>): T | undefined {
  for (let at = bullet; at; at = at.parent) if (values.has(at)) return values.get(at)
  return undefined
}

/**
 * Gathers each checkbox with the lines that belong to it. Checkboxes are found line by line, not from list tokens,
 * so that one which Markdown folds into a paragraph or into HTML is still seen.
 */
export function collectItems(lines: Line[]): { written: WrittenItem[]; plainBullets: number[] } {
  const written: WrittenItem[] = []
  const plainBullets: number[] = []
  const owners = new Map<Bullet, WrittenItem>()
  const hints = new Map<Bullet, WrittenItem>()
  let previous: { item: WrittenItem; block: number } | undefined
  for (const line of lines) {
    const { number, text, role, block, bullet } = line
    const checkbox = role === 'code' ? undefined : readCheckbox(text)
    if (checkbox) {
      const item: WrittenItem = {
        line: number,
        passages: [{ kind: 'prose', lines: [checkbox.rest] }],
        problem: problemOf(line, checkbox),
      }
      written.push(item)
      if (bullet?.line === number) owners.set(bullet, item)
      previous = { item, block }
      continue
    }
    const continued = previous?.block === block ? previous.item : undefined
    const item = continued ?? innermost(bullet, owners)
    if (!item) {
      if (bullet?.line === number && !bullet.parent) plainBullets.push(number)
      continue
    }
    const { bulleted, content } = splitMarkers(text)
    const isCode = role === 'code' || role === 'unclosed'
    if (isCode ? /^(?:```|~~~)/.test(content) : !content || /^(?:<\/?\w+>|-{3,}|={3,})$/.test(content)) continue
    const mark = isCode ? undefined : PLAIN_MARK.exec(content)?.[1]?.toLowerCase()
    if (mark === 'hint' && bullet?.line === number) hints.set(bullet, item)
    const passage = item.passages.at(-1)
    if (continued && passage && (isCode || (!bulleted && !mark))) passage.lines.push(content)
    else {
      const inHint = mark === 'hint' || innermost(bullet, hints) === item
      item.passages.push({ kind: inHint ? 'hint' : isCode ? 'code' : 'prose', lines: [content] })
    }
    if (role === 'unclosed') item.problem ??= `The code block or comment at line ${block} is not closed. Close it.`
    previous = { item, block }
  }
  return { written, plainBullets }
}

/** A checkbox's own paragraph, or a bullet, paragraph or code block under it. */
interface Passage {
  kind: 'prose' | 'hint' | 'code'
  lines: string[]
}

/** A checkbox and all that belongs to it, as written. */
interface WrittenItem {
  line: number
  passages: Passage[]
  problem?: string | undefined
}

/** `hint:` or `known: ISS-…` at the start of a line, in bold or not. */
const PLAIN_MARK = /^[*_]{0,2}(hint|known(?=[\s*_:：]+ISS))[*_]{0,2}\s?[:：](?:[*_]{1,2}(?=\s))?/i

type Part = { raw: string; span: ParsedSpan }

/** Chinese is wrapped with no space. */
function unwrap(lines: string[]): string {
  if (lines.length === 1) return lines.join('')
  return lines
    .join('\n')
    .replace(/(?<=[\p{Script=Han}，。；、])\n(?=\p{Script=Han})/gu, '')
    .replaceAll('\n', ' ')
}

/** A check whose backtick is unclosed or full-width would quietly be prose. */
function strayCheck(prose: string): ParsedSpan {
  if (!/[`｀]/.test(prose)) return { type: 'prose' }
  const stray = [...prose.matchAll(/(?<!\\)[`｀]([^`｀]{1,80})/g)].find(
    ([, text = '']) => parseCheck(text).type !== 'prose',
  )
  if (!stray) return { type: 'prose' }
  return { type: 'problem', problem: `The check "${oneLine(stray[1] ?? '', 60)}" needs a backtick (\`) at each end.` }
}

function partsOf({ kind, lines }: Passage): Part[] {
  const text = unwrap(lines)
  if (kind === 'code') return [{ raw: text, span: { type: 'prose' } }]
  const mark = PLAIN_MARK.exec(text)
  const body = text.slice(mark?.[0].length ?? 0)
  const pieces = splitInline(body)
  const parts = pieces.map(({ raw, code }) => ({ raw, span: code === undefined ? strayCheck(raw) : parseCheck(code) }))
  if (!mark && kind === 'prose') return parts
  const prose = parts.map(({ raw, span }) => (span.type === 'prose' ? raw : '')).join('')
  const span = parseCheck(`${mark?.[1] ?? 'hint'}: ${prose}`)
  return [{ raw: '', span }, ...parts.filter((part) => part.span.type !== 'prose')]
}

function textOf(parts: Part[]): string {
  return singleSpaced(
    parts.map(({ raw, span }) => (span.type === 'known' || span.type === 'hint' ? ' ' : raw)).join(''),
  )
}

/** The prose before the trailing checks, unless the sentence needs them. */
function titleOf(parts: Part[]): string {
  const last = parts.findLastIndex(({ raw, span }) => span.type === 'prose' && /[\p{L}\p{N}]/u.test(raw))
  if (!parts.slice(last + 1).some(({ span }) => span.type === 'check')) return textOf(parts)
  const title = textOf(parts.slice(0, last + 1)).replace(/[ :：,，(（—–-]{1,4}$/, '')
  return /(?:^| )(?:and|or|but|then|和|且)$/i.test(title) ? textOf(parts) : title
}

function leakIn(hint: string, checks: Check[]): string | undefined {
  const leaked = checks.find((check) => isSpeltOutIn(check, hint))
  return (
    leaked && `The hint gives away \`${oneLine(leaked.source, 100)}\`. Reword it to say where to look, not what to say.`
  )
}

/** The title is not yet unique, and may be empty. */
export function readItem({ line, passages, problem: misplaced }: WrittenItem): Item {
  const parts = passages.map(partsOf)
  const spans = parts.flat().map(({ span }) => span)
  const text = parts.map(textOf).filter(Boolean).join(' ')
  const checks = spans.flatMap((span) => (span.type === 'check' ? [span.check] : []))
  const known = spans.find((span) => span.type === 'known')?.issue
  const hint = spans.flatMap((span) => (span.type === 'hint' ? [span.hint] : [])).join(' ')
  const draft = /^[*_[(]{0,2}TODO(?![A-Za-z\d]|_[A-Za-z\d])/.test(text)
  const problem =
    misplaced ??
    (draft ? 'This item is a draft. Finish it, and remove TODO.' : undefined) ??
    spans.find((span) => span.type === 'problem')?.problem ??
    (/[\p{L}\p{N}]/u.test(text) ? undefined : 'This checkbox is empty. Write what the agent must do, or remove it.') ??
    (hint ? leakIn(hint, checks) : undefined)
  return {
    line,
    title: titleOf(parts[0] ?? []),
    text,
    checks,
    ...(known && { known }),
    ...(hint && { hint }),
    ...(draft && { draft }),
    ...(problem && { problem }),
  }
}
