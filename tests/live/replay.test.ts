import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { project, put, REPO, rubric, temporaryFolder } from '../support/project.ts'
import { storedRound, workspaceBackend } from '../support/workspace-backend.ts'

async function setUp(options = {}) {
  const spaces = {
    'ws-old': storedRound('A slow disk, seen with remote-profile-credential.', [['query_logs']], 'Why is it slow?'),
  }
  const backend = await workspaceBackend(undefined, { spaces, ...options })
  const p = project({
    'cases/A/expected.md': rubric('Finds the index `says: stale index`'),
    'cases/cases.yaml': '- { id: A, workspace: ws-old }',
  })
  put(p.home, {
    '.investibook/config.json': { profiles: { dev: { api: backend.url, token: 'remote-profile-credential' } } },
  })
  const methods = () => [...new Set(backend.seen.map(({ method }) => method))]
  return { backend, p, methods, replay: (...args) => p.cli(['replay', ...args, '--profile', 'dev']) }
}

test('--eval-only shows the check and the rubric of the listed case, and only reads', async () => {
  const { replay, methods } = await setUp()
  const run = await replay('--eval-only', 'ws-old')
  expect([run.code, methods()]).toEqual([1, ['GET']])
  expect(run.stdout).toMatch(/yes +logs[\s\S]*fail +expected.md:5 +Finds the index/)
})

test('--followup sends one message, and prints the check alone on standard output', async () => {
  const { replay, backend } = await setUp()
  const run = await replay('ws-old', '--followup', 'Read the plan.')
  expect(JSON.parse(run.stdout)).toMatchObject({ workspace_id: 'ws-old', human_interventions: 1, all_passed: false })
  expect(backend.messages).toEqual(['Read the plan.'])
})

test('--create prepares a new workspace for the ticket, and grades its case', async () => {
  const { p, backend } = await setUp()
  const run = await p.start('replayer', ['replay', 'scratch', '--create', 'A', '--profile', 'dev']).done
  expect([run.code, backend.messages]).toEqual([0, ['Diagnose A']])
  expect(backend.seen.find(({ step }) => step === 'addSource').body).toEqual({ type: 'jira', issue_id: 'A' })
})

test('a bare replay needs consent, keeps a redacted copy, and resends the first message', async () => {
  const { replay, backend, p, methods } = await setUp()
  expect([(await replay('ws-old')).code, methods()]).toEqual([2, ['GET']])
  expect((await replay('ws-old', '--yes')).code).toBe(0)
  expect(backend.messages).toEqual(['Why is it slow?'])
  expect(Object.values(p.tree('.replayer/conversations'))).toEqual([
    expect.stringContaining('A slow disk, seen with [REDACTED]'),
  ])
})

test('nothing is cleared when the copy cannot be written', async () => {
  const { replay, p, methods } = await setUp()
  p.write({ '.replayer/conversations': 'a file in the way' })
  expect([(await replay('ws-old', '--yes')).code, methods()]).toEqual([2, ['GET']])
})

test('record --workspace clears it in the same way, and the recording is fresh with no target configured', async () => {
  const { p, backend } = await setUp()
  const args = ['record', 'A', '--workspace', 'ws-old', '--profile', 'dev', '--follow-ups', '0']
  expect([(await p.cli(args)).code, (await p.cli([...args, '--yes'])).code]).toEqual([2, 0])
  expect(Object.keys(backend.spaces)).toEqual(['ws-old'])
  expect((await p.replay()).outcomes('A')).toEqual(['pass'])
})

test('check takes a file too, and does not take a mistyped path for a workspace', async () => {
  const { p, backend } = await setUp()
  p.write({ 'run.json': { messages: storedRound('Done.') } })
  expect(JSON.parse((await p.cli(['check', 'run.json'])).stdout).workspace_id).toBe('run')
  expect([(await p.cli(['check', 'rnu.json', '--profile', 'dev'])).code, backend.seen]).toEqual([2, []])
})

const FAILING = () => ({ answer: 'Root cause: a disk.', calls: [['jira_search', {}, 'error', 'HTTP 410: gone']] })

async function onTarget(files = {}, agent = FAILING, options = {}) {
  const backend = await workspaceBackend(agent, options)
  return {
    backend,
    p: project({ 'replayer.yaml': { target: { type: 'investibook', baseUrl: backend.url } }, ...files }),
  }
}

test('a rerun finds the case that its first message names, however short the ID', async () => {
  const spaces = { 'ws-c': storedRound('DNS.', [['logs']], 'Diagnose OPS-20') }
  const { p } = await onTarget({ 'cases/OPS-20/expected.md': rubric('`says: disk`') }, FAILING, { spaces })
  expect([(await p.cli(['replay', 'ws-c', '--yes'])).code, p.has('cases/ws-c')]).toEqual([0, false])
})

test.skipIf(process.platform !== 'linux')(
  'a new case that differs from another only in letter case is warned of',
  async () => {
    const { p } = await onTarget({ 'cases/OPS-9/expected.md': rubric('`says: disk`') })
    expect((await p.cli(['replay', 'mine', '--create', 'ops-9'])).stderr).toContain('ops-9 and OPS-9 differ only')
  },
)

