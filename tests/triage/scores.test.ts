import { expect, test } from 'vitest'
import type { Finding } from '../../src/triage/finding.ts'
import { score } from '../../src/triage/scores.ts'

const items = (met: number, unaided: number, of: number) =>
  Array.from({ length: of }, (_, index) => ({ met: index < met, unaided: index < unaided }))
const found = (origin: Finding['origin'], severity: Finding['severity']): Finding => ({
  origin,
  severity,
  fingerprint: '',
  type: 'TOOLING',
  title: '',
  description: '',
  cites: '',
})
const values = (...args: Parameters<typeof score>) => score(...args).map(({ value }) => value)

test('a flawless run scores 5 throughout', () => {
  expect(values(items(3, 3, 3), [], [true])).toEqual([5, 5, 5, 5, 5, 5, 5])
})

test('each score says what it rests on', () => {
  const findings = [found('D1', 'P1-high'), found('D3', 'P3-low'), found('D7', 'P2-medium'), found('rubric', 'P1-high')]
  expect(score(items(7, 5, 7), findings, [true, false])).toEqual([
    { name: 'Accuracy', value: 5, basis: '7 of 7 items met' },
    { name: 'Independence', value: 3, basis: '5 of 7 items met unaided' },
    { name: 'Coverage', value: 3, basis: '1 of 2 data sources read' },
    { name: 'Evidence', value: 4, basis: '1 finding (D7)' },
    { name: 'Tool use', value: 2, basis: '2 findings (D1, D3)' },
    { name: 'Communication', value: 5, basis: 'no findings' },
    { name: 'Overall', value: 4, basis: 'mean of 6 scores' },
  ])
})

test('a tidy run with the wrong conclusion scores 1 overall', () => {
  expect(values(items(0, 0, 4), [], [true]).at(-1)).toBe(1)
})

test('what has no rubric or checklist is unscored, and no score falls below 1', () => {
  const findings = Array(9).fill(found('D1', 'P1-high'))
  expect(values([], findings, [])).toEqual([undefined, undefined, undefined, 5, 1, 5, undefined])
})

test('evidence that was seen and not used lowers the Evidence score', () => {
  const evidence = (unused: number) => score([], [], [], [], unused).find(({ name }) => name === 'Evidence')
  expect(evidence(0)).toMatchObject({ value: 5, basis: 'no findings' })
  expect(evidence(1)).toMatchObject({ value: 3, basis: '1 result seen and not used' })
  expect(evidence(3)).toMatchObject({ value: 1 })
})
