import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Budget, estimate, firstTrials, MOST_TRIALS, settle, trialsToBeSure } from '../../src/gate/stopping-rule.ts'
import { reaches } from '../../src/grade/reduce.ts'

const DEFAULTS = { minPassRate: 0.66, trials: 1 }

/** Each script is an item's trials, + for met. Its last mark repeats. */
function scripted(scripts: string[]) {
  const batches: number[] = []
  const spent = () => batches.reduce((sum, count) => sum + count, 0)
  const tallies = (of = spent()) =>
    scripts.map((script) => ({ met: script.padEnd(of, script.at(-1)).slice(0, of).replaceAll('-', '').length, of }))
  const sample = async (count: number) => {
    batches.push(count)
    return tallies()
  }
  return { batches, spent, tallies, sample }
}

test.each([
  ['two passes clear', ['+'], {}, 'clear', [2]],
  ['a case with nothing watched clears', [], {}, 'clear', [2]],
  ['one failure is forgiven at 4/5', ['-+'], {}, 'clear', [2, 3]],
  ['five failures in a row block', ['-'], {}, 'block', [2, 3]],
  ['one failing item blocks beside a passing one', ['+', '-'], {}, 'block', [2, 3]],
  ['the trials setting is run in full', ['+'], { trials: 7 }, 'clear', [7]],
  ['a rate of 1 blocks at the first failure', ['+-'], { minPassRate: 1 }, 'block', [2]],
  ['trials beyond the cap are decided at once', [`${'-'.repeat(17)}+`], { trials: 50 }, 'clear', [50]],
])('%s', async (_, scripts, rule, decision, batches) => {
  const run = scripted(scripts)
  expect(await settle(run.sample, { ...DEFAULTS, ...rule }, new Budget(Infinity))).toBe(decision)
  expect(run.batches).toEqual(batches)
})

test('a case that more trials cannot mend blocks at once', async () => {
  expect(await settle(async () => undefined, DEFAULTS, new Budget(2))).toBe('block')
})

test('a failure to sample is let through', async () => {
  await expect(settle(() => Promise.reject(new Error('no agent')), DEFAULTS, new Budget(2))).rejects.toThrow('no agent')
})

test('every case gets its first trials before any gets more', async () => {
  const budget = new Budget(6)
  const decisions = ['-', '+', '+'].map((script) => settle(scripted([script]).sample, DEFAULTS, budget))
  expect(await Promise.all(decisions)).toEqual(['out-of-budget', 'clear', 'clear'])
})

const script = fc.string({ unit: fc.constantFrom('+', '+', '-'), minLength: 1, maxLength: 45, size: 'max' })
const scripts = fc.array(script, { maxLength: 3 })
const rules = fc.record({
  minPassRate: fc.oneof(
    fc.constantFrom(1, 0.66, 2 / 3),
    fc.integer({ min: 1, max: 100 }).map((percent) => percent / 100),
    fc.double({ min: 0, max: 1, minExcluded: true, noNaN: true }),
  ),
  trials: fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 40 })),
})

test('a replay of the trials agrees with the decision, and no trial is wasted', async () => {
  const agrees = fc.asyncProperty(scripts, rules, async (items, rule) => {
    const run = scripted(items)
    const decision = await settle(run.sample, rule, new Budget(estimate(firstTrials(rule), 1).most))
    const isGreen = run.tallies().every(({ met, of }) => reaches(met, of, rule.minPassRate))
    expect(decision).toBe(isGreen ? 'clear' : 'block')
    expect(run.spent()).toBeLessThanOrEqual(Math.max(MOST_TRIALS, rule.trials))
    if (!isGreen) expect(trialsToBeSure(run.tallies(), rule.minPassRate)).toBe(0)
    // A first batch of each smaller size shows what one trial at a time would have decided there.
    for (let trials = firstTrials(rule); trials < run.spent(); trials++)
      expect(await settle(scripted(items).sample, { ...rule, trials }, new Budget(trials))).toBe('out-of-budget')
  })
  await fc.assert(agrees, { numRuns: 2000 })
})

test('cases that share a budget never exceed it, and it changes no decision but to cut it short', async () => {
  const keeps = fc.asyncProperty(fc.array(scripts, { maxLength: 6 }), rules, fc.nat(80), async (cases, rule, most) => {
    const [runs, budget] = [cases.map(scripted), new Budget(most)]
    const decisions = await Promise.all(runs.map(({ sample }) => settle(sample, rule, budget)))
    expect(runs.reduce((sum, { spent }) => sum + spent(), 0)).toBeLessThanOrEqual(most)
    for (const [index, items] of cases.entries()) {
      const unlimited = await settle(scripted(items).sample, rule, new Budget(Infinity))
      expect([unlimited, 'out-of-budget']).toContain(decisions[index])
    }
  })
  await fc.assert(keeps, { numRuns: 500 })
})

test.each([
  [0, 1, 0.66, 4],
  [1, 3, 0.66, 4],
  [0, 5, 0.66, 0],
  [0, 1, 1, 0],
  [65, 100, 0.66, 0],
])('%i/%i against a rate of %d needs %i more trials to be sure', (met, of, minPassRate, more) => {
  expect(trialsToBeSure([{ met, of }], minPassRate)).toBe(more)
})

test('twenty cases usually take 47 diagnoses, and at most 600', () => {
  expect(estimate(40, 20)).toEqual({ usual: 47, most: 600 })
})
