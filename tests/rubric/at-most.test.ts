import { expect, test } from 'vitest'
import { evaluateCheck, parseCheck } from '../../src/rubric/check.ts'
import { plainAnswer } from '../../src/transcript/transcript.ts'
import { round, transcript } from '../support/project.ts'

const RUN = {
  ...transcript(round('Done.', [['logs'], ['logs', {}, 'error']])),
  usage: { inputTokens: 1400, outputTokens: 100, cost: 0.5, seconds: 120 },
}

function read(span, given = RUN) {
  const parsed = parseCheck(span)
  return parsed.type === 'check' ? evaluateCheck(parsed.check, given, 1).result : parsed.type
}

test.for(
  Object.entries({
    met: ['2 calls', '2 tool calls', '1,500 tokens', '1.5k tokens', '1.5M Tokens', '$0.50', '0.5$', '$.5', '120s'],
    unmet: ['1 call', '0 calls', '1 499 tokens', '1.499K tokens', '0.49 USD', '119.9 seconds'],
    prose: ['3 replicas', '2 min', '500ms', '500 ms', '40', '5 calls to etcd', '€5', 'two calls'],
    problem: ['', '1.000 tokens', '$0,50', '0,500 s', '-1 calls', '2.5 calls', '1.2.3 s'],
  }),
)('at most: these limits are %s', ([result, limits]) => {
  expect(limits.filter((limit) => read(`at most: ${limit}`) !== result)).toEqual([])
})

test('a slip is an error, and words that only look like one are prose', () => {
  const slips = ['never at most: 3 calls', 'atmost: 3 calls', 'at-most: $1', 'at mos: 9 s']
  expect(slips.filter((span) => read(span) !== 'problem')).toEqual([])
  const words = ['at cost: 3 calls', 'at least: 3 calls', 'at_most: 3', 'never at most: 3 pods']
  expect(words.filter((span) => read(span) !== 'prose')).toEqual([])
})

test('a figure that is missing, or may be too low, is an error', () => {
  for (const limit of ['9 calls', '9k tokens', '$9', '900 s'])
    expect(read(`at most: ${limit}`, plainAnswer('Done.'))).toBe('error')
  expect(read('at most: 9k tokens', { ...RUN, usage: { inputTokens: 5 } })).toBe('error')
  expect(read('at most: 9 calls', { ...RUN, unread: ['a subagent'] })).toBe('error')
  expect(read('at most: 1 call', { ...RUN, unread: ['a subagent'] })).toBe('unmet')
})
