import http from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { HeldText, unitOf } from '../../src/agents/server/held-text.ts'
import { openProject } from '../../src/run/open-project.ts'
import { sha256 } from '../../src/system/files/hash.ts'
import { createRedactor } from '../../src/system/redact/redact.ts'
import { loadImporter } from '../../src/transcript/import.ts'
import { autopilotServer, PATIENT, slowModel, startServing, TOKEN } from '../support/autopilot-server.ts'
import { toolCalls } from '../support/model.ts'
import { project, skill } from '../support/project.ts'
import { gemini } from '../support/providers.ts'

const importTranscript = await loadImporter()

const GUIDE = 'skills/disks/SKILL.md'
const SKILLS = { [GUIDE]: skill('disks', 'Look at the disk.') }
const looksUp = { content: 'It may be the disk.', ...toolCalls(['load_skill', { name: 'disks' }]) }
const afterLooking = (reply) => (body) => (body.messages.at(-1).role === 'tool' ? reply() : looksUp)

const allEventsOf = async (response) =>
  Array.from((await response.text()).matchAll(/^data: (.*)$/gm), ([, data]) => JSON.parse(data))
const roundsOf = async ({ api }, id) =>
  importTranscript(await (await api('GET', `/${id}/messages`)).text(), { name: 'reply' }).transcript.rounds

async function begun(served, more = {}) {
  const { id } = await served.json('POST', '', { name: 'test' })
  const stream = await served.api('POST', `/${id}/chat`, { message: 'Why?' }, more)
  // fetch closes a response that is garbage-collected, and a client that leaves stops its round.
  onTestFinished(() => stream.body.cancel().catch(() => {}))
  return { id, stream }
}

/** With each run of text as one event, since where it is cut is no promise. */
async function eventsOf(response) {
  const events = []
  for (const event of await allEventsOf(response)) {
    if (event.type === 'text' && events.at(-1)?.type === 'text') events.at(-1).content += event.content
    else events.push(event)
  }
  return events
}

test('a round streams its text and calls, is stored when it is done, and is history for the next', async () => {
  const served = await autopilotServer(
    afterLooking(() => 'The disk is full.'),
    SKILLS,
  )
  const { id, stream } = await begun(served)
  expect(await eventsOf(stream)).toMatchObject([
    { type: 'text', content: 'It may be the disk.' },
    { type: 'tool_call', id: 'call-1-1', name: 'load_skill', status: 'running' },
    { type: 'tool_result', id: 'call-1-1', status: 'completed', result: expect.stringContaining('Look at the disk.') },
    { type: 'text', content: 'The disk is full.' },
    { type: 'done' },
  ])
  expect(await roundsOf(served, id)).toMatchObject([
    { message: 'Why?', steps: [{ type: 'remark' }, { status: 'ok' }], answer: { text: 'The disk is full.' } },
  ])
  await eventsOf(await served.api('POST', `/${id}/chat`, { message: 'Sure?' }))
  expect(JSON.stringify(served.model.seen.at(-1).body)).toMatch(/The disk is full.*Sure\?/)
  await served.api('DELETE', `/${id}/messages`)
  expect(await roundsOf(served, id)).toEqual([])
  expect(served.run.output).not.toContain(TOKEN)
})

test('text of a failed request is retracted, and a new server still sends back the thought signatures', async () => {
  const failed = { text: 'It is memory.\n', error: { message: 'Overloaded' } }
  const model = await gemini([{ calls: [['load_skill', { name: 'disks' }]] }, failed, { text: 'The disk is full.' }])
  const served = await autopilotServer(model, SKILLS)
  const { id, stream } = await begun(served)
  expect((await eventsOf(stream)).slice(2)).toEqual([
    { type: 'text', content: failed.text },
    { type: 'retract' },
    { type: 'text', content: 'The disk is full.' },
    { type: 'done' },
  ])
  const next = await (await startServing(served.p)).api('POST', `/${id}/chat`, { message: 'Sure?' })
  expect((await eventsOf(next)).at(-1)).toEqual({ type: 'done' })
})

