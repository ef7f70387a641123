import { expect, test } from 'vitest'
import { project, put, rubric } from '../support/project.ts'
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
