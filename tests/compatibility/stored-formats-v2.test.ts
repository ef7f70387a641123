// tests/samples/stored/v2 holds what the product wrote once it had seals, controls, snapshots and review. Its cluster and
// Prometheus were real, and its incident is illustrative. Never regenerate it: a new format gets a folder beside it.
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { caseOf } from '../../src/config/cases.ts'
import { readRecording } from '../../src/recording/recording.ts'
import { readSnapshotFiles } from '../../src/recording/snapshot-pin.ts'
import { openProject } from '../../src/run/open-project.ts'
import { Session } from '../../src/run/session.ts'
import { replacedTrials } from '../../src/run/store-trials.ts'
import { openMetrics, storedSeries } from '../../src/snapshot/prometheus/samples.ts'
import { openSnapshot } from '../../src/snapshot/store.ts'
import { workspaceId } from '../../src/target/investibook/names.ts'
import type { WorkspaceApi } from '../../src/target/investibook/workspace-api.ts'
import { startServing, TOKEN } from '../support/autopilot-server.ts'
import { scriptedModel } from '../support/model.ts'
import { project, REPO } from '../support/project.ts'

const sample = (...parts) => path.join(REPO, 'tests/samples/stored/v2', ...parts)
const read = (...parts) => fs.readFileSync(sample(...parts), 'utf8')

function stored() {
  const p = project()
  fs.cpSync(sample('project'), p.root, { recursive: true })
  return p
}

test('the project replays with the same outcomes, and neither that nor redact rewrites a file', async () => {
  const p = stored()
  const kept = () => [p.tree('fixtures'), p.tree('issues'), p.read('cases/cases.yaml')]
  const before = kept()
  const { tests, output } = await p.vitest()
  const outcomes = tests.map((one) => `${one.case}:${one.line} ${one.outcome} ${one.status}\n`)
  expect(outcomes.join(''), output).toBe(read('outcomes.txt'))
  expect(await p.cli(['redact'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Nothing stored') })
  expect(kept()).toEqual(before)
})

test('the gate still counts the controls, the replaced trials and what they cost', async () => {
  const p = stored()
  p.remove('fixtures/GATED')
  fs.cpSync(sample('base'), p.root, { recursive: true })
  p.git('init', '-b', 'main')
  p.git('add', '.')
  p.git('commit', '-m', 'Base')
  fs.cpSync(sample('project'), p.root, { recursive: true })
  const { code, stdout } = await p.cli(['gate', '--base', 'main'])
  expect(stdout).toMatch(/Names the cause \| \*\*regression\*\*: worse than its control \| 2\/2 .*\| 7\/7 .*\| 0\/7 /)
  expect(code).toBe(1)

  const { checkout, project: opened } = new Session(openProject(p.root, {}), 'replay')
  const renamed = caseOf(opened, 'RENAMED')
  const trials = readRecording(renamed)
  expect(replacedTrials(checkout, renamed, trials)).toHaveLength(2)
  expect(trials).toMatchObject([{ source: { replaces: 2 }, transcript: { usage: { inputTokens: 1200, cost: 0.01 } } }])
})

test('the snapshot gives its samples, objects, log and calls', async () => {
  const p = stored()
  const snapshot = openSnapshot(readSnapshotFiles(caseOf(openProject(p.root, {}), 'FROZEN')))
  const lines = [...storedSeries(snapshot)].flatMap((series) => openMetrics(series).trim().split('\n'))
  expect(lines.map((line) => line.split(' ', 2).join(' '))).toEqual(
    [...Array(10).fill(0.5), ...Array(10).fill(1)].map((value) => `disk_used_ratio{pod="db-0"} ${value}`),
  )
  const thaw = (...command) => p.start('replayer', ['thaw', 'FROZEN', '--', ...command]).done
  const client = `const { server } = JSON.parse(fs.readFileSync(process.env.KUBECONFIG)).clusters[0].cluster
    for (const route of ['pods', 'pods/db-0/log'])
      fetch(server + '/api/v1/namespaces/shop/' + route).then((reply) => reply.text()).then(console.log)`
  const { stdout } = await thaw(process.execPath, '-e', client)
  for (const text of ['"image":"db:1"', 'no space left on device ([REDACTED])']) expect(stdout).toContain(text)
  expect(await thaw('dbstat', '--disk')).toMatchObject({
    code: 3,
    stdout: 'db-0 100% used\n',
    stderr: expect.stringContaining('read-only mode\n'),
  })
})

test('chats and the names of workspaces are kept', async () => {
  const model = await scriptedModel(() => 'Unused.')
  const p = project({ 'replayer.yaml': { agent: model.settings } }, { INVESTIBOOK_TOKEN: TOKEN })
  fs.cpSync(sample('scratch'), p.at('.replayer'), { recursive: true })
  const { json } = await startServing(p)
  const [{ id, name }] = (await json('GET', '')).workspaces
  expect(name).toBe('Full disk')
  expect(await json('GET', `/${id}/messages`)).toMatchObject(JSON.parse(read('workspace-messages.json')))
  expect(workspaceId(p.root, { baseUrl: 'https://investibook.example.com' } as WorkspaceApi, 'disk')).toBe('ws-123')
})

test("redact reaches the issues that were found under a case's old ID", async () => {
  const p = stored()
  p.write({
    'replayer.yaml': { ...parse(p.read('replayer.yaml')), redact: ['the project of'] },
    'issues/issues.yaml': p.read('issues/issues.yaml').replaceAll('[draft-1, RENAMED]', '[draft-1]'),
  })
  expect(p.read('issues/ISS-0001/plan.md')).toContain('the project of')
  expect((await p.cli(['redact'])).code).toBe(0)
  expect(Object.values(p.tree('issues')).join()).not.toContain('the project of')
})
