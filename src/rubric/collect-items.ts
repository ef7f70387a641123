import { type Checkbox, readCheckbox, splitMarkers } from './checkbox.ts'
import type { Bullet, Line } from './outline.ts'
import { PLAIN_MARK, type WrittenItem } from './read-item.ts'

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
