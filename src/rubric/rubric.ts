import path from 'node:path'
import { type Case, caseIdProblem, misplacement } from '../config/cases.ts'
import { messageOf } from '../system/errors.ts'
import { MIXED_ENCODINGS, readText } from '../system/files/read.ts'
import { isFolder } from '../system/files/walk.ts'
import { withinTime } from '../system/text/run-pattern.ts'
import { clip } from '../system/text/shorten.ts'
import { type Check, parseCheck } from './check.ts'
import { type Line, outline } from './outline.ts'
import { collectItems, readItem } from './read-items.ts'

/** One checkbox of expected.md, and so one test. */
export interface Item {
  /** The checkbox's line, from 1. No two items share one. */
  line: number
  /** The test's name: the item's prose, or its checks where it has none. Unique within a rubric. */
  title: string
  /** All that the item asks, on one line, without its `known:` mark and hint. This is what a judge reads. */
  text: string
  /** With none, the item is prose. */
  checks: Check[]
  known?: string
  hint?: string
  /** The item starts with `TODO`: it waits for a person, and cannot pass. */
  draft?: true
  /** Why the item cannot be graded, with the remedy. A draft has one too. */
  problem?: string
}

export interface Rubric {
  /** Never empty: a rubric with no checkbox yields one item with a `problem`, so that it is a red test. */
  items: Item[]
  warnings: { line: number; message: string }[]
  /** The first top-level heading. */
  title?: string
  /** The Markdown under a "Root cause" (or 根因) heading, where a person has written one. */
  rootCause?: string
}

export const MOST_RUBRIC_BYTES = 1024 * 1024

const MOST_MILLISECONDS = 3000
const MOST_TITLE_LENGTH = 300
export const RUBRIC_HEADING = /rubric|评分|評分/i
export const ROOT_CAUSE_HEADING = /root[ -]cause|根因|根本原因/i

/** Reads expected.md. It never throws: what cannot be graded becomes an item with a `problem`. */
export function parseRubric(markdown: string): Rubric {
  if (Buffer.byteLength(markdown) > MOST_RUBRIC_BYTES) {
    return unreadable('This rubric is larger than 1 MB. Move logs and other long text to inputs/.')
  }
  if (markdown.includes('\0')) return unreadable(`This rubric ${MIXED_ENCODINGS}`)
  try {
    // marked recurses on nesting, and is worse than linear on some long blocks.
    return isShortAndFlat(markdown) ? read(markdown) : withinTime(MOST_MILLISECONDS, () => read(markdown))
  } catch {
    return unreadable(
      'This Markdown is too deeply nested or too tangled to read. Flatten its lists and quotes, and put pasted logs in a code fence.',
    )
  }
}

/** The time limit starts a thread, which costs more than reading an ordinary rubric does. */
function isShortAndFlat(markdown: string): boolean {
  return markdown.length <= 4096 && !/^[ \t>*+\d.)-]{10}|^[ \t*+\d.)-]*>[ \t]*[>*+\d-]/m.test(markdown)
}

function unreadable(problem: string): Rubric {
  return { items: [placeholder(1, problem)], warnings: [] }
}

function placeholder(line: number, problem: string): Item {
  return { line, title: 'The rubric has items to grade', text: '', checks: [], problem }
}

/** The lines under each heading that matches, subheadings included. */
function linesUnder(lines: Line[], pattern: RegExp): Line[] {
  let depth: number | undefined
  return lines.filter(({ heading }) => {
    if (heading && !heading.buried && depth !== undefined && heading.depth <= depth) depth = undefined
    if (depth === undefined && heading && pattern.test(heading.text)) depth = heading.depth
    return depth !== undefined
  })
}

