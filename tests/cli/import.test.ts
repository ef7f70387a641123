import fs from 'node:fs'
import { expect, test } from 'vitest'
import { project, round, rubric, transcript } from '../support/project.ts'
import { pathOf } from '../transcript/captures.ts'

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

test("--last takes this project's latest session, less the round that asks for the import", async () => {
  const p = project({ 'replayer.yaml': '', 'api/.keep': '', 'inner/replayer.yaml': '' })
  const sample = fs.readFileSync(pathOf('claude-code-session.jsonl'), 'utf8')
  let time = 1_700_000_000
  const save = (cwd, name, text = sample) => {
    const file = `home/.claude/projects/${cwd.replace(/[^a-z\d]/gi, '-')}/${name}.jsonl`
    fs.utimesSync(p.outside(file, text.replaceAll('"cwd":"/shop"', `"cwd":${JSON.stringify(cwd)}`)), ++time, time)
  }
  const last = (...more) => p.cli(['import', '--last', 'claude-code', ...more], {}, 'api')
  expect((await last()).output).toContain('--last needs --case')
  expect((await last('--case', 'A')).output).toContain('Claude Code has no saved session')
  save(p.root, 'older')
  save(p.at('api'), 'wanted')
  for (const cwd of [`${p.root}-api`, p.at('inner'), p.at('tmp/replayer-trial-x/project')]) save(cwd, 'foreign')
  save(p.root, 'asking', sample.replaceAll('decoded_plan', 'npx replayer import --last claude-code'))
  const run = await last('--case', 'A')
  expect(run.output).toMatch(
    /Passed over asking.*\nTook the Claude Code session wanted of 2023-11-1\d .*"Why is it slow\?"/,
  )
  expect(p.read('fixtures/A/trial-1.json')).toContain('Stale statistics.')
})
