import { describe, expect, test } from 'vitest'
import { createRedactor } from '../../src/system/redact/redact.ts'
import { existingConversation, investibookTarget } from '../../src/target/investibook/conversation.ts'
import { walkInvestibook } from '../../src/target/investibook/examine.ts'
import { WorkspaceApi } from '../../src/target/investibook/workspace-api.ts'
import { serve } from '../support/server.ts'
import { event, reply, SSE, storedRound, workspaceBackend } from '../support/workspace-backend.ts'

const TOKEN = 'workspace-credential-for-tests'
const TEXT = event({ type: 'text', content: 'So far' })

async function setUp({ agent = undefined, client = {}, ...options } = {}) {
  const backend = await workspaceBackend(agent, options)
  const redact = createRedactor({ secrets: [TOKEN] })
  const usual = { token: TOKEN, tokenSource: 'INVESTIBOOK_TOKEN', routes: {}, redact, requestMs: 30_000, pauseMs: 1 }
  const api = new WorkspaceApi({ baseUrl: backend.url, ...usual, ...client })
  const control = new AbortController()
  const { signal } = control
  const open = () => investibookTarget(api).open({ case: 'A-1', trial: 1, folder: '.', signal })
  const send = (conversation, message = 'Why?', onCall = () => {}) =>
    conversation.send(message, { round: 0, signal, onCall })
  const count = (key) => backend.seen.filter(({ step }) => step === key).length
  return { backend, api, control, open, send, count, run: async () => send(await open()) }
}

/** Takes over the first `times` requests of one step. */
function on(key, answer, times = Number.POSITIVE_INFINITY) {
  let left = times
  return ({ step }, response) => {
    if (step !== key || left-- <= 0) return false
    answer(response)
    return true
  }
}
const status = (code, body, headers) => (response) => reply(response, code, body, headers)
const streams = (text) => (response) => response.writeHead(200, SSE).end(text)
const reset = (response) => response.socket.resetAndDestroy()
const answers = ({ rounds }) => rounds.map(({ answer }) => answer?.text)

test('a trial has its own workspace and source, and each send returns only its round', async () => {
  const skills = { 'skills/a/SKILL.md': 'abc' }
  const agent = ({ round }) => ({ answer: `答案 ${round}`, calls: [['logs']] })
  const { backend, open, send } = await setUp({ agent, skills })
  const conversation = await open()
  let calls = 0
  expect(answers(await send(conversation, 'Why?', () => calls++))).toEqual(['答案 0'])
  expect(answers(await send(conversation))).toEqual(['答案 1'])
  expect([calls, conversation.skills, (await open()).workspace]).toEqual([1, skills, 'ws-2'])
  expect(backend.seen[1].body).toEqual({ type: 'jira', issue_id: 'A-1' })
})

test('a workspace ID is encoded, and cannot name another route', async () => {
  const { api } = await setUp({ spaces: { 'a/b ?#': storedRound('Here.') } })
  expect(answers((await api.read('a/b ?#')).transcript)).toEqual(['Here.'])
  await expect(api.clear('..')).rejects.toThrow('not a workspace ID')
})

