import { createEmulator } from 'emulate'
import { expect, onTestFinished, test } from 'vitest'
import { classifyComplaint, parseReport } from '../../src/triage/discovery/complaint.ts'
import { loopbackGitHub, TOKEN } from '../support/github.ts'
import { project, put } from '../support/project.ts'
import { storedRound, workspaceBackend } from '../support/workspace-backend.ts'

const BAD_RUN = storedRound('The disk is slow.', [['metrics'], ['jira_search', {}, 'error', 'HTTP 410: gone']])
const report = (title, origin, id) => ({
  title: `[Investibook] ${title}`,
  body: `**Workspace**: [${id}](${origin}/workspace/${id})`,
  labels: ['diagnosis', 'auto-created'],
})

test.each([
  ['[Investibook] TCOC-1: Wrong: twice', 'TCOC-1', 'Wrong: twice'],
  ['【Investibook】O11Y-22：结论有误', 'O11Y-22', '结论有误'],
  ['TCOC-3 no colon', 'TCOC-3', 'no colon'],
  ['[Investibook] Bug: no ticket', undefined, 'Bug: no ticket'],
  ['[Investibook] N/A: no ticket', undefined, 'no ticket'],
  ['[Investibook] ../../x1: escapes', undefined, '../../x1: escapes'],
])('the title %j is read', (title, ticket, complaint) => {
  expect(parseReport(title, '')).toEqual({ ticket, complaint })
})

test.each([
  ['**Workspace**: [ws-1](https://a.example/workspace/ws-1?tab=2)', 'ws-1', 'a.example'],
  ['- **Workspace：** [open](https://a.example:8443/workspace/ws-2/chat)', 'ws-2', 'a.example:8443'],
  ['Workspace: [ws-3](https://a.example@b.example/w)', 'ws-3', 'b.example'],
  ['See https://a.example/workspace/ws-4.', 'ws-4', 'a.example'],
  ['Workspace: `ws-5`', 'ws-5', undefined],
  ['**Workspace**: [../admin](https://a.example/)', undefined, undefined],
])('the body %j is read', (body, id, host) => {
  const { workspace } = parseReport('Title', body)
  expect([workspace?.id, workspace?.url?.host]).toEqual([id, host])
})

test.each([
  ['The sidebar covers the chat on mobile', 'product'],
  ['诊断报告的导出按钮点了没用', 'product'],
  ['希望支持批量删除', 'product'],
  ['The agent failed to download the slow log', 'tool'],
  ['获取执行计划超时', 'tool'],
  ['The root cause on the page is wrong', 'diagnosis'],
  ['页面上的结论有误', 'diagnosis'],
  ['Hmm', 'diagnosis'],
])('%j is a %s complaint', (text, kind) => {
  expect(classifyComplaint(text)).toBe(kind)
})