function rootCauseIn(lines: Line[]): string {
  const heads = ({ heading }: Line): boolean =>
    heading?.buried === false && ROOT_CAUSE_HEADING.test(heading.text) && !RUBRIC_HEADING.test(heading.text)
  // A title such as "Root cause of the outage" gives way to a section of that name.
  const start = lines.find((line) => heads(line) && line.heading?.depth !== 1) ?? lines.find(heads)
  if (!start?.heading) return ''
  const { depth } = start.heading
  const after = lines.slice(start.number)
  const end = after.findIndex(
    ({ heading }) => heading?.buried === false && (heading.depth <= depth || RUBRIC_HEADING.test(heading.text)),
  )
  const text = after
    .slice(0, end < 0 ? undefined : end)
    .map((line) => line.text)
    .join('\n')
    .trim()
  return /^TODO\b/.test(text) ? '' : text
}

/** Renames the items whose title is empty or shared. */
function rename(items: Item[], title: (item: Item) => string): Item[] {
  const counts = new Map<string, number>()
  for (const item of items) counts.set(item.title, (counts.get(item.title) ?? 0) + 1)
  return items.map((item) => (item.title && counts.get(item.title) === 1 ? item : { ...item, title: title(item) }))
}

function withUniqueTitles(items: Item[]): Item[] {
  const short = items.map((item) => ({ ...item, title: clip(item.title, MOST_TITLE_LENGTH) }))
  let named = rename(short, ({ text }) => clip(text, MOST_TITLE_LENGTH))
  // Once is enough, unless another item's own text ends in such a number.
  do named = rename(named, ({ title, line }) => `${title || 'Empty item'} (line ${line})`)
  while (new Set(named.map(({ title }) => title)).size < named.length)
  return named
}

function read(markdown: string): Rubric {
  const lines = outline(markdown)
  const section = linesUnder(lines, RUBRIC_HEADING)
  const isHeaded = section.some(({ heading }) => heading?.buried === false && RUBRIC_HEADING.test(heading.text))
  const { written, plainBullets } = collectItems(isHeaded ? section : lines)
  const items = withUniqueTitles(written.map(readItem))
  const warnings = [
    ...(isHeaded ? plainBullets : []).map((line) => ({
      line,
      message: 'This bullet has no checkbox, so it is not graded. Start it with "- [ ] " to make it an item.',
    })),
    ...items
      .filter(({ checks, text, problem }) => !problem && !checks.length && parseCheck(text).type === 'check')
      .map(({ line }) => ({
        line,
        message: 'This item is read as prose. Put it in backticks to make it an exact check.',
      })),
  ].sort((a, b) => a.line - b.line)
  if (!items.length) {
    const where = isHeaded ? ' under this heading' : ''
    const problem = `The rubric has no items. Add one${where}, such as: - [ ] Names the table \`says: shop.orders\``
    items.push(placeholder((isHeaded && section[0]?.number) || 1, problem))
  }
  const title = lines.find(({ heading }) => heading?.depth === 1 && !heading.buried)?.heading?.text
  const rootCause = rootCauseIn(lines)
  return { items, warnings, ...(title && { title }), ...(rootCause && { rootCause }) }
}

function unusable(problem: string): Rubric {
  const title = 'The rubric can be read'
  return { items: [{ line: 1, title, text: title, checks: [], problem }], warnings: [] }
}

/** A case's rubric. One that cannot be read becomes a single red item, so that it stops no other case. */
export function readRubric({ id, rubricFile }: Pick<Case, 'id' | 'rubricFile'>): Rubric {
  const misplaced = (): Rubric => unusable(misplacement(id, path.dirname(rubricFile)))
  if (id.includes('/') || (/\.md$/i.test(id) && !isFolder(path.dirname(rubricFile)))) return misplaced()
  const badId = caseIdProblem(id)
  if (badId) return unusable(`${badId} Rename its folders in cases/ and fixtures/.`)
  try {
    const text = readText(rubricFile, MOST_RUBRIC_BYTES)
    return text === undefined ? misplaced() : parseRubric(text)
  } catch (error) {
    return unusable(messageOf(error))
  }
}
