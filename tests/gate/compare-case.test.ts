import { expect, test } from 'vitest'
import { compareCase } from '../../src/gate/compare-case.ts'
import { comparedItem } from '../../src/gate/conclude.ts'
import { reduceItem } from '../../src/grade/reduce.ts'

/** "fail known" is a failing item with a known: mark, "pass reworded" a passing one in other words, and "-" none. */
function side(written) {
  if (written === '-') return []
  const [state, ...marks] = written.split(' ')
  const text = marks.includes('reworded') ? 'other words' : 'words'
  const item = {
    line: 5,
    title: text,
    text,
    checks: [],
    known: marks.includes('known') ? 'ISS-0001' : undefined,
    draft: marks.includes('draft'),
  }
  const grade = { result: { pass: 'met', stale: 'met', fail: 'unmet' }[state] ?? state }
  return [reduceItem(item, [{ first: grade, last: grade }], { minPassRate: 1, assisted: 'pass' }, state === 'stale')]
}

// The base, today, and the base's test on today's recording.
test.for([
  ['pass', 'pass', 'pass', 'unchanged'],
  ['pass', 'fail', 'fail', 'regression'],
  ['pass known', 'fail known', 'fail', 'regression'],
  ['fail', 'fail', 'fail', 'already-failing'],
  ['fail', 'pass', 'pass', 'fixed'],
  ['error', 'fail', 'fail', 'new-failure'],
  ['error', 'pass reworded', 'error', 'fixed'],
  ['fail', 'undecided', 'undecided', 'undecided'],
  ['fail', 'stale', 'fail', 'stale'],
  ['-', 'fail', '-', 'new-failure'],
  ['-', 'fail known', '-', 'known'],
  ['fail', 'fail known', 'fail', 'known'],
  ['pass', 'fail known', 'fail', 'hidden'],
  ['pass', 'pass', 'fail', 'hidden'],
  ['fail', 'pass', 'fail', 'hidden'],
  ['pass', 'pass reworded', 'fail', 'hidden'],
  ['pass', 'pass reworded', 'undecided', 'hidden'],
  ['pass', 'pass reworded', 'pass', 'unchanged'],
  ['pass', 'fail reworded', 'pass', 'new-failure'],
  ['pass', '-', 'fail', 'hidden'],
  ['pass', '-', 'pass', 'removed'],
  ['fail', '-', 'fail', 'removed'],
  ['error draft', 'error draft', 'error', 'draft'],
  ['pass', 'error draft', 'pass', 'error'],
])('%s, then %s (%s under the old test), is %s', ([before, after, strict, status]) => {
  expect(
    compareCase({ before: side(before), after: side(after), strict: side(strict) }).map((row) => row.status),
  ).toEqual([status])
})

test("the gate quotes what the agent said unaided, and a test's result what it said last", () => {
  const item = { line: 5, title: 'words', text: 'words', checks: [] }
  const trial = { first: { result: 'met', quote: 'unaided' }, last: { result: 'met', quote: 'after a hint' } }
  const after = reduceItem(item, [trial], { minPassRate: 1, assisted: 'pass' }, false)
  expect(comparedItem({ status: 'new', after }, {}).after.words).toBe('unaided')
  expect(after.shown.quote).toBe('after a hint')
})
