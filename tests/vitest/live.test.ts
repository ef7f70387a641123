import { expect, test, vi } from 'vitest'
import { liveProject } from '../support/live-project.ts'
import { workspaceBackend } from '../support/workspace-backend.ts'

const LIVE = { REPLAYER_MODE: 'live' }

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
