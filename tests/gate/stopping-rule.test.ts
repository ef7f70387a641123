import fc from 'fast-check'
import { expect, test } from 'vitest'
import { blockingOdds, mostDiagnoses, nextBatch, pairedOdds, standings } from '../../src/gate/stopping-rule.ts'

const RULE = { trials: 1, isStrict: false, cases: 20 }

/** The first trials of a script such as "+-", where + is met. It repeats. */
const take = (script, count = script.length) =>
  Array.from({ length: count }, (_, at) => script[at % script.length] === '+')

/** Runs items by the rule. With `singly`, only the first trial of each batch is run. */
function settle(items, rule = {}, singly = false) {
  const [run, batches, full] = [{ change: 0, control: 0 }, [], { ...RULE, ...rule }]
  const all = () =>
    items.map(({ change, control, recorded = '+', minPassRate = 0.66 }) => ({
      change: take(change, run.change),
      control: control && take(control, run.control),
      recorded: recorded ? take(recorded) : undefined,
      minPassRate,
    }))
  for (let batch = nextBatch([], 0, full); batch.length; batch = nextBatch(all(), run.change, full)) {
    for (const side of singly ? batch.slice(0, 1) : batch) run[side]++
    batches.push(batch.length)
  }
  return { ...run, batches, standings: standings(all(), full) }
}

const FORGIVEN = `-${'+'.repeat(99)}`

test.for([
  ['two passes need no control', { change: '+', control: '-' }, {}, ['good', 2, 0]],
  ['a collapse blocks on seven pairs', { change: '-', control: '+' }, {}, ['worse', 7, 7]],
  ['a larger suite asks for more', { change: '-', control: '+' }, { cases: 1000 }, ['worse', 11, 11]],
  ['an outage is alike', { change: '-', control: '-' }, {}, ['alike', 4, 4]],
  ['what always failed takes one control', { change: '-', control: '-', recorded: '-' }, {}, ['alike', 2, 1]],
  ['an unlucky recording hides no collapse', { change: '-', control: '+', recorded: '-' }, {}, ['worse', 7, 7]],
  ['one failure is forgiven', { change: FORGIVEN, control: '+' }, {}, ['good', 6, 5]],
  ['a rate of 1 blocks at once', { change: '+-', control: '-', minPassRate: 1 }, {}, ['worse', 2, 0]],
  ['a strict gate starts with five', { change: '+', control: '+' }, { isStrict: true }, ['good', 5, 0]],
  ['with no control, 4/5 clears', { change: FORGIVEN }, {}, ['good', 5, 0]],
  ['with no control, 0/5 blocks', { change: '-' }, {}, ['worse', 5, 0]],
  ['a new item has no excuse', { change: '-', recorded: '' }, {}, ['worse', 5, 0]],
  ['a long recording excuses like a control', { change: '+-', recorded: '+-+-+-+-++++++' }, {}, ['alike', 5, 0]],
  [
    'and accuses like one, though it was below the rate',
    { change: '-', recorded: '+++++++-------' },
    {},
    ['worse', 7, 0],
  ],
])('%s', ([, item, rule, expected]) => {
  const {
    standings: [standing],
    change,
    control,
  } = settle([item], rule)
  expect([standing, change, control]).toEqual(expected)
})

test('a block outlasts the lucky runs that replaced it', () => {
  const series = [{ change: take(`-----${'+'.repeat(30)}`), recorded: [true], minPassRate: 0.66 }]
  expect([0, 6].map((replaced) => standings(series, { ...RULE, replaced })[0])).toEqual(['good', 'worse'])
})

test('items that fail together count once, and those that never fail not at all', () => {
  const oddsFor = (...scripts) =>
    blockingOdds(
      scripts.map((one) => ({ change: take(one), recorded: [true] })),
      RULE,
    )
  expect([oddsFor('+-', '+-', '++'), oddsFor('+-', '-+')]).toEqual([300, 600])
})

test.for([0.02, 0.3, 0.5, 0.725, 0.98])(
  'where both sides pass %d of the time, the odds are expected not to grow',
  (rate) => {
    const chance = (met) => (met ? rate : 1 - rate)
    const outcomes = [true, false].flatMap((change) => [true, false].map((control) => [change, control]))
    const mean = outcomes.reduce((sum, [a, b]) => sum + chance(a) * chance(b) * pairedOdds([a], [b]), 0)
    expect(mean).toBeLessThanOrEqual(1 + 1e-9)
  },
)

test('every case is settled within the bound, and batches run no trial that single steps would not', () => {
  const script = fc.string({ unit: fc.constantFrom('+', '+', '-'), minLength: 1, maxLength: 30, size: 'max' })
  const rates = fc.constantFrom(0.3, 0.66, 0.9, 1)
  const rules = fc.record({ trials: fc.constantFrom(1, 3, 45), isStrict: fc.boolean() })
  const item = fc.record({
    change: script,
    control: fc.option(script, { nil: undefined }),
    recorded: script,
    minPassRate: rates,
  })
  const holds = fc.property(item, rules, (one, rule) => {
    const { batches, ...batched } = settle([one], rule)
    expect(batched.standings).not.toContain('open')
    expect(batched.change + batched.control).toBeLessThanOrEqual(mostDiagnoses(rule, Boolean(one.control)))
    expect(settle([one], rule, true)).toMatchObject(batched)
  })
  fc.assert(holds, { numRuns: 500 })
})
