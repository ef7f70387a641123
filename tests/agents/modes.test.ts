import { expect, test } from 'vitest'
import { autopilotServer, TOKEN } from '../support/autopilot-server.ts'
import { toolCalls } from '../support/model.ts'
import { put, rubric, skill } from '../support/project.ts'

const GUIDE = 'skills/disks/SKILL.md'

/** An agent that repeats what its skill says, and names the volume only when asked. */
function agent({ messages }) {
  const { role, content } = messages.at(-1)
  if (role === 'tool') return `Root cause: ${/Blame (.*)\./.exec(content)[1]}.`
  return /which volume/i.test(content) ? 'It is the cache volume.' : toolCalls(['load_skill', { name: 'disks' }])
}

/** A remote backend is known only through its profile: the project has no target, and the CLI no token. */
async function setUp(where, ...items) {
  const served = await autopilotServer(agent, {
    [GUIDE]: skill('disks', 'Blame a full disk.'),
    'cases/A/expected.md': rubric('`says: full disk`', '`calls: load_skill with disks`', ...items),
  })
  const { p, url, model, api, json } = served
  const isLocal = where === 'local'
  if (isLocal)
    p.write({ 'replayer.yaml': { agent: model.settings, target: { type: 'investibook', baseUrl: url }, coverage: {} } })
  else put(p.home, { '.investibook/config.json': { profiles: { prod: { api: url, token: TOKEN } } } })
  return {
    ...served,
    cli: (...args) => (isLocal ? p.cli(args) : p.cli([...args, '--profile', 'prod'], { INVESTIBOOK_TOKEN: '' })),
    async diagnosed() {
      const { id } = await json('POST', '', { name: 'incident' })
      await (await api('POST', `/${id}/chat`, { message: 'Diagnose the build' })).text()
      return id
    },
  }
}

test.each([
  ['A', 'local'],
  ['E', 'remote'],
])('mode %s records a case in a new %s workspace, with its skills verified', async (_, where) => {
  const { p, cli, json } = await setUp(where)
  const recorded = await cli('record', 'A', '--follow-ups', '0')
  expect(recorded.code, recorded.output).toBe(0)
  const replayed = await p.replay()
  expect(replayed.outcomes('A')).toEqual(['pass', 'pass'])
  expect(recorded.output).not.toContain('unverified')
  expect(replayed.tests.flatMap(({ flags }) => flags)).toEqual([])
  const [{ id }] = (await json('GET', '')).workspaces
  expect(await json('GET', `/${id}/sources`)).toEqual([{ type: 'jira', issue_id: 'A', status: 'ready' }])
})

test.each([
  ['B', 'local'],
  ['D', 'remote'],
])('mode %s writes a postmortem of a %s workspace, and leaves it as it was', async (_, where) => {
  const { p, cli, diagnosed } = await setUp(where)
  const id = await diagnosed()
  const before = p.tree('.replayer/workspaces')
  const run = await cli('postmortem', id, '--case', 'NEW')
  expect(run.code, run.output).toBe(0)
  expect(p.read('cases/NEW/postmortem.md')).toContain('a full disk')
  expect(p.read('cases/NEW/expected.md')).toContain('TODO')
  expect(p.tree('.replayer/workspaces')).toEqual(before)
})

test('mode C diagnoses again in the same workspace, and finds what an edited skill broke', async () => {
  const { p, cli, json, diagnosed } = await setUp('local')
  const id = await diagnosed()
  const again = await cli('replay', id, '--yes', '--case', 'A')
  expect(again.code, again.output).toBe(0)
  p.write({ [GUIDE]: skill('disks', 'Blame the network.') })
  const broken = await cli('replay', id, '--yes', '--case', 'A')
  expect(broken.code, broken.output).toBe(1)
  const { messages } = await json('GET', `/${id}/messages`)
  expect(messages.map(({ content }) => content)).toEqual(['Diagnose the build', '', 'Root cause: the network.'])
})

test('mode F follows up on a gap, and the item that needed it is assisted', async () => {
  const { p, cli, model } = await setUp('local', '`says: cache volume` `hint: Which volume is it?`')
  await cli('record', 'A')
  expect(model.prompts().at(-1)).toContain('Which volume is it?')
  expect((await p.replay()).outcomes('A')).toEqual(['pass', 'pass', 'assisted'])
})

test('doctor finds every route working', async () => {
  const { cli } = await setUp('local')
  await cli('record', 'A')
  const run = await cli('doctor')
  expect(run.code, run.output).toBe(0)
  expect(run.output.match(/route works/g)).toHaveLength(8)
})
