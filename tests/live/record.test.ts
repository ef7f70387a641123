import { createHash } from 'node:crypto'
import { expect, test } from 'vitest'
import { GUIDE, liveProject } from '../support/live-project.ts'
import { project, rubric } from '../support/project.ts'
import { workspaceBackend } from '../support/workspace-backend.ts'

const sha256 = (text) => createHash('sha256').update(text).digest('hex')

test('--stale takes only what is stale or missing, and --more adds trials to a fresh recording', async () => {
  const backend = await workspaceBackend()
  const p = liveProject(backend, 'ABC')
  await p.cli(['record', 'A', 'cases/B'])
  p.write({ 'cases/B/prompt.md': 'Why?' })
  expect((await p.cli(['record', 'B', '--more', '1'])).code).toBe(2)
  await p.cli(['record', '--stale'])
  expect(backend.messages.slice(2).sort()).toEqual(['Diagnose C', 'Why?'])
  expect((await p.cli(['record', '--stale'])).stdout).toContain('Every recording is fresh')
  await p.cli(['record', 'A', '--more', '2'])
  expect([Object.keys(p.tree('fixtures/A')).length, backend.messages.length]).toEqual([3, 6])
})

test.for([
  [{ 'skills/disk/SKILL.md': sha256(GUIDE) }, 0, /^A: 1 pass\n/],
  [{ 'disk/SKILL.md': sha256(GUIDE) }, 0, /^A: 1 pass\n/],
  [undefined, 0, /skill version unverified/],
  [{ 'skills/disk/SKILL.md': sha256('older') }, 2, /skills\/disk\/SKILL\.md differs/],
  [{ 'skills/other/SKILL.md': sha256(GUIDE) }, 2, /it has skills\/other.*it lacks skills\/disk/],
])('a backend that reports the skills %j exits %i', async ([skills, code, said]) => {
  const backend = await workspaceBackend(undefined, { skills })
  expect(await liveProject(backend, 'A').cli(['record'])).toMatchObject({
    code,
    [code ? 'stderr' : 'stdout']: expect.stringMatching(said),
  })
  expect(backend.messages).toHaveLength(code ? 0 : 1)
})

test('a live run with no target says how to set one', async () => {
  const p = project({ 'cases/A/expected.md': rubric('`says: x`') })
  expect(await p.cli(['record'])).toMatchObject({ code: 2, stderr: expect.stringContaining('target: { type: command') })
})

test("uncovered data sources prompt follow-ups on Investibook, and a judge's error prompts none", async () => {
  const backend = await workspaceBackend()
  const p = liveProject(backend, 'A', { followUps: 2 })
  await p.cli(['record'])
  expect(backend.messages.slice(1)).toEqual([
    expect.stringContaining('the metrics'),
    expect.stringContaining('Top SQL'),
  ])
  const settings = { ...JSON.parse(p.read('replayer.yaml')), judge: { type: 'command', command: ['false'] } }
  p.write({ 'replayer.yaml': settings, 'cases/A/expected.md': rubric('Blames the index') })
  expect((await p.cli(['record'])).stdout).toContain('1 error')
  expect(backend.messages).toHaveLength(4)
})
