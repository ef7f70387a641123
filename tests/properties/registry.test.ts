import fc from 'fast-check'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { ReplayerError } from '../../src/system/errors.ts'
import { editList, readList } from '../../src/system/files/yaml-list.ts'
import { runs } from './runs.ts'

const schema = z.array(z.looseObject({ id: z.string() })).default([])
const file = (text) => ({ name: 'issues.yaml', key: 'issues', schema, text }) as const
const REGISTRY =
  '# Ours\nissues:\n  - id: A\n    in: &cases [X, Y] # both\n    note: |\n      text\n  - {id: B, in: *cases}\n'
const MARKS = [
  '\n',
  ' ',
  '\t',
  '- ',
  ': ',
  '#',
  '[',
  ']',
  '{',
  '"',
  '&a ',
  '*a',
  '!!set ',
  '? ',
  '<<: ',
  '---\n',
  '\u00a0',
  '',
]

test('a damaged registry is refused, or edited with no issue lost', () => {
  const damage = fc.array(fc.tuple(fc.nat(REGISTRY.length), fc.nat(3), fc.constantFrom(...MARKS)), { maxLength: 3 })
  const property = fc.property(damage, (changes) => {
    const text = changes.reduce((all, [at, lost, put]) => all.slice(0, at) + put + all.slice(at + lost), REGISTRY)
    let edited: string
    try {
      edited = editList(file(text), (entries) => {
        if (entries[0]) entries[0].status = 'fixed'
        entries.push({ id: 'NEW' })
      })
    } catch (error) {
      expect(error).toBeInstanceOf(ReplayerError)
      return
    }
    const ids = (source) => readList(file(source)).map(({ id }) => id.trimEnd())
    expect(ids(edited)).toEqual([...ids(text), 'NEW'])
  })
  fc.assert(property, runs(80))
})

test.each([
  ['nesting', '['.repeat(20_000) + ']'.repeat(20_000)],
  ['an alias of itself', '- &a {id: A, in: *a}'],
  [
    'aliases that multiply',
    `- {id: A, k0: &k0 [x], ${Array.from({ length: 30 }, (_, i) => `k${i + 1}: &k${i + 1} [*k${i}, *k${i}]`)}}`,
  ],
])('a registry is refused for %s', (_, text) => {
  expect(() => editList(file(text), (entries) => entries.push({ id: 'NEW' }))).toThrow(ReplayerError)
})
