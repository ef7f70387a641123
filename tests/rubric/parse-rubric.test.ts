import fc from 'fast-check'
import { expect, test } from 'vitest'
import { MOST_RUBRIC_BYTES, parseRubric } from '../../src/rubric/rubric.ts'

const itemsOf = (body: string) => parseRubric(`## Rubric\n\n${body}\n`).items
const summary = (markdown: string) =>
  parseRubric(markdown).items.map(({ line, text, problem }) => `${line} ${problem ? '!' : text}`)

test.each([
  ['any bullet or number', '* [x] a\n+ [X] b\n\n1) [ ] c\n2) [ ] d', ['1 a', '2 b', '4 c', '5 d']],
  ['only the rubric section', '- [ ] a\n## 评分\n- [ ] b\n### More\n- [ ] c\n## Notes\n- [ ] d', ['3 b', '5 c']],
  ['setext headings', 'Rubric\n---\n- [ ] a\n\nNotes\n---\n- [ ] b', ['3 a']],
  ['front matter', '---\ntitle: x\n# rubric\n---\n# Case\n- [ ] a', ['6 a']],
  ['rules that look like front matter', '---\nNote: x\n- [ ] a\n---\n- [ ] b', ['3 a', '5 b']],
  ['a BOM and CRLF', '\ufeff# Rubric\r\n\r\n- [ ] a\r\n  b\r\n- [ ] c', ['3 a b', '5 c']],
  ['tabs', '-\t[ ]\ta\n\t- [ ] b\n\t\t- c', ['1 a', '2 b c']],
  ['code and comments', '```\n- [ ] a\n```\n<!--\n- [ ] b\n-->\n- [ ] c <!-- `says: d` -->', ['7 c']],
  ['nested checkboxes', '- [ ] a\n  - [ ] b\n    - c\n  - d', ['1 a d', '2 b c']],
  ['a quote', '> - [ ] a\n>   b\n> - [ ] c', ['1 a b', '3 c']],
  ['HTML', '<details>\n<summary>x</summary>\n- [ ] a\n  - b\n- [ ] c\n</details>', ['3 a b', '5 c']],
  ['a lazy continuation', 'All of:\n    - [ ] a\n    - [ ] b', ['2 a', '3 b']],
  ['a list that cannot interrupt a paragraph', 'Then\n2. [ ] a', ['2 a']],
  ['indented code', '\t- [ ] a\n\n- [ ] b', ['1 !', '3 b']],
  ['an unclosed fence', '- [ ] a\n\n```\n- [ ] b', ['1 a', '4 !']],
  ['an unclosed comment', '- [ ] a\n\n<!--\n- [ ] b', ['1 a', '4 !']],
  ['links and citations', '- [x](http://a.test)\n- [1] b\n- [ ] c', ['3 c']],
  ['wrapped Chinese', '- [ ] `says: 统计\n  信息`', ['1 `says: 统计信息`']],
  ['code under an item', '- [ ] Runs\n  ```\n  ANALYZE\n  ```', ['1 Runs ANALYZE']],
  ['an empty file', '', ['1 !']],
  ['an empty section', '- [ ] a\n\n## Rubric\n\nLater.', ['3 !']],
])('a rubric is read through %s', (_, markdown, expected) => {
  expect(summary(markdown)).toEqual(expected)
})

test.each([
  ...['- [] x', '-[ ] x', '- [ x] x', '- [  ] x', '- ［ ］ x', '- 【】x', '- [ ]x', '[ ] x', '1.[ ] x', '• [ ] x'],
  ...['- [ ]', '- [ ] `known: ISS-0001`', '- [ ] `sayz: x`', '- [ ] x `says: y', '- [ ] TODO: name the cause'],
  '- [ ] `says: shop.orders` `hint: Look at Shop.Orders`',
])('%s is a problem on its own line, and spares its neighbours', (line) => {
  expect(summary(`- [ ] a\n${line}\n- [ ] b`)).toEqual(['1 a', '2 !', '3 b'])
})

test('nested bullets give their item checks, a hint and a known mark', () => {
  const [item] = itemsOf(
    '- [ ] Reads `calls: slowquery\n  with plan`\n  - `says: scan`\n  - **Hint:** Use `decoded_plan`,\n    not plan.\n  - known: ISS-0031',
  )
  expect(item).toMatchObject({
    title: 'Reads',
    text: 'Reads `calls: slowquery with plan` `says: scan`',
    checks: [{ first: { tool: 'slowquery', with: 'plan' } }, { text: 'scan' }],
    hint: 'Use `decoded_plan`, not plan.',
    known: 'ISS-0031',
  })
})

test('a draft says how to finish it', () => {
  expect(itemsOf('- [ ] TODO `says: x`')).toMatchObject([
    { draft: true, problem: expect.stringMatching(/remove TODO/) },
  ])
})

test('titles are short and unique', () => {
  const items = [
    'A `says: x`.',
    'B `says: x` first',
    '`says: y`',
    'C `says: x`',
    'C `says: y`',
    'D',
    'D `known: ISS-1`',
  ]
  expect(itemsOf(items.map((item) => `- [ ] ${item}`).join('\n')).map(({ title }) => title)).toEqual([
    ...['A', 'B `says: x` first', '`says: y`', 'C `says: x`', 'C `says: y`'],
    ...['D (line 8)', 'D (line 9)'],
  ])
})

test('the title, the root cause and ungraded bullets are reported', () => {
  expect(parseRubric('# Slow\n## Root cause\nStale *stats*.\n## Rubric\n- plain\n- [ ] says: a\n  - b')).toMatchObject({
    title: 'Slow',
    rootCause: 'Stale *stats*.',
    warnings: [{ line: 5 }, { line: 6 }],
  })
})

test.each([
  ['too large', 'a'.repeat(MOST_RUBRIC_BYTES + 1)],
  ['too deep', `${'>'.repeat(20_000)} a`],
])('a rubric that is %s is one problem', (_, markdown) => {
  expect(summary(markdown)).toEqual(['1 !'])
})

test('no mix of blocks drops a checkbox or moves its line', () => {
  const indent = fc.constantFrom('', '', ' ', '  ', '    ', '\t', '> ', '>   ')
  const content = fc.constantFrom(
    '- [ ] box',
    '1. [ ] box',
    '-[] box',
    '- b',
    'text',
    '',
    '---',
    '<div>',
    '[a]: b',
    '# h',
  )
  const line = fc.tuple(indent, content).map((parts) => parts.join(''))
  fc.assert(
    fc.property(fc.array(line, { maxLength: 14 }), (middle) => {
      const lines = ['# h', '', ...middle, '', '# h', '```', '- [ ] hidden', '```', '- [ ] box']
      const boxes = lines.flatMap((text, index) => (text.endsWith('box') ? [index + 1] : []))
      const { items } = parseRubric(lines.join('\n'))
      expect(items.map((item) => item.line)).toEqual(boxes)
    }),
    { numRuns: 300, seed: 1 },
  )
})

test.each(['\x1b[31m', '\u200b'])('a checkbox after a pasted %j is an item of its own', (pasted) => {
  const { items } = parseRubric(`- [ ] \`says: a\`\n${pasted}- [ ] \`says: b\`\n`)
  expect(items.map(({ line, checks }) => [line, checks.length])).toEqual([
    [1, 1],
    [2, 1],
  ])
})