test('a bad request is refused with its cause', async () => {
  const { api, json, url } = await autopilotServer(() => 'OK')
  const { id } = await json('POST', '', {})
  for (const [request, status, cause] of [
    [['GET', '', undefined, { headers: {} }], 401, /token is missing/],
    [['GET', '', undefined, { headers: { authorization: 'Bearer other' } }], 401, /token is wrong/],
    [['POST', '', {}, { headers: { authorization: `Bearer ${TOKEN}`, origin: 'null' } }], 403, /another origin/],
    [['GET', '/ws-000000000000/messages'], 404, /no workspace/],
    [['POST', '/..%2F..%2Fpackage/stop'], 404, /no workspace/],
    [['GET', `/${id}/other`], 404, /no route/],
    [['PUT', `/${id}/messages`], 405, /GET or DELETE/],
    [['POST', `/${id}/chat`, '{"message'], 400, /not JSON/],
    [['POST', `/${id}/chat`, { message: ' ' }], 400, /empty/],
    [['POST', `/${id}/sources`, { type: 'jira' }], 400, /issue_id/],
    [['POST', `/${id}/chat`, { message: 'x'.repeat(3_000_000) }], 413, /1 MB/],
  ] as [Parameters<typeof api>, number, RegExp][]) {
    const response = await api(...request)
    expect([response.status, (await response.json()).error]).toEqual([status, expect.stringMatching(cause)])
    expect(response.headers.has('access-control-allow-origin')).toBe(false)
  }
  const misnamed = await new Promise((resolve) => http.get(url, { headers: { host: 'other.test' } }, resolve))
  expect(misnamed).toMatchObject({ statusCode: 403 })
  expect((await fetch(url)).headers.get('content-security-policy')).toContain("default-src 'none'")
})

test('it does not start without a model, or on a port that is in use', async () => {
  expect(await project().cli(['serve', '--port', '0'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/No model is set/),
  })
  const { p, url } = await autopilotServer(() => 'OK')
  const second = await p.cli(['serve', '--port', new URL(url).port])
  expect([second.code, second.stderr]).toEqual([2, expect.stringMatching(/is in use.*--port/)])
})

test.each([
  ['the model fails after a call', () => 400],
  ['the reply is cut short', () => ({ content: 'The cause is\nthe', finish_reason: 'length' })],
])('there is no answer when %s', async (_, reply) => {
  const served = await autopilotServer(afterLooking(reply), SKILLS)
  const { id, stream } = await begun(served)
  expect((await eventsOf(stream)).at(-1)).toMatchObject({ type: 'error', kind: 'model' })
  expect(await roundsOf(served, id)).toEqual([{ message: 'Why?', steps: [expect.anything(), expect.anything()] }])
})

test('a busy workspace refuses chat and clear until it is stopped, and its partial text is no answer', async () => {
  const served = await autopilotServer(await slowModel())
  const { api, json, model } = served
  const { id, stream } = await begun(served)
  await model.say(`It is the disk.\nUse ${TOKEN.slice(0, 20)}`)
  await expect.poll(async () => (await json('GET', `/${id}/messages`)).messages[1].partial, PATIENT).toBeTruthy()
  expect(await roundsOf(served, id)).toEqual([{ message: 'Why?', steps: [] }])
  expect((await api('POST', `/${id}/chat`, { message: 'And?' })).status).toBe(409)
  expect((await api('DELETE', `/${id}/messages`)).status).toBe(409)
  expect(await json('POST', `/${id}/stop`)).toEqual({ stopped: true })
  expect(await roundsOf(served, id)).toEqual([{ message: 'Why?', steps: [] }])
  expect((await api('DELETE', `/${id}/messages`)).status).toBe(200)
  expect(await eventsOf(stream)).toMatchObject([{ content: 'It is the disk.\n' }, { type: 'error', kind: 'stopped' }])
})

test('a client that leaves stops its round', async () => {
  const served = await autopilotServer(await slowModel())
  const leave = new AbortController()
  const { id } = await begun(served, { signal: leave.signal })
  leave.abort()
  const ending = async () => (await served.json('GET', `/${id}/messages`)).messages.at(-1).error?.kind
  await expect.poll(ending, PATIENT).toBe('stopped')
})

test.each([
  ['SIGINT', 'stopped'],
  ['SIGKILL', 'interrupted'],
] as const)('a round cut by %s is neither busy nor answered after a restart', async (signal, kind) => {
  const first = await autopilotServer(await slowModel(), { '.replayer/workspaces/ws-000000000000.json': '{"vers' })
  const { id } = await begun(first)
  await first.model.say('It is the disk.\n')
  first.run.child.kill(signal)
  await first.run.done
  const second = await startServing(first.p)
  expect((await second.json('GET', '')).workspaces).toMatchObject([{ id, name: 'test', busy: false }])
  expect((await second.json('GET', `/${id}/messages`)).messages.at(-1).error.kind).toBe(kind)
  expect(await roundsOf(second, id)).toEqual([{ message: 'Why?', steps: [] }])
  expect((await second.json('GET', '/ws-000000000000/messages')).error).toMatch(/not valid JSON/)
})

