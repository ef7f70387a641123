import fc from 'fast-check'
import { expect, test } from 'vitest'
import { evaluateCheck } from '../../src/rubric/check.ts'
import { parseRubric } from '../../src/rubric/rubric.ts'
import { plainAnswer } from '../../src/transcript/transcript.ts'
import { runs } from './runs.ts'

const MARKS = [
  '\n',
  '\n\n',
  '\r\n',
  '- [ ] ',
  '\n- [x] ',
  '  ',
  '\t',
  '> ',
  '1. ',
  '## Rubric\n',
  '# ',
  '---',
  '|',
  '\\',
]
const SPANS = ['`', '```', '<!--', '-->', '<pre>', '`says: ', '`never says: ', '`calls: ', '`field: /', '`matches: /']
const WORDS = ['/`', '`says: disk`', ' with ', ' = ', '"', '：', '\u00a0', '磁盘', 'TODO', 'disk', '*', '(', '[']
const piece = fc.oneof(
  { weight: 9, arbitrary: fc.constantFrom(...MARKS, ...SPANS, ...WORDS) },
  fc.string({ maxLength: 4 }),
)
const markdown = fc.array(piece, { maxLength: 50, size: 'max' }).map((pieces) => pieces.join(''))

test('any Markdown gives items with their own lines and titles, none of them both empty and gradable', () => {
  const property = fc.property(markdown, (text) => {
    const { items } = parseRubric(text)
    expect(items.length).toBeGreaterThan(0)
    expect(new Set(items.map(({ line }) => line)).size).toBe(items.length)
    expect(new Set(items.map(({ title }) => title)).size).toBe(items.length)
    for (const item of items) expect(item.problem || item.text.trim()).toBeTruthy()
  })
  fc.assert(property, runs(200))
})

test('no check is met by a run that broke off, and no `says:` by an answer that lacks its text', () => {
  const brokenOff = { showsCalls: true, rounds: [{ message: 'disk', steps: [{ type: 'remark', text: 'disk' }] }] }
  const property = fc.property(markdown, (text) => {
    for (const check of parseRubric(`- [ ] ${text}`).items.flatMap(({ checks }) => checks)) {
      expect(evaluateCheck(check, brokenOff, 1).result).toBe('error')
      const { result } = evaluateCheck(check, plainAnswer('ж'), 1)
      if (check.kind !== 'matches' && !check.never) expect(result).not.toBe('met')
    }
  })
  fc.assert(property, runs(150))
})

test('a checkbox is an item however it is typed', () => {
  const line = fc.tuple(
    fc.constantFrom('- ', '* ', '+ ', '1. ', '-', '• ', '-\u00a0', '-\t', '  - ', '> - ', '－ '),
    fc.constantFrom('[ ]', '[x]', '[X]', '[]', '[\u00a0]', '［ ］', '【 】', '☐'),
    fc.constantFrom(' ', '\u00a0', '\u3000', '\t'),
    fc.constantFrom('\n', '\r\n', '\n\n', '  \n'),
  )
  const property = fc.property(fc.array(line, { minLength: 1 }), (lines) => {
    const body = lines.map(([bullet, box, space, end], i) => `${bullet}${box}${space}Item \`says: word${i}\`${end}`)
    expect(parseRubric(`## Rubric\n\n${body.join('')}`).items).toHaveLength(lines.length)
  })
  fc.assert(property, runs(80))
})

test('a pattern that ran away stays an error there, and still grades other answers', () => {
  const [check] = parseRubric('- [ ] `never matches: /(a+)+$/`').items[0].checks
  const grade = (answer) => evaluateCheck(check, plainAnswer(answer), 1).result
  const long = `${'a'.repeat(60)}!`
  expect([long, long, 'a', 'b'].map(grade)).toEqual(['error', 'error', 'unmet', 'met'])
})
