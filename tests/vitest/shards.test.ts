import { expect, test } from 'vitest'
import { project, rubric, skill } from '../support/project.ts'
import { workspaceBackend } from '../support/workspace-backend.ts'

const IDS = [...'ABCD']
const written = (p) => ({ ...p.tree('cases'), ...p.tree('issues') })
const merge = (p, mode = 'replay') => p.vitest([], { REPLAYER_MODE: mode }, ['--merge-reports'])

async function twoShards(mode) {
  const backend = await workspaceBackend(() => ({ answer: 'An index.', calls: [['df', {}, 'error', 'HTTP 500']] }))
  const p = project({
    ...Object.fromEntries(IDS.map((id) => [`cases/${id}/expected.md`, rubric('`says: index`')])),
    'skills/disk/SKILL.md': skill('disk', 'Run df.'),
    'replayer.yaml': { target: { type: 'investibook', baseUrl: backend.url }, followUps: 0 },
  })
  const before = written(p)
  const diagnosed = []
  for (const shard of ['1/2', '2/2']) {
    await p.start('vitest', ['run', `--shard=${shard}`, '--reporter=blob'], { REPLAYER_MODE: mode }).done
    diagnosed.push(backend.messages.length)
  }
  return { p, backend, before, diagnosed }
}

test('shards divide the diagnoses, and the merge alone writes, once, and diagnoses nothing in any mode', async () => {
  const { p, backend, before, diagnosed } = await twoShards('record')
  expect(diagnosed).toEqual([2, 4])
  expect([...backend.messages].sort()).toEqual(IDS.map((id) => `Diagnose ${id}`))
  expect(written(p)).toEqual(before)

  const merged = await merge(p, 'record')
  expect([merged.code, merged.tests.length]).toEqual([0, 4])
  expect(merged.output).not.toContain('No postmortem')
  expect(IDS.filter((id) => p.has(`cases/${id}/postmortem.md`))).toEqual(IDS)
  expect(p.read('issues/issues.yaml')).toContain('ISS-0001')

  const once = written(p)
  for (const name of ['issues', ...IDS.map((id) => `cases/${id}/postmortem.md`)]) p.remove(name)
  await merge(p, 'live')
  expect(written(p)).toEqual(once)
  await p.vitest()
  expect([written(p), backend.messages.length]).toEqual([once, 4])
})

test('a merge of live shards writes nothing, even where an older recording gives the same outcomes', async () => {
  const { p, backend, before } = await twoShards('live')
  await p.import({ 'A.txt': 'Another index.' })
  const merged = await merge(p)
  expect([merged.code, merged.tests.length, backend.messages.length, written(p)]).toEqual([0, 4, 4, before])
  expect(merged.output).not.toContain('No postmortem')
})

test("a merge that lacks a shard's recordings writes nothing for those cases, and says so once", async () => {
  const { p, backend } = await twoShards('record')
  p.remove('fixtures/A')
  await p.import({ 'B.txt': 'A disk.' })
  const merged = await merge(p, 'record')
  expect(IDS.filter((id) => p.has(`cases/${id}/postmortem.md`))).toEqual(['C', 'D'])
  expect(merged.output.match(/No postmortem or issue was written for A, B:/g)).toHaveLength(1)
  expect(backend.messages).toHaveLength(4)
})
