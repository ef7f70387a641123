import { expect, test } from 'vitest'
import { gradeRound } from '../../src/grade/grade-case.ts'
import { parseRubric } from '../../src/rubric/rubric.ts'
import { LOOK_AGAIN, nextFollowUp } from '../../src/run/follow-ups.ts'
import { round, rubric, transcript } from '../support/project.ts'

/** The follow-ups to an agent that never improves. Prose is graded as the item's own first word says. */
async function followUps(written, coverageGaps = []) {
  const { items } = parseRubric(rubric(...written))
  const soFar = transcript(round('It ran out of memory.', [['metrics']]))
  const judge = async (prose) => prose.map(({ text }) => ({ result: text.split(' ')[0] }))
  while (soFar.rounds.length < 4) {
    const message = nextFollowUp(items, await gradeRound(items, soFar, soFar.rounds.length, judge), soFar, coverageGaps)
    if (!message) break
    soFar.rounds.push(round('The same.', [], message))
  }
  return soFar.rounds.slice(1).map(({ message }) => message)
}

test('gaps take turns: hints and missing calls first, then a neutral request', async () => {
  const items = [
    'unmet as the nightly import is to blame',
    '`says: skew`\n  - hint: Compare the stores.',
    '`calls: metrics before explain with analyze`',
  ]
  expect(await followUps(items)).toEqual([
    'Compare the stores.',
    'Call `explain` with `analyze`, then give your full conclusion.',
    LOOK_AGAIN,
  ])
})

test.for(['`says: orders`', '`matches: /shop\\.\\w+/`', 'unmet unless it blames shop.orders'])(
  'a missing call does not give away what %s expects',
  async (other) => {
    const sent = await followUps(['`calls: describe with shop.orders`', other])
    expect(sent[0]).toBe('Call `describe`, then give your full conclusion.')
  },
)

test.for([
  '`never says: memory`',
  '`says: skew` `never says: memory`',
  '`says: skew` `known: ISS-0001`',
  'undecided item',
  'error item',
  '`says: memory`',
])('%s prompts no follow-up', async (item) => expect(await followUps([item])).toEqual([]))

test('a gap in coverage is raised once', async () => {
  expect(await followUps(['`says: memory`'], ['Check the logs.'])).toEqual(['Check the logs.'])
})
