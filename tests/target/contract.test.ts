import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { project, REPO, rubric } from '../support/project.ts'
import { serve } from '../support/server.ts'
import { storedRound, workspaceBackend } from '../support/workspace-backend.ts'

/** The agent behind a plain HTTP endpoint, which the command and the module call. */
function endpoint(agent) {
  return serve(async ({ body }, response) => {
    const { messages } = body
    const round = messages.filter(({ role }) => role === 'user').length - 1
    const { answer, calls, hang } = await agent({ message: messages.at(-1).content, round })
    if (!hang) response.json(200, { messages: storedRound(answer, calls, '', round).slice(1) })
  })
}

const COMMAND = `import fs from 'node:fs'
const { rounds } = JSON.parse(fs.readFileSync(process.env.REPLAYER_HISTORY))
const asked = { role: 'user', content: fs.readFileSync(0, 'utf8') }
const messages = [...rounds.map(({ message }) => ({ role: 'user', content: message })), asked]
const reply = await fetch(process.env.AGENT_URL, { method: 'POST', body: JSON.stringify({ messages }) })
console.log(JSON.stringify({ messages: [asked, ...(await reply.json()).messages] }))`

const DOCUMENTED_MODULE = /```js\n([\s\S]*?)```/.exec(fs.readFileSync(`${REPO}/docs/live.md`, 'utf8'))[1]

const TARGETS = {
  investibook: async (agent) => [{ type: 'investibook', baseUrl: (await workspaceBackend(agent)).url }, {}],
  command: async (agent) => [
    { type: 'command', command: ['node', 'agent.mjs'] },
    { 'agent.mjs': COMMAND, '.env': `AGENT_URL=${(await endpoint(agent)).url}` },
  ],
  module: async (agent) => [
    { type: 'module', path: 'target.mjs' },
    { 'target.mjs': DOCUMENTED_MODULE, '.env': `AGENT_URL=${(await endpoint(agent)).url}` },
  ],
}

describe.for(Object.keys(TARGETS))('the %s target', (type) => {
  async function setUp(agent, settings = {}) {
    const [target, files] = await TARGETS[type](agent)
    const items = rubric('`says: 索引`', '`calls: explain`')
    const replayer = { target, coverage: {}, ...settings }
    return project(
      { ...files, 'replayer.yaml': replayer, 'cases/A/expected.md': items },
      { AGENT_TOKEN: 'agent-held-credential' },
    )
  }

  test('records separate trials with every round, redacted, which then replay', async () => {
    const p = await setUp(
      ({ round }) =>
        round ? { answer: 'Done.', calls: [['explain', { as: 'agent-held-credential' }]] } : { answer: '缺少索引。' },
      { trials: 2 },
    )
    const run = await p.cli(['record'])
    expect(run.code, run.output).toBe(0)
    expect(run.stderr).toMatch(/A trial 2: round 2, 1 tool call, \d+ s: done/)
    const { rounds } = JSON.parse(p.read('fixtures/A/trial-2.json')).transcript
    expect(rounds.map(({ message }) => message)).toEqual([
      'Diagnose A',
      'Call `explain`, then give your full conclusion.',
    ])
    expect(JSON.stringify(p.tree())).not.toContain('agent-held-credential')
    expect((await p.vitest()).outcomes('A')).toEqual(['pass', 'assisted'])
  })

  test('makes a hang, a stuck call or a missing answer an error, and keeps the last good recording', async () => {
    let next = { answer: '索引', calls: [['explain']] }
    const p = await setUp(() => next)
    await p.cli(['record'])
    const good = p.tree('fixtures')
    for (const [fault, cause, timeout] of [
      [{ answer: '索引', calls: [['explain', {}, 'running']] }, /stuck at running/, 60],
      [{ calls: [['explain']] }, /answer/, 60],
      [{ hang: true }, /Timed out after 8 s/, 8],
    ]) {
      next = fault
      p.write({ 'replayer.yaml': { ...JSON.parse(p.read('replayer.yaml')), timeout } })
      const run = await p.cli(['record'])
      expect([run.code, run.stderr]).toEqual([2, expect.stringMatching(cause)])
      expect(p.tree('fixtures')).toEqual(good)
    }
    expect(p.read('.replayer/partial/A-trial-1.json')).toContain('Timed out')
  })
})

test.for([
  ['answers', `return '索引'`, 0],
  ['throws', `throw new Error('down')`, 2],
])('a conversation is closed once, after a trial that %s', async ([, body, code]) => {
  const p = project({
    'replayer.yaml': { target: { type: 'module', path: 'target.mjs' } },
    'cases/A/expected.md': rubric('`says: 索引`'),
    'target.mjs': `import fs from 'node:fs'
const note = (word) => fs.appendFileSync(new URL('log', import.meta.url), word)
export default { open: () => ({ send() { note('send '); ${body} }, close: () => note('close') }) }`,
  })
  expect([(await p.cli(['record'])).code, p.read('log')]).toEqual([code, 'send close'])
})
