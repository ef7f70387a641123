import { expect, test } from 'vitest'
import { reduceItem } from '../../src/grade/reduce.ts'

const GRADES = {
  m: { result: 'met' },
  u: { result: 'unmet' },
  '?': { result: 'undecided' },
  _: { result: 'undecided', unjudged: true },
  e: { result: 'error' },
}

// A trial is two letters: its grade after the first round, and after the last.
test.for([
  ['mm', {}, 'pass', true],
  ['um', {}, 'assisted', true],
  ['um', { assisted: 'fail' }, 'assisted', false],
  ['mu', {}, 'fail', false],
  ['_m', {}, 'undecided', false],
  ['??', { known: 'ISS-0001' }, 'undecided', false],
  ['uu', { known: 'ISS-0001' }, 'known', true],
  ['mm', { known: 'ISS-0001' }, 'pass', true],
  ['mm mm uu', {}, 'pass', true],
  ['mm mm ??', {}, 'pass', true],
  ['mm um uu', {}, 'assisted', true],
  ['mm uu', {}, 'fail', false],
  ['mm ??', {}, 'undecided', false],
  ['uu uu ??', {}, 'fail', false],
  ['mm mm mm em', {}, 'error', false],
  ['mm', { stale: true }, 'stale', false],
  ['uu', { stale: true, known: 'ISS-0001' }, 'stale', false],
  ['ee', { stale: true }, 'error', false],
  ['', {}, 'error', false],
])('trials "%s" with %j are %s', ([trials, { known, assisted = 'pass', stale = false }, outcome, green]) => {
  const grades = (trials.match(/\S\S/g) ?? []).map(([first, last]) => ({ first: GRADES[first], last: GRADES[last] }))
  const item = { line: 1, title: 'x', text: 'x', checks: [], known }
  expect(reduceItem(item, grades, { minPassRate: 0.66, assisted }, stale)).toMatchObject({ outcome, green })
})

test("the tallies and each trial's own outcome come from the same grades", () => {
  const grades = ['mm', 'um', 'uu', '_m', 'mu'].map(([first, last]) => ({ first: GRADES[first], last: GRADES[last] }))
  const graded = reduceItem({ checks: [] }, grades, { minPassRate: 0.4, assisted: 'pass' }, false)
  expect(graded.trials.map(({ outcome }) => outcome)).toEqual(['pass', 'assisted', 'fail', 'undecided', 'fail'])
  expect(graded).toMatchObject({
    outcome: 'assisted',
    unaided: { met: 1, undecided: 1, of: 5, result: 'undecided' },
    final: { met: 2, undecided: 1, of: 5, result: 'met' },
  })
})
