import { expect, test } from 'vitest'
import { project, rubric, skill } from '../support/project.ts'

test('init finds the skills and makes a project that is green at once', async () => {
  const p = project({ '.claude/skills/disk/SKILL.md': skill('disk', 'Run df.'), 'package.json': {} })
  p.remove('vitest.config.ts')
  expect((await p.start('replayer', ['init']).done).code).toBe(0)
  expect(p.read('replayer.yaml')).toContain('skills: [.claude/skills]')
  expect((await p.vitest()).outcomes('example')).toEqual(['pass', 'pass', 'pass', 'pass'])
  expect((await p.start('replayer', ['doctor']).done).code).toBe(0)
})

test('init overwrites nothing, and says what to add to a config', async () => {
  const mine = { 'vitest.config.ts': 'export default {}', 'replayer.yaml': 'trials: 2', 'cases/A/expected.md': 'Mine' }
  const p = project(mine)
  const run = await p.cli(['init'])
  expect(p.tree()).toMatchObject(mine)
  expect(p.has('cases/example')).toBe(false)
  expect(run.stdout).toContain('plugins: [replayer()]')
})

test('doctor names each problem with its place', async () => {
  const p = project({
    'cases/A/expected.md': rubric('`sayz: x`', '`says: cust-1`'),
    'cases/B/expected.md': rubric('`says: x`'),
    'cases/cases.yaml': '- id: GONE',
  })
  await p.import({ 'A.txt': 'cust-1' })
  p.write({ 'cases/A/prompt.md': 'Why?', 'replayer.yaml': "redact: ['cust-\\d']" })
  const { code, stdout } = await p.cli(['doctor'])
  expect(code).toBe(1)
  for (const part of [
    'cases/A/expected.md:5',
    'prompt.md was added',
    'would now be redacted',
    'B: There is no recording',
    'lists GONE',
  ]) {
    expect(stdout).toContain(part)
  }
})

test('bad usage exits 2', async () => {
  const p = project()
  expect([
    (await p.start('replayer', ['improt']).done).code,
    (await p.cli(['import'])).code,
    (await p.cli(['--help'])).code,
  ]).toEqual([2, 2, 0])
})
