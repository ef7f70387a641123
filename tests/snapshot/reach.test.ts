import { expect, test } from 'vitest'
import { isWithinSelector, readsOf, selectorIn } from '../../src/snapshot/prometheus/reach.ts'

const MINUTE = 60_000

test.each([
  ['up', [[100, 100]]],
  ['rate(errors[5m])', [[95, 100]]],
  ['rate(errors[5m] offset 1h)', [[35, 40]]],
  ['up offset -10m', [[110, 110]]],
  ['up @ 600 offset 1m', [[9, 9]]],
  ['max_over_time(rate(errors[5m])[30m:1m] offset 10m)', [[55, 90]]],
  [
    'up / up offset 1m',
    [
      [100, 100],
      [99, 99],
    ],
  ],
  [
    '-up offset 1m / down offset 2m',
    [
      [99, 99],
      [98, 98],
    ],
  ],
  [
    '(up / down)[5m:]',
    [
      [95, 100],
      [95, 100],
    ],
  ],
  ['1 + 1', []],
  ['rate(errors[5m]', undefined],
])('%s, asked at minute 100, reads the minutes %j', (query, minutes) => {
  const reads = readsOf(query, { from: 100 * MINUTE, to: 100 * MINUTE })
  expect(reads?.map(({ from, to }) => [from / MINUTE, to / MINUTE])).toEqual(minutes)
})

test.each([
  ['up{namespace="shop"}', '{namespace="shop"}', true],
  ['up{namespace="shop"}', '{namespace=~"shop|pay"}', true],
  ['{__name__="up"}', 'up', true],
  ['up{namespace="shopping"}', '{namespace=~"shop"}', false],
  ['up{namespace=~"shop.*"}', '{namespace="shop"}', false],
  ['up{namespace!="shop"}', '{namespace="shop"}', false],
  ['up', '{namespace="shop"}', false],
])('%s is sure to be within %s: %s', (asked, frozen, isWithin) => {
  expect(isWithinSelector(selectorIn(asked), selectorIn(frozen))).toBe(isWithin)
})
