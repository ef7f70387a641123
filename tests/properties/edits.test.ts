import path from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { hunksOf } from '../../src/gate/hunks.ts'
import type { SkillChange } from '../../src/gate/skill-changes.ts'
import { withCheck } from '../../src/rubric/add-item.ts'
import { parseRubric } from '../../src/rubric/rubric.ts'
import { ReplayerError } from '../../src/system/errors.ts'
import { withLf } from '../../src/system/files/read.ts'
import { put, temporaryFolder } from '../support/project.ts'
import { runs } from './runs.ts'

const textOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => parts.join(''))

test("a skill's hunks, applied to the base, give today's file", () => {
  const root = temporaryFolder()
  const change = { file: 'SKILL.md', onBase: path.join(root, 'base'), location: path.join(root, 'now') } as SkillChange
  const text = textOf('a\n', 'b\n', 'c', '\n', '---\n', ' ', '库')
  const linesIn = (whole) => whole.split(/(?<=\n)/).filter(Boolean)
  const property = fc.property(text, text, (base, now) => {
    put(root, { base, now })
    const lines = linesIn(base)
    for (const { at, line, removed, added } of hunksOf(change).reverse()) {
      expect(lines.splice(at, removed.length, ...added)).toEqual(removed)
      expect(linesIn(now).slice(line - 1, line - 1 + added.length)).toEqual(added)
    }
    expect(lines.join('')).toBe(now)
  })
  fc.assert(property, runs(100))
})

test('a check that review adds is one more item, and changes no other byte, or it is refused', () => {
  const blocks = [
    '- [ ] one\n',
    '* [x] `says: a`\n',
    '1. [ ] two\n',
    '  more\n',
    '  - [ ] deep\n',
    '## Notes\n',
    'text',
  ]
  const rest = textOf(...blocks, '\n', '\n', '```\n', '<!--', '-->\n', '> ', '    ', '---\n', '\t')
  const check = textOf('a', 'b', ' c', '`', '*', '\\', '<!--', '库').map((words) => `says: x${words}`)
  let added = 0
  const property = fc.property(rest, check, fc.constantFrom('\n', '\r\n'), (tail, source, end) => {
    const before = `## Rubric\n\n- [ ] first\n${tail}`.replaceAll('\n', end)
    let after
    try {
      after = withCheck(before, source)
    } catch (error) {
      if (error instanceof ReplayerError) return
      throw error
    }
    added++
    const [old, now] = [before, after].map((text) => parseRubric(withLf(text)).items)
    expect(now.pop().checks.map((one) => one.source)).toEqual([source])
    expect(now).toEqual(old)
    const others = after.split(end).filter((line) => !line.includes('says: x'))
    expect(others.join(end)).toBe(before)
    expect(withCheck(after, source)).toBe(after)
  })
  fc.assert(property, runs(100))
  expect(added).toBeGreaterThan(runs(100).numRuns / 2)
})