test('a workspace answers only with the skills that it reported, until it is cleared', async () => {
  const served = await autopilotServer(await slowModel(), SKILLS)
  const { p, api, json, model } = served
  expect((await json('POST', '', {})).skills).toEqual({ [GUIDE]: sha256(SKILLS[GUIDE]) })
  const { id, stream } = await begun(served)
  await model.say('The disk.')
  p.write({ [GUIDE]: skill('disks', 'Guess.') })
  await model.end()
  expect((await eventsOf(stream)).at(-1)).toMatchObject({ type: 'error', message: expect.stringContaining(GUIDE) })
  expect(await roundsOf(served, id)).toEqual([{ message: 'Why?', steps: [] }])
  expect((await api('POST', `/${id}/chat`, { message: 'Again' })).status).toBe(412)
  expect((await json('POST', '', {})).skills).toEqual({ [GUIDE]: sha256(p.read(GUIDE)) })
  await api('DELETE', `/${id}/messages`)
  expect((await api('POST', `/${id}/chat`, { message: 'Again' })).status).toBe(200)
})

test('a secret that spans pieces reaches neither the stream nor the file', async () => {
  const served = await autopilotServer(await slowModel())
  const { id } = await served.json('POST', '', { name: TOKEN })
  const stream = await served.api('POST', `/${id}/chat`, { message: `Is it ${TOKEN}?` })
  for (const piece of ['It is ', TOKEN.slice(0, 9), TOKEN.slice(9), ' there.\n', 'Done.']) await served.model.say(piece)
  await served.model.end()
  expect((await eventsOf(stream)).map(({ content }) => content).join('')).toBe('It is [REDACTED] there.\nDone.')
  expect(served.p.read(`.replayer/workspaces/${id}.json`)).not.toContain(TOKEN)
})

const KEY_BODY = `${'Qm9keU9mVGhlS2V5'.repeat(4)}\n`.repeat(3)
const mark = (word) => `-----${word} RSA PRIVATE KEY-----\n`

test.each([
  ['a private key', `${mark('BEGIN')}${KEY_BODY}${mark('END')}`],
  ['the end of a private key', `${KEY_BODY}${mark('END')}`],
  ['a YAML block', 'password: |\n  hunter-two-1\n  hunter-two-2\n'],
  ['a value below its name', '- name: DB_PASSWORD\n  value: hunter-two-3\n'],
  ['a value above its name', '- value: hunter-two-4\n  name: DB_PASSWORD\n'],
  ['a value above its name in JSON', '{\n  "value": "hunter-two-5",\n\n  "name": "DB_PASSWORD"\n}\n'],
  ['a Secret whose kind comes last', '```yaml\ndata:\n  a: hunter-two-6\n# db\nkind: Secret\n```\n'],
  ['a quoted value with spaces', 'Set password="hunter two three" there.\n'],
  ['a piped password', 'Run `echo hunter22 | docker login --password-stdin` now.\n'],
  ['an SQL password', "Use IDENTIFIED BY 'hunter two day' for it.\n"],
  ['a header', 'Send Authorization: Bearer hunter7Xq2zAbc99 to it.\n'],
  ['a word that a later line gives away', 'I tried hunter7Xq2z first.\nIt failed.\nDB_PASSWORD=hunter7Xq2z\n'],
])('%s is redacted when it streams a character at a time', (_, secret) => {
  const redact = createRedactor({ secrets: [] })
  const text = `It reads:\n${secret}That is all.`
  const held = new HeldText(redact, 'word')
  const streamed = [...text].map((character) => held.add(character)).join('') + held.finish()
  expect(streamed).toBe(redact(text))
  expect(streamed).not.toMatch(/Qm9k|hunter/)
})

test('prose streams word by word, and a document as soon as it has ended', () => {
  const held = new HeldText(createRedactor({ secrets: [] }), 'word')
  expect(['The disk i', 's full. 磁盘满了，所以', '\n'].map((piece) => held.add(piece))).toEqual([
    'The disk ',
    'is full. 磁盘满了，',
    '所以\n',
  ])
  const lines = ['Pod api-7d9f8b6c5-x2m4n died at 2026-01-05T10:00:00Z.\n', 'limit: 64Mi\n', 'That is too low.\n']
  expect(lines.map((line) => held.add(line))).toEqual([lines[0], '', `${lines[1]}${lines[2]}`])
})

test.each([
  [{}, ['acct-\\d+'], 'word'],
  [{}, ['acct \\d+ closed'], 'line'],
  [{ DEPLOY_SECRET: 'correct horse battery' }, [], 'line'],
  [{}, ['START[\\s\\S]*?STOP'], 'text'],
  [{ DEPLOY_SECRET: 'first-half-1\nsecond-half-2' }, [], 'text'],
])('with %j and the patterns %j, text is held by the %s', (env, redact, holds) => {
  expect(unitOf(openProject(project({ 'replayer.yaml': { redact } }).root, env))).toBe(holds)
})
