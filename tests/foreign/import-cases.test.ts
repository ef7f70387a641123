import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { assertionOf } from '../../src/foreign/formats/plugin-graders.ts'
import { parseRubric } from '../../src/rubric/rubric.ts'
import { project, REPO } from '../support/project.ts'

const SAMPLES = path.join(REPO, 'tests/samples/foreign-cases')
const TOKEN = `ghp_${'aB3dE5gH7j'.repeat(4).slice(0, 36)}`
const evals = (...list) => ({ skill_name: 's', evals: list.map((one) => ({ prompt: 'Why?', ...one })) })
const itemsOf = (p, id) =>
  parseRubric(p.read(`cases/${id}/expected.md`)).items.map(({ draft, text }) => (draft ? 'TODO' : text))

test('a tree of three formats becomes cases, and a second run leaves them as they are', async () => {
  const p = project()
  const first = await p.cli(['import', '--cases', SAMPLES])
  expect(first.code).toBe(0)
  expect(Object.fromEntries(fs.readdirSync(p.at('cases')).map((id) => [id, itemsOf(p, id)]))).toEqual({
    '12_full_disk': ['The data volume is full', 'Names the pod ledger-0', 'TODO'],
    'dba-lock-wait': [
      'PASS if it blames a lock. FAIL if it blames the network.',
      'skill-fired `loads skill: lock-wait`',
      'TODO',
    ],
    'dba-quiet': [
      'all-clear `matches: /nothing (went|is) wrong/i`',
      'no-restart `never matches: /restart/`',
      'no-write `never calls: Write`',
    ],
    'slow-query-1': ['Blames stale statistics on `shop.orders`', 'Recommends ANALYZE TABLE'],
    'slow-query-2': ['TODO'],
  })
  expect(p.read('cases/dba-lock-wait/prompt.md')).toBe('Checkout hangs on every write. Why?\n')
  expect(p.read('cases/dba-quiet/prompt.md')).toContain('- inputs/logs/db.txt')
  expect(p.read('cases/slow-query-1/inputs/evals/files/plan.txt')).toContain('TableFullScan')
  for (const text of [first.output, p.read('cases/12_full_disk/expected.md')])
    expect(text).toContain('! the set-up script (before_test)')

  p.write({ 'cases/dba-quiet/expected.md': '- [ ] Mine' })
  p.remove('cases/dba-quiet/inputs')
  const before = p.tree()
  const second = await p.cli(['import', '--cases', SAMPLES])
  expect(second.output).toContain('dba-quiet: cases/dba-quiet exists, and is left as it is.\n')
  expect(p.tree()).toEqual(before)
})

test('no input comes from outside, and none holds credentials or the answers', async () => {
  const p = project({
    'private.txt': 'private',
    's/.env': 'A=1',
    's/data/ok.txt': 'fine',
    's/data/log.txt': `pushed with ${TOKEN}`,
    's/data/id_rsa': 'key',
    [`s/data/${TOKEN}.txt`]: 'named for a token',
    's/data/expected_answer.md': 'The disk.',
    's/data/solution.md': 'The disk.',
    's/evals/evals.json': evals({
      prompt: `Use ${TOKEN}`,
      files: ['data', 'evals', '../private.txt', 'gone.txt'],
      expectations: ['Answers'],
    }),
  })
  const links = { out: 'private.txt', up: '.', env: 's/.env', key: 's/evals/evals.json' }
  for (const [name, to] of Object.entries(links)) fs.symlinkSync(p.at(to), p.at(`s/data/${name}`))
  const { output } = await p.cli(['import', '--cases', 's'])
  expect(p.tree('cases/s-1/inputs')).toEqual({
    'cases/s-1/inputs/data/log.txt': 'pushed with [REDACTED]',
    'cases/s-1/inputs/data/ok.txt': 'fine',
  })
  expect(JSON.stringify(p.tree('cases')) + output).not.toContain(TOKEN)
  expect(output).toContain('data/out, which is a link out of the source')
  expect(itemsOf(p, 's-1')).toEqual(['Answers', 'TODO'])
})

test('names become valid IDs that do not collide, and a bad case stops no other', async () => {
  const p = project({
    'private.txt': 'private',
    'in/a/evals.json': evals({ id: '../x' }, { id: 'same' }, { id: 'SAME' }, { prompt: 7 }, { id: 'recorded' }),
    'in/b/test_case.yaml': 'user_prompt: [',
    'in/c/graders/a.md': '---\ntype: llm\n---\nFine',
    'fixtures/s-recorded/trial-1.json': '{}',
  })
  fs.symlinkSync(p.at('private.txt'), p.at('in/c/prompt.md'))
  const { code, output } = await p.cli(['import', '--cases', 'in'])
  expect(code).toBe(2)
  expect(fs.readdirSync(p.at('cases')).sort()).toEqual([
    's-..-x',
    expect.stringMatching(/^s-SAME-\w{6}$/),
    expect.stringMatching(/^s-same-\w{6}$/),
  ])
  for (const fault of ['eval 4: prompt', 'in/b/test_case.yaml:1', 'prompt.md is a link', 'fixtures/s-recorded exists'])
    expect(output).toContain(fault)
})

test('a case that cannot be written whole leaves nothing', async () => {
  const p = project({ 's/evals.json': evals({ files: ['huge.bin'] }), 's/huge.bin': '' })
  fs.truncateSync(p.at('s/huge.bin'), 201 * 1024 * 1024)
  const { code, output } = await p.cli(['import', '--cases', 's/evals.json'])
  expect([code, p.tree('cases')]).toEqual([2, {}])
  expect(output).toContain('over the limit')
})

test.for([
  [
    { type: 'tool_order', before: 'Read', after: { tool: 'Edit', input_match: 'a\\.md' } },
    'calls: Read before Edit with "a.md"',
  ],
  [{ type: 'tool_used', tool: 'mcp__plugin_dba_db__drop', min: 0, max: 0 }, 'never calls: drop'],
  [{ type: 'regex', pattern: 'a/b\n', match: 'count:0' }, 'never matches: /a\\/b\\n/'],
  [{ type: 'tool_used', tool: 'Bash', input_match: 'rm|mv', min: 0, max: 0 }],
  [{ type: 'tool_used', tool: 'Bash', max: 0 }],
  [{ type: 'tool_used', tool: 'Bash', min: 2 }],
  [{ type: 'regex', pattern: 'a', target: 'trace', match: 'not_contains' }],
  [{ type: 'regex', pattern: 'a', match: 'count:2' }],
  [{ type: 'regex', pattern: 'a', negate: true }],
  [{ type: 'llm', criteria: 'Has no typo', focus: { source: 'file', path: 'a.md' } }],
])('a grader is a check only where that means the same: %j', ([grader, wanted]) => {
  const { check, todo } = assertionOf(grader)
  expect([check, Boolean(todo)]).toEqual([wanted, !wanted])
})