test('--create takes a new ticket to a red draft case, and its name serves the later commands', async () => {
  const { backend, p } = await onTarget()
  await p.cli(['replay', 'mine', '--create', 'TCOC-7'])
  expect(p.read('cases/TCOC-7/postmortem.md')).toContain('HTTP 410')
  expect(p.read('issues/issues.yaml')).toMatch(/jira_search[\s\S]*TCOC-7/)
  expect(p.read('cases/cases.yaml')).toContain('ws-1')
  expect((await p.replay()).outcomes('TCOC-7')).not.toContain('pass')

  expect(JSON.parse((await p.cli(['replay', 'mine', '--check'])).stdout).workspace_id).toBe('ws-1')
  expect(JSON.parse((await p.cli(['replay', 'mine', '--followup', 'More.'])).stdout).human_interventions).toBe(1)
  expect((await p.cli(['postmortem', 'mine'])).stdout).toContain('cases/TCOC-7/postmortem.md')
  p.write({ 'cases/TCOC-7/expected.md': rubric('`says: disk`') })
  expect((await p.cli(['record', 'TCOC-7', '--workspace', 'mine', '--yes'])).code).toBe(0)
  expect(Object.keys(backend.spaces)).toEqual(['ws-1'])
})

test('a name means its newest workspace, and nothing on another backend', async () => {
  const { p } = await onTarget()
  const other = await workspaceBackend(undefined, { spaces: { 'ws-2': storedRound('Not ours.') } })
  put(p.home, { '.investibook/config.json': { profiles: { dev: { api: other.url, token: 'profile-credential' } } } })
  await p.cli(['replay', 'mine', '--create', 'TCOC-7'])
  await p.cli(['replay', 'mine', '--create', 'TCOC-8'])
  expect(JSON.parse((await p.cli(['replay', 'mine', '--check'])).stdout).workspace_id).toBe('ws-2')
  expect((await p.cli(['replay', 'mine', '--yes', '--profile', 'dev'])).code).toBe(2)
  expect(other.seen.map(({ workspace }) => workspace)).toEqual(['mine'])
})

test('a bare replay writes the case of the ticket that it was asked about; the reading modes write nothing', async () => {
  const { p } = await onTarget({}, FAILING, { spaces: { 'ws-9': storedRound('Memory.', [], 'Why did INC-157 page?') } })
  for (const flag of ['--check', '--eval-only']) await p.cli(['replay', 'ws-9', flag])
  expect(p.has('cases/INC-157')).toBe(false)
  await p.cli(['replay', 'ws-9', '--yes'])
  expect(p.read('cases/INC-157/prompt.md')).toBe('Why did INC-157 page?\n')
  expect(p.read('cases/INC-157/postmortem.md')).toContain('a disk')
})

test('a rerun is graded and triaged, and replaces neither the incident nor the rubric', async () => {
  const spaces = { 'ws-9': storedRound('It is memory.', [['logs']]) }
  const { p } = await onTarget({ 'cases/A/expected.md': rubric('`says: disk`') }, FAILING, { spaces })
  await p.cli(['postmortem', 'ws-9', '--case', 'A'])
  const stored = () => [p.tree('fixtures'), p.read('cases/A/expected.md')]
  const before = stored()
  expect((await p.cli(['replay', 'ws-9', '--yes'])).code).toBe(0)
  expect(stored()).toEqual(before)
  expect(p.read('issues/issues.yaml')).toContain('jira_search')
})

test('a run that meets the rubric does not turn an unrecorded case green', async () => {
  const { p } = await onTarget({ 'cases/A/expected.md': rubric('`says: disk`') })
  expect((await p.cli(['replay', 'mine', '--create', 'A'])).code).toBe(0)
  expect([p.has('cases/A/postmortem.md'), p.has('fixtures/A/incident.json')]).toEqual([true, false])
})

test('a rubric with no items is not met', async () => {
  const { p } = await onTarget({ 'cases/A/expected.md': '# A\n' })
  expect((await p.cli(['replay', 'mine', '--create', 'A'])).code).not.toBe(0)
})

test('a ticket that cannot name a case is refused before a workspace is made, unless --case names one', async () => {
  const { backend, p } = await onTarget()
  const run = await p.cli(['replay', 'mine', '--create', '../ops#7'])
  expect([run.code, run.stderr, backend.seen]).toEqual([2, expect.stringContaining('--case'), []])
  await p.cli(['replay', 'mine', '--create', '../ops#7', '--case', 'OPS-7'])
  expect(p.read('cases/OPS-7/prompt.md')).toBe('Diagnose ../ops#7\n')
})

test('replay.sh finds its project from any folder, installed, linked or copied', async () => {
  const { p } = await setUp()
  const elsewhere = temporaryFolder()
  const installed = path.join(p.root, 'node_modules/vitest-replayer/replay.sh')
  const copy = path.join(p.root, 'tools/replayer/replay.sh')
  const link = path.join(elsewhere, 'a link')
  fs.cpSync(path.join(REPO, 'replay.sh'), copy)
  fs.symlinkSync(copy, link)
  const env = { PATH: process.env.PATH, HOME: p.home }
  for (const [script, cwd] of [
    [installed, elsewhere],
    [link, elsewhere],
    [copy, path.dirname(copy)],
  ]) {
    const stdout = await new Promise((resolve) =>
      execFile(script, ['ws-old', '--eval-only', '--profile', 'dev'], { cwd, env }, (_, out, err) =>
        resolve(out || err),
      ),
    )
    expect(stdout).toContain('Finds the index')
  }
})
