import { isDeepStrictEqual } from 'node:util'
import { type Item, parseRubric, ROOT_CAUSE_HEADING, RUBRIC_HEADING } from '../rubric/rubric.ts'
import { ReplayerError } from '../system/errors.ts'
import type { Redact } from '../system/redact/redact.ts'
import { codeBlock, exactSpan, forMarkdown, printable } from '../system/text/escape.ts'
import { oneLine, singleSpaced } from '../system/text/shorten.ts'
import type { FoundCase } from './find-cases.ts'
import { type Assertion, type Loss, minor } from './foreign-case.ts'

/** A checkbox's text, and what the parser must make of it. */
interface Line {
  text: string
  check?: string
  /** Why it is a draft. */
  todo?: string
}

function isAsMeant(item: Item | undefined, { text, check, todo }: Line): boolean {
  if (item?.text !== singleSpaced(text) || item.known || item.hint) return false
  const sources = item.checks.map(({ source }) => source)
  return isDeepStrictEqual(sources, check ? [check] : []) && (todo ? item.draft === true : !item.problem)
}

function readsAsMeant(markdown: string, lines: Line[]): boolean {
  const { items, warnings } = parseRubric(markdown)
  return !warnings.length && items.length === lines.length && lines.every((line, at) => isAsMeant(items[at], line))
}

const checklist = (lines: Line[]): string =>
  `## Scoring rubric\n\n${lines.map(({ text }) => `- [ ] ${text}\n`).join('')}`

/** Foreign prose in which nothing is markup. A full-width backtick has no escape. */
const inert = (text: string): string => forMarkdown(text.replaceAll('｀', "'"))

function draft(text: string, todo: string): Line {
  return { text: `TODO (${inert(todo)}): ${inert(text)}`.trim(), todo }
}

/** The first spelling that the parser reads as it is meant. The plainest comes first, since the judge reads it too. */
function lineOf({ text: written, check, todo }: Assertion, redact: Redact): Line {
  const text = singleSpaced(printable(redact(printable(written))))
  const whole = check ? `${text}, ${redact(check)}` : text
  if (todo) return draft(whole, todo)
  if (redact(written) !== written || (check && redact(check) !== check)) return draft(whole, 'a secret was removed')
  if (!check && /^TODO(?::|$)/.test(text)) return draft(text.slice(5), 'a draft in the source')
  const span = check ? ` ${exactSpan(check)}` : ''
  const spellings = [...(text.includes('<') ? [] : [text]), inert(text), `"${inert(text)}"`]
  const lines = spellings.map((prose) => ({ text: `${prose}${span}`.trim(), check }))
  const withNext = (line: Line): Line[] => [line, { text: 'Next' }]
  const line = lines.find((one) => readsAsMeant(checklist(withNext(one)), withNext(one)))
  return line ?? draft(whole, `this is no valid ${check ? 'check' : 'item'} here`)
}

export interface WrittenRubric {
  markdown: string
  items: number
  drafts: number
  /** All that was not carried over, each on one line. */
  lost: string[]
}

/** The expected.md of an imported case. It throws unless the parser reads back exactly the items that were meant. */
export function rubricOf(found: FoundCase, losses: Loss[], redact: Redact): WrittenRubric {
  const own = found.assertions.map((assertion) => lineOf(assertion, redact))
  const lines = [
    ...own,
    ...(own.length ? [] : [draft('what a right answer must hold', 'the source asserts nothing')]),
    ...(losses.some(({ matters }) => matters)
      ? [draft('make up for each line marked ! in the comment above, then delete this item', 'the case is incomplete')]
      : []),
  ]
  const drafted = own.flatMap(({ todo }, at) => (todo ? minor(`item ${at + 1}, now a TODO: ${todo}`) : []))
  const tidy = (text: string): string => oneLine(printable(redact(text)), 500)
  const lost = [
    ...losses.filter(({ matters }) => matters),
    ...drafted,
    ...losses.filter(({ matters }) => !matters),
  ].map(({ what, matters }) => `${matters ? '!' : '-'} ${tidy(what)}`)
  const comment = [
    `Imported from ${tidy(found.source)} (${found.format}).`,
    ...(lost.length ? ['Not carried over:'] : []),
    ...lost,
  ]
  const background = found.background.map((text) => codeBlock(redact(text).trim())).join('\n\n')
  const blocks = [
    // Such a title would start the rubric, or be read as its root cause.
    `# ${RUBRIC_HEADING.test(found.id) || ROOT_CAUSE_HEADING.test(found.id) ? 'Imported case' : forMarkdown(found.id)}`,
    `<!--\n${comment.join('\n').replace(/--(?=!?>)|(?<=<!)--/g, '- -')}\n-->`,
    ...(background ? ['## Background', background] : []),
    checklist(lines),
  ]
  const markdown = blocks.join('\n\n')
  if (!readsAsMeant(markdown, lines))
    throw new ReplayerError(
      'Its assertions make no rubric that reads back as it was written. Shorten or simplify them.',
    )
  return { markdown, items: lines.length, drafts: lines.filter(({ todo }) => todo).length, lost }
}