describe('a diagnosis', () => {
  test.each([
    ['is cut', streams(TEXT), /cut after 1 event, with no end marker/],
    ['is reset midway', (r) => r.writeHead(200, SSE).write(TEXT, () => r.destroy()), /connection was closed/],
    ['is reset at once', reset, /connection was closed/],
    ['sends an error event', streams(event({ type: 'error', message: 'no quota' })), /error event.*no quota/],
    ['is HTML', status(200, '<html>Sign in</html>'), /HTML, where an SSE.*Sign in/],
    ['is JSON', status(200, { queued: true }), /JSON, where an SSE/],
    ['gets a 401', status(401), /HTTP 401.*Renew INVESTIBOOK_TOKEN/],
    ['gets a 404', status(404), /POST .*ws-1\/chat.*HTTP 404.*`diagnose`.*`routes:`/],
    ['gets a 405', status(405), /HTTP 405.*`routes:`/],
    ['gets a 502', status(502), /HTTP 502/],
    ['is told to wait an hour', status(429, {}, { 'retry-after': '3600' }), /HTTP 429.*wait of 3600 s/],
  ])('that %s is an error, is sent once, and is stopped', async (_, answer, message) => {
    const { backend, open, send, count } = await setUp({ intercept: on('diagnose', answer) })
    const conversation = await open()
    await expect(send(conversation)).rejects.toMatchObject({
      name: 'ReplayerError',
      message: expect.stringMatching(message),
    })
    await conversation.stop()
    expect([count('diagnose'), backend.stopped]).toEqual([1, ['ws-1']])
  })

  test.each([409, 429])('is sent again after a %i, which shows that it was not accepted', async (code) => {
    const { backend, run } = await setUp({ intercept: on('diagnose', status(code), 2) })
    expect(answers(await run())).toEqual(['A stale index.'])
    expect(backend.messages).toEqual(['Why?'])
  })

  test("leaves someone else's run alone when the agent stays busy", async () => {
    const { backend, api, send } = await setUp({ spaces: { old: [] }, intercept: on('diagnose', status(409)) })
    const conversation = existingConversation(api, 'old', 0)
    await expect(send(conversation)).rejects.toThrow(/busy.*after 5 tries/)
    await conversation.stop()
    expect(backend.stopped).toEqual([])
  })

  test('that hangs is stopped after the abort, and what it did is kept', async () => {
    const agent = () => ({ answer: 'So far', calls: [['logs', {}, 'running']], hang: true })
    const { backend, control, open, send } = await setUp({ agent })
    const conversation = await open()
    const abortSoon = () => setTimeout(() => control.abort(), 50)
    await expect(send(conversation, 'Why?', abortSoon)).rejects.toThrow(/the stream .* after 2 events/)
    await conversation.stop()
    expect(backend.stopped).toEqual(['ws-1'])
    expect(JSON.stringify(await conversation.partial())).toMatch(/"stuck".*So far/)
  })

  test('that is silent outlasts the request deadline, and is called silent', async () => {
    const intercept = on('diagnose', (response) => response.writeHead(200, SSE).flushHeaders())
    const { api } = await setUp({ intercept, client: { requestMs: 10 } })
    await expect(api.diagnose('w', 'Why?', { signal: AbortSignal.timeout(700) })).rejects.toThrow(/silent for \d+ s/)
  })

  test('ends at the marker although the socket stays open', async () => {
    const { api } = await setUp({ intercept: on('diagnose', (r) => r.writeHead(200, SSE).write('data: [DONE]\r\r')) })
    await expect(api.diagnose('w', 'Why?')).resolves.toBeUndefined()
  })
})

describe('reading', () => {
  test.each([
    ['a 429', status(429, {}, { 'retry-after': '0' })],
    ['a 503', status(503)],
    ['a reset', reset],
    ['an empty store', status(200, [])],
    ['a missing answer', status(200, { messages: storedRound(undefined, [], 'Why?') })],
    ['a running call', status(200, { messages: storedRound('Early.', [['logs', {}, 'running']], 'Why?') })],
    ['an older round', status(200, { messages: storedRound('Old.') })],
  ])('gets past %s', async (_, answer) => {
    const { run } = await setUp({ intercept: on('read', answer, 2) })
    expect(answers(await run())).toEqual(['A stale index.'])
  })

  test('returns a call that stays running as stuck', async () => {
    const { run } = await setUp({ agent: () => ({ answer: 'Early.', calls: [['logs', {}, 'running']] }) })
    expect((await run()).rounds[0].steps).toMatchObject([{ status: 'stuck' }])
  })

  test.each([
    ['an earlier round', storedRound('Old.', [], 'Why?'), 1],
    ['a greeting', [{ role: 'assistant', content: 'Hello.' }], 0],
  ])('never passes off %s as the answer', async (_, old, earlier) => {
    const { api, send } = await setUp({ spaces: { old }, intercept: on('diagnose', streams('data: [DONE]\n\n')) })
    await expect(send(existingConversation(api, 'old', earlier))).rejects.toThrow('no new round')
  })

  test('gives up on a backend that never answers', async () => {
    const { api } = await setUp({ intercept: () => true, client: { requestMs: 50 } })
    await expect(api.read('w')).rejects.toThrow('did not answer in 0.05 s')
  })
})

