import { expect, test } from 'vitest'
import { project, recorded, round, rubric, skill } from '../support/project.ts'

const GOOD = rubric('`says: full`')
const passing = recorded('A', ['`says: full`'], [round('It is full.')])
const unit = "import { test } from 'vitest'\ntest('unit', () => {})\n"
const config = (options) =>
  `import { replayer } from 'vitest-replayer'\nexport default { plugins: [replayer()], test: ${JSON.stringify(options)} }\n`

const MISPLACED = {
  'cases/tidb/B/expected.md': ['tidb/B', 'Move it to cases/B.'],
  'cases/2026/q1/C/Expected.md': ['2026/q1/C', 'Move it to cases/C.'],
  'cases/A/variant/expected.md': ['A/variant', 'Move it to cases/variant.'],
  'cases/D/expected.md.txt': ['D', 'Rename "expected.md.txt" to expected.md.'],
  'cases/E/expcted.md': ['E', 'Rename "expcted.md"'],
  'cases/F/rubric.md': ['F', 'Rename "rubric.md"'],
  'cases/G/expected (1).md': ['G', 'Rename "expected (1).md"'],
  'cases/H.md': ['H.md', 'Move it to cases/H/expected.md.'],
}
const NO_CASES = [
  '.old/X/expected.md',
  'A/inputs/x/expected.md',
  'TEMPLATE.md',
  'shared/expected.json',
  'shared/notes.md',
]
const misplaced = () =>
  project({
    ...passing,
    'skills/a/SKILL.md': skill('a', 'One.'),
    ...Object.fromEntries(
      [...Object.keys(MISPLACED), ...NO_CASES.map((name) => `cases/${name}`)].map((name) => [name, GOOD]),
    ),
  })

test('a rubric in the wrong place, or with a near name, is red by name', async () => {
  const run = await misplaced().vitest()
  const expected = Object.values(MISPLACED)
  expect(run.code).toBe(1)
  expect(run.tests.map((one) => one.case).sort()).toEqual(['A', ...expected.map(([id]) => id)].sort())
  for (const [id, remedy] of expected) {
    expect(run.outcomes(id)).toEqual(['error'])
    expect(run.output).toContain(remedy)
  }
})

test('doctor, record and the gate name it too, and nothing is recorded for it', async () => {
  const p = project({ ...passing, 'skills/a/SKILL.md': skill('a', 'One.') })
  p.write({ 'replayer.yaml': { target: { type: 'command', command: ['node', '-p', '"It is full."'] } } })
  await p.cli(['record'])
  p.git('init', '-qb', 'main')
  p.git('add', '-A')
  p.git('commit', '-qm', 'Start')
  p.write({ 'cases/tidb/B/expected.md': GOOD })
  for (const args of [['doctor'], ['record'], ['record', 'cases/tidb/B/expected.md']]) {
    const run = await p.cli(args)
    expect([args, run.code !== 0, run.output]).toEqual([args, true, expect.stringContaining('is in a subfolder')])
  }
  const gate = await p.cli(['gate', '--base', 'main'])
  expect([gate.code, gate.output]).toEqual([1, expect.stringContaining('tidb/B (blocks)')])
  expect(p.has('fixtures/tidb')).toBe(false)
})

const inPackage = (name, files) =>
  Object.fromEntries(Object.entries(files).map(([file, text]) => [`packages/${name}/${file}`, text]))
const workspace = () =>
  project({
    'vitest.config.ts': "export default { test: { projects: ['packages/*'] } }",
    ...inPackage('agent', {
      'vitest.config.ts': config({ name: 'agent' }),
      'a.test.ts': unit,
      'cases/NEW/expected.md': GOOD,
    }),
    ...inPackage('bot', { 'vitest.config.ts': config({ name: 'bot' }), 'a.test.ts': unit, ...passing }),
  })

test.for([
  [['--project', 'agent'], ['NEW'], 1],
  [['--project', 'b*'], ['A'], 0],
  [['--project', 'agent', '--project', 'bot'], ['A', 'NEW'], 1],
  [['--project', 'agent', '--exclude', 'cases/**'], [], 0],
  [['--project', '!agent'], ['A'], 0],
])("%j runs those packages' cases, %j", async ([args, cases, code]) => {
  const run = await workspace().vitest(args)
  expect([run.tests.map((one) => one.case), run.code]).toEqual([cases, code])
})

test('--project runs the cases of a lone project with that name', async () => {
  const p = project({ ...passing, 'vitest.config.ts': config({ name: 'agent' }), 'a.test.ts': unit })
  expect((await p.vitest(['--project', 'agent'])).outcomes('A')).toEqual(['pass'])
})

test.for([
  [
    "the root's cases, under --project",
    { ...passing, 'vitest.config.ts': config({ projects: [{ extends: true, test: { name: 'unit' } }] }) },
    ['--project', 'unit'],
    'No case of cases/ was run: A. Add --project replayer',
  ],
  [
    'a package without the plugin',
    {
      'vitest.config.ts': config({ projects: ['packages/*'] }),
      ...inPackage('bot', { 'a.test.ts': unit, ...passing }),
    },
    [],
    'No case of packages/bot/cases/ was run: A. Add replayer()',
  ],
  [
    'a folder with a near name',
    { 'case/A/expected.md': GOOD },
    [],
    'There is no case in cases/. Rename case/ to cases/.',
  ],
])('a green run names what it left out: %s', async ([, files, args, line]) => {
  const run = await project({ 'a.test.ts': unit, ...files }).vitest(args)
  expect([run.code, run.tests, run.output]).toEqual([0, [], expect.stringContaining(line)])
})
