// Every expected value in these tables was computed with scipy.stats 1.17.1, by the call named above its table.
import { expect, test } from 'vitest'
import { fisherExact, passAtK, passHatK, signTest, wilson } from '../../src/system/statistics.ts'

/** Compares by ratio, so that a tiny p is held to as many digits as a large one. */
function expectSame(actual: number, expected: number) {
  if (expected) expect(actual / expected).toBeCloseTo(1, 8)
  else expect(actual).toBe(0)
}

// fisher_exact([[a, ofA - a], [b, ofB - b]]).pvalue
test.each([
  [1, 1, 0, 1, 1],
  [5, 5, 3, 5, 0.4444444444],
  [5, 5, 0, 5, 0.007936507937],
  [2, 2, 2, 2, 1],
  [0, 3, 0, 9, 1],
  [1, 1, 0, 30, 0.03225806452],
  [8, 10, 1, 6, 0.03496503497],
  [19, 20, 11, 30, 2.673670598e-5],
  [7, 14, 7, 14, 1],
  [1900, 2000, 1850, 2000, 0.001329853232],
  [2500, 5000, 1000, 3000, 1.660701686e-48],
])("Fisher's test of %i/%i against %i/%i agrees with SciPy either way round", (a, ofA, b, ofB, p) => {
  expectSame(fisherExact({ met: a, of: ofA }, { met: b, of: ofB }), p)
  expectSame(fisherExact({ met: b, of: ofB }, { met: a, of: ofA }), p)
})

// binomtest(better, better + worse).pvalue
test.each([
  [0, 1, 1],
  [3, 3, 1],
  [0, 6, 0.03125],
  [9, 2, 0.0654296875],
  [5, 15, 0.04138946533],
  [2400, 2600, 0.004883649738],
  [0, 1000, 1.866527237e-301],
])('the sign test of %i better and %i worse agrees with SciPy either way round', (better, worse, p) => {
  expectSame(signTest(better, worse), p)
  expectSame(signTest(worse, better), p)
})

// hypergeom.sf(0, of, met, k) and hypergeom.pmf(k, of, met, k)
test.each([
  [0, 5, 2, 0, 0],
  [5, 5, 5, 1, 1],
  [3, 5, 1, 0.6, 0.6],
  [3, 5, 2, 0.9, 0.3],
  [3, 5, 4, 1, 0],
  [17, 30, 5, 0.9909688013, 0.04342273308],
  [3, 5000, 1000, 0.488076823, 0],
  [4990, 5000, 1000, 1, 0.107132518],
])('pass@k and pass^k of %i/%i at k = %i agree with SciPy', (met, of, k, any, all) => {
  expectSame(passAtK(met, of, k), any)
  expectSame(passHatK(met, of, k), all)
})

// binomtest(met, of).proportion_ci(method='wilson')
test.each([
  [0, 1, 0, 0.7934506856],
  [1, 1, 0.2065493144, 1],
  [3, 5, 0.2307242813, 0.8823792258],
  [0, 30, 0, 0.1135133932],
  [19, 20, 0.7638688066, 0.9911185512],
  [4750, 5000, 0.943605965, 0.9557031033],
])('the Wilson interval of %i/%i agrees with SciPy', (met, of, low, high) => {
  expectSame(wilson(met, of).low, low)
  expectSame(wilson(met, of).high, high)
})

test('no observations are no evidence of a change', () => {
  expect(signTest(0, 0)).toBe(1)
  expect(fisherExact({ met: 0, of: 0 }, { met: 2, of: 5 })).toBe(1)
})

test('pass@k is not estimated from fewer than k trials', () => {
  expect(() => passAtK(1, 2, 3)).toThrow('2 trials cannot estimate')
})
