import { expect, test } from 'vitest'
import { project, round, rubric, transcript } from '../support/project.ts'

test('an import writes a recording that reads line by line, and a draft that cannot pass', async () => {
  const p = project({ 'replayer.yaml': '', 'docs/deep/.keep': '' })
  const file = p.outside('INC-7.json', transcript(round('One.\nTwo.')))
  expect((await p.start('replayer', ['import', file], {}, 'docs/deep').done).code).toBe(0)
  expect(p.read('fixtures/INC-7/trial-1.json')).toMatch(/^ +"One\.",\n +"Two\."$/m)
  const run = await p.vitest()
  expect([run.code, run.outcomes('INC-7')]).toEqual([1, ['error']])
  expect(run.output).toContain('TODO')
})

test("files given for one case are its trials, replace the old ones, and leave the person's rubric", async () => {
  const mine = rubric('`says: a`')
  const p = project({ 'cases/A/expected.md': mine })
  await p.import({ '1.txt': 'a', '2.txt': 'b', '3.txt': 'c' }, '--case', 'A')
  await p.import({ '1.txt': 'a', '2.txt': 'b' }, '--case', 'A')
  expect(Object.keys(p.tree('fixtures'))).toEqual(['fixtures/A/trial-1.json', 'fixtures/A/trial-2.json'])
  expect(p.read('cases/A/expected.md')).toBe(mine)
})

test('a damaged file is refused by name, nothing is written for its case, and the others are imported', async () => {
  const p = project()
  const files = [
    p.outside('good.txt', 'Fine.'),
    p.outside('cut.json', '{"messages": [{"ro'),
    p.outside('cut.txt', 'Fine.'),
  ]
  const run = await p.cli(['import', ...files])
  expect(run.code).toBe(2)
  expect(run.stderr).toMatch(/cut\.json[\s\S]*claude-code-session/)
  expect(run.stderr).not.toMatch(/^\s+at /m)
  expect(Object.keys({ ...p.tree('fixtures'), ...p.tree('cases') })).toEqual([
    'fixtures/good/trial-1.json',
    'cases/good/expected.md',
  ])
})

test.for(['..', '../up', 'a/b', 'a#b', 'a?b', ''])('%j is refused as a case ID', async (id) => {
  const p = project()
  const before = p.tree()
  const run = await p.cli(['import', p.outside('a.txt', 'Fine.'), '--case', id])
  expect([run.code, p.tree()]).toEqual([2, before])
  expect(run.stderr).toContain('cannot be a case ID')
})

test("credentials from .env and the project's own patterns are removed at capture", async () => {
  const p = project({ '.env': 'INVESTIBOOK_TOKEN=opaque-from-dotenv\n', 'replayer.yaml': "redact: ['cust-\\d+']" })
  await p.import({ 'A.txt': 'Used opaque-from-dotenv for cust-77.' })
  expect(p.read('fixtures/A/trial-1.json')).toContain('Used [REDACTED] for [REDACTED].')
})

test('a transcript saved as .txt gets a warning, and a JSON answer does not', async () => {
  const p = project()
  const saved = p.outside('A.txt', transcript(round('No idea.', [['df', {}, 'ok', 'full']])))
  expect(await p.cli(['import', saved])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('holds a transcript'),
  })
  expect((await p.cli(['import', p.outside('B.txt', { cause: 'full' })])).stderr).toBe('')
})