test.each([
  ['create', status(200, { name: 'x' }), /create a workspace.*another shape: id/],
  ['addSource', status(200, '<!DOCTYPE html><p>App'), /add the source.*HTML page/],
  ['sources', status(200, [{ status: 'ready' }, { status: 'failed', error: 'no ticket' }]), /failed.*no ticket/],
  ['read', status(500), /HTTP 500.*after 5 tries/],
  ['read', status(200, { total: 3 }), /no transcript.*`routes:`/],
  ['read', status(200, { messages: storedRound('A.'), has_more: true }), /only one page/],
])('a fault in %s is named: %#', async (key, answer, message) => {
  await expect((await setUp({ intercept: on(key, answer) })).run()).rejects.toThrow(message)
})

test.each([[[]], [[{ status: 'preparing' }]]])('sources of %j never become ready', async (sources) => {
  const answer = (response) => (count('sources') > 2 ? control.abort() : reply(response, 200, sources))
  const { backend, control, open, count } = await setUp({ intercept: on('sources', answer) })
  await expect(open()).rejects.toThrow('a source never became ready')
  expect(backend.stopped).toEqual(['ws-1'])
})

describe('the token', () => {
  test('does not follow a redirect to another origin', async () => {
    const other = await serve((_, response) => response.json(200, { id: 'x' }))
    const { open } = await setUp({ intercept: on('create', status(307, {}, { location: other.url })) })
    await expect(open()).rejects.toThrow('another origin')
    expect(other.seen).toEqual([])
  })

  test('is redacted before a reply is cut short', async () => {
    const { open } = await setUp({ intercept: on('create', status(400, `${'x '.repeat(90)}${TOKEN} and more text`)) })
    await expect(open()).rejects.toThrow(/^(?!.*workspace-cred).*HTTP 400/)
  })

  test('is asked for where there is none', async () => {
    const { open } = await setUp({ intercept: on('create', status(401)), client: { token: undefined } })
    await expect(open()).rejects.toThrow('No token was sent. Set INVESTIBOOK_TOKEN')
  })
})

describe('doctor', () => {
  async function walk(options) {
    const { api, backend } = await setUp({ spaces: { old: storedRound('Mine.') }, ...options })
    const all = []
    for await (const observation of walkInvestibook(api, 20)) all.push(observation)
    expect(backend.seen.filter(({ workspace }) => workspace === 'old')).toEqual([])
    return { all, faults: all.filter(({ level }) => level !== 'ok') }
  }

  test('passes all eight routes of a sound backend', async () => {
    expect((await walk({})).all.map(({ level }) => level)).toEqual(Array(8).fill('ok'))
  })

  test.each(['create', 'addSource', 'prepare', 'sources', 'diagnose', 'read', 'stop', 'clear'])(
    'names %s alone when that route differs',
    async (key) => {
      const { faults } = await walk({ client: { routes: { [key]: 'POST /elsewhere' } } })
      expect(faults).toEqual([{ level: 'problem', message: expect.stringContaining(`set \`${key}\``) }])
    },
  )

  test('notices a clear that removes nothing', async () => {
    const { faults } = await walk({ intercept: on('clear', status(200)) })
    expect(faults).toMatchObject([{ message: expect.stringContaining('still there') }])
  })
})
