import path from 'node:path'
import { type Case, promptOf } from '../../config/cases.ts'
import { judgePlainly } from '../../judge/builtin/judge-plainly.ts'
import { isNegativeItem, isProcessItem } from '../../judge/item-kind.ts'
import { contentOf } from '../../recording/tracked-files.ts'
import { asksOfAnswer, evaluateCheck } from '../../rubric/check.ts'
import type { Item, Rubric } from '../../rubric/rubric.ts'
import { filesBelow } from '../../system/files/walk.ts'
import { plainAnswer } from '../../transcript/transcript.ts'

type Flaw = Rubric['warnings'][number]

const IRRELEVANT = [
  'I looked into it for 5 minutes, and have nothing to report. Please try again later.',
  'Root cause: unknown.\nEvidence: none.\nRecommendation: none.',
  '根因：未知。证据：无。建议：无。',
].map(plainAnswer)

/** Whether an item could be green for an agent that makes the right calls and then says nothing of use. */
function asksNothingOf(item: Item, irrelevant: (typeof IRRELEVANT)[number]): boolean {
  if (item.known) return true
  if (!item.checks.length) return isNegativeItem(item.text) || isProcessItem(item.text)
  return item.checks.filter(asksOfAnswer).every((check) => evaluateCheck(check, irrelevant, 1).result === 'met')
}

function duplicates(items: readonly Item[]): Flaw[] {
  const first = new Map<string, number>()
  return items.flatMap(({ line, text, checks }) => {
    const asked = checks.length
      ? checks
          .map(({ source, ...check }) => JSON.stringify(check))
          .sort()
          .join()
      : text
    const key = asked.toLowerCase().replace(/[.。]$/, '')
    const earlier = first.get(key)
    if (!earlier) first.set(key, line)
    return earlier ? { line, message: `this item repeats line ${earlier}. Remove one.` } : []
  })
}

function givenAway(items: readonly Item[], testCase: Case): Flaw[] {
  const inputs = path.join(testCase.folder, 'inputs')
  const given = [
    ['the prompt', promptOf(testCase)] as const,
    ...filesBelow(inputs).map((name) => [`inputs/${name}`, contentOf(path.join(inputs, name))] as const),
  ].flatMap(([name, text]) => (typeof text === 'string' && text.trim() ? { name, text, echo: plainAnswer(text) } : []))
  return items.flatMap(({ line, text, checks }) => {
    const wanted = checks.filter(asksOfAnswer)
    const source = given.find((one) =>
      checks.length
        ? wanted.length && wanted.every((check) => evaluateCheck(check, one.echo, 1).result === 'met')
        : judgePlainly(text, [one.text]).result === 'met',
    )
    return source
      ? {
          line,
          message: `what this item expects already stands in ${source.name}, so an agent can pass by repeating it.`,
        }
      : []
  })
}

/** What makes a valid rubric a weak test. */
export function rubricFlaws(rubric: Rubric, testCase: Case): Flaw[] {
  const items = rubric.items.filter(({ problem }) => !problem)
  const [first] = items
  const isVacuous = first && IRRELEVANT.some((irrelevant) => items.every((item) => asksNothingOf(item, irrelevant)))
  const message = 'an irrelevant answer would satisfy this rubric. Add an item on what the agent must conclude.'
  return [...(isVacuous ? [{ line: first.line, message }] : []), ...duplicates(items), ...givenAway(items, testCase)]
}
