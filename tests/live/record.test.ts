import { createHash } from 'node:crypto'
import { expect, test, vi } from 'vitest'
import { project, rubric, skill } from '../support/project.ts'
import { workspaceBackend } from '../support/workspace-backend.ts'

const LIVE = { REPLAYER_MODE: 'live' }
const GUIDE = skill('disk', 'Run df.')
const sha256 = (text) => createHash('sha256').update(text).digest('hex')

function liveProject(backend, ids, settings = {}) {
  return project({
    ...Object.fromEntries([...ids].map((id) => [`cases/${id}/expected.md`, rubric(`Item of ${id} \`says: index\``)])),
    'skills/disk/SKILL.md': GUIDE,
    'replayer.yaml': { target: { type: 'investibook', baseUrl: backend.url }, followUps: 0, ...settings },
  })
}

test('vitest runs `concurrency` diagnoses at once on one worker, and live mode writes nothing', async () => {
  let release
  const full = new Promise((resolve) => {
    release = resolve
  })
  const backend = await workspaceBackend(async () => {
    if (backend.messages.length === 3) release()
    await full
    return { answer: 'An index.', calls: [['df', {}, 'error', 'HTTP 500']] }
  })
  const p = liveProject(backend, 'ABCDE', { concurrency: 3 })
  const before = p.tree()
  expect((await p.vitest(['--maxWorkers=1'], LIVE)).code).toBe(0)
  expect([backend.messages.length, backend.mostOpen, p.tree()]).toEqual([5, 3, before])
})

test('only the cases that a filter or a shard selects are diagnosed, and listing diagnoses none', async () => {
  const backend = await workspaceBackend()
  const p = liveProject(backend, 'ABCD')
  await p.start('vitest', ['list'], LIVE).done
  await p.vitest(['-t', 'Item of C'], LIVE)
  expect(backend.messages).toEqual(['Diagnose C'])
  const { tests } = await p.vitest(['--shard=1/2'], LIVE)
  expect(backend.messages.slice(1).sort()).toEqual(tests.map((one) => `Diagnose ${one.case}`))
  expect(tests).toHaveLength(2)
})

test('--bail stops the diagnoses that are still open', async () => {
  const backend = await workspaceBackend(async ({ message }) => {
    if (message !== 'Diagnose A') return { hang: true }
    await vi.waitFor(() => expect(backend.messages).toHaveLength(3), { timeout: 30_000 })
    return { answer: 'No idea.' }
  })
  const p = liveProject(backend, 'ABC')
  // vitest starts with the largest file.
  p.write({ 'cases/A/expected.md': `${p.read('cases/A/expected.md')}\n${'Padding. '.repeat(50)}` })
  expect((await p.vitest(['--bail=1', '--maxWorkers=1'], LIVE)).code).toBe(1)
  expect(backend.stopped).toHaveLength(2)
})

test('Ctrl-C under vitest stops every open diagnosis', async () => {
  const backend = await workspaceBackend(() => ({ hang: true }))
  const run = liveProject(backend, 'ABC', { concurrency: 2 }).start('vitest', ['run'], LIVE)
  await vi.waitFor(() => expect(backend.messages).toHaveLength(2), { timeout: 60_000 })
  run.child.kill('SIGINT')
  expect((await run.done).code).not.toBe(0)
  expect([backend.stopped.length, backend.messages.length]).toEqual([2, 2])
})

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