test('every complaint is triaged and answered once, whatever became of its workspace', async () => {
  const backend = await workspaceBackend(undefined, { spaces: { 'ws-1': BAD_RUN, 'ws-2': BAD_RUN, 'ws-3': [] } })
  const foreign = await workspaceBackend()
  const hub = await loopbackGitHub({
    issues: [
      report('A-0: Wrong diagnosis', backend.url, 'ws-gone'),
      report('A-1: Wrong root cause @ops', backend.url, 'ws-1'),
      report('A-1: 结论有误', backend.url, 'ws-2'),
      report('A-3: Wrong again', backend.url, 'ws-3'),
      report('A-4: Wrong elsewhere', foreign.url, 'ws-1'),
      report('A-5: The button is dead', backend.url, 'ws-ui'),
    ],
  })
  const user = project({}, hub.env)
  put(user.home, {
    '.investibook/config.json': { profiles: { dev: { api: backend.url, token: 'profile-credential' } } },
  })

  await user.cli(['discover'])
  expect([hub.writes(), user.has('cases/A-1/postmortem.md'), user.has('cases/A-1-issue-3')]).toEqual([[], true, true])
  expect(await user.cli(['discover', '--publish'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/#1: .*404/),
  })
  expect(hub.comments.map(({ body }) => /Postmortem: (.*)/.exec(body)[1])).toEqual([
    expect.stringMatching(/could not be read/),
    '`cases/A-1/postmortem.md`',
    '`cases/A-1-issue-3/postmortem.md`',
    expect.stringMatching(/no conversation/),
    expect.stringMatching(/no profile or target has the host/),
    expect.stringMatching(/about the product/),
  ])
  expect(hub.comments[5].body).toContain(hub.issues.find(({ title }) => /^\[ISS.*button/.test(title)).html_url)
  expect([foreign.seen, backend.seen.filter(({ workspace }) => workspace === 'ws-ui')]).toEqual([[], []])

  const before = [user.tree(), hub.writes()]
  await user.cli(['discover', '--publish'])
  expect([user.tree(), hub.writes()]).toEqual(before)
})

test('discovery and filing work against emulate', async () => {
  const github = { users: [{ login: 'acme' }], repos: [{ owner: 'acme', name: 'agent' }] }
  const hub = await createEmulator({
    service: 'github',
    port: 0,
    seed: { tokens: { [TOKEN]: { login: 'acme' } }, github },
  })
  onTestFinished(() => hub.close())
  const api = hub.url.replace('localhost', '127.0.0.1')
  const ask = async (path, body = undefined) => {
    const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' }
    const init = { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) }
    return (await fetch(`${api}/repos/acme/agent${path}`, init)).json()
  }
  const backend = await workspaceBackend(undefined, { spaces: { 'ws-1': BAD_RUN } })
  await ask('/issues', report('A-1: Jira search failed', backend.url, 'ws-1'))
  const user = project(
    { 'replayer.yaml': { target: { type: 'investibook', baseUrl: backend.url } } },
    { GITHUB_API_URL: api, GITHUB_TOKEN: TOKEN, GITHUB_ISSUE_REPO: 'acme/agent' },
  )

  expect(await user.start('replayer', ['discover', '--publish']).done).toMatchObject({ code: 0 })
  const filed = await ask('/issues?labels=replayer-triaged')
  expect(filed.length).toBeGreaterThan(1)
  user.remove('issues')
  expect(await user.cli(['discover', '--publish'])).toMatchObject({ code: 0 })
  expect(await ask('/issues')).toHaveLength(filed.length + 1)
  const comments = await ask('/issues/1/comments')
  expect(comments).toHaveLength(1)
  for (const { html_url } of filed) expect(comments[0].body).toContain(html_url)
})

async function discovering(title, conversation) {
  const backend = await workspaceBackend(undefined, { spaces: { 'ws-1': conversation } })
  const hub = await loopbackGitHub({ issues: [report(title, backend.url, 'ws-1')] })
  const checkout = () =>
    project({ 'replayer.yaml': { target: { type: 'investibook', baseUrl: backend.url } } }, hub.env)
  return { backend, hub, checkout }
}

test.each([
  ['deleted', undefined],
  ['cleared', []],
  ['used again', storedRound('Another answer.')],
])('a postmortem and its link-back outlast a workspace that is %s', async (_, later) => {
  const { backend, hub, checkout } = await discovering('A-1: Wrong root cause', BAD_RUN)
  const user = checkout()
  await user.cli(['discover', '--publish'])
  expect(hub.comments[0].body).toMatch(/Diagnosis quality: [1-5]\/5, provisional/)
  const before = [user.tree(), hub.writes()]
  backend.spaces['ws-1'] = later
  expect(await user.cli(['discover', '--publish'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('stored conversation'),
  })
  expect([user.tree(), hub.writes()]).toEqual(before)
})

test('a scheduled run that keeps no files leaves the link-back of a workspace that is gone', async () => {
  const { backend, hub, checkout } = await discovering('A-1: Wrong root cause', BAD_RUN)
  await checkout().cli(['discover', '--publish'])
  const { body } = hub.comments[0]
  delete backend.spaces['ws-1']
  expect((await checkout().cli(['discover', '--publish'])).code).toBe(0)
  expect(hub.comments.map((comment) => comment.body)).toEqual([body])
})

test('a link to an unknown host does not join the incident that has the same workspace ID', async () => {
  const backend = await workspaceBackend(undefined, { spaces: { 'ws-1': BAD_RUN } })
  const foreign = await workspaceBackend()
  const hub = await loopbackGitHub({
    issues: [report('A-1: Wrong root cause', backend.url, 'ws-1'), report('A-1: Wrong too', foreign.url, 'ws-1')],
  })
  const user = project({ 'replayer.yaml': { target: { type: 'investibook', baseUrl: backend.url } } }, hub.env)
  await user.cli(['discover'])
  expect(user.read('fixtures/A-1/incident.json')).not.toContain('Wrong too')
})

const SMALL_TALK = storedRound('Here is a haiku about spring.', [], 'Write me a haiku')

test('an unrelated conversation is triaged from the title alone', async () => {
  const { hub, checkout } = await discovering('A-1: Incorrect OOM without verifying', SMALL_TALK)
  const user = checkout()
  expect((await user.cli(['discover', '--publish'])).code).toBe(0)
  expect([user.has('cases/A-1'), user.read('issues/issues.yaml').includes('Incorrect OOM')]).toEqual([false, true])
  expect(hub.comments[0].body).toContain('about something else')
})

test.each([
  ['Incorrect OOM without verifying', storedRound('A slow disk.', [['metrics']], 'Why is checkout slow?'), true],
  ['诊断不对', storedRound('A slow disk.', [], 'Diagnose TCOC-1042'), true],
  ['The haiku is wrong', SMALL_TALK, true],
  ['Missed the hot region', storedRound('A slow disk.', [['metrics']], 'Diagnose TCOC-9999'), false],
])('%j: whether the conversation gets a postmortem', async (complaint, conversation, gets) => {
  const user = (await discovering(`TCOC-1042: ${complaint}`, conversation)).checkout()
  await user.cli(['discover'])
  expect(user.has('cases/TCOC-1042/postmortem.md')).toBe(gets)
})
