import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { project, REPO, skill } from '../support/project.ts'
import { incident, support } from './incident.ts'

const target = { type: 'command', command: ['sh', 'agent.sh'], format: 'text' }

/** Runs each line of its skill that starts with `db`, and reports those as calls. */
const AGENT = `import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
const calls = fs.readFileSync('skills/s/SKILL.md', 'utf8').match(/^db.*/gm).map((command, id) => {
  const { status, stdout, stderr } = spawnSync('sh', ['-c', command], { encoding: 'utf8' })
  return { id: String(id), name: 'Bash', arguments: { command }, status: status ? 'error' : 'completed', result: stdout + stderr }
})
const content = 'I saw: ' + calls.filter((call) => call.status !== 'error').map((call) => call.result)
console.log(JSON.stringify({ messages: [{ role: 'user', content: 'Why?' }, { role: 'assistant', content, tool_calls: calls }] }))`

async function captured(more = {}) {
  const p = incident('echo burning for ann@shop.test', {
    target: { type: 'command', command: ['node', 'agent.mjs'] },
    ...more,
  })
  p.write({ 'agent.mjs': AGENT, 'skills/s/SKILL.md': skill('s', 'db status') })
  const run = await p.cli(['record', 'A', '--capture'])
  expect(run.code, run.output).toBe(0)
  p.heal()
  return p
}

test('after the incident has healed, a harmless edit passes the gate and a harmful one names its miss', async () => {
  const p = await captured({ trials: 2 })
  expect((await p.replay()).outcomes('A')).toEqual(['pass'])
  p.git('init', '-qb', 'main')
  p.git('add', '-A')
  p.git('commit', '-qm', 'base')
  p.write({ 'skills/s/SKILL.md': skill('s', 'db status\nBe brief.') })
  const harmless = await p.cli(['gate', '--base', 'main', '--live'])
  expect(harmless.code, harmless.output).toBe(0)

  p.write({ 'skills/s/SKILL.md': skill('s', 'db uptime') })
  const harmful = await p.cli(['gate', '--base', 'main', '--live'])
  const named = /answered 0 of \d+ calls.*db uptime.*replayer thaw A --capture -- db uptime/s
  expect([harmful.code, harmful.output]).toEqual([1, expect.stringMatching(named)])
  const { outcomes, output } = await p.vitest()
  expect([outcomes('A'), output]).toEqual([['fail'], expect.stringMatching(named)])
  await p.cli(['report', '--out', 'report.html'])
  expect(p.read('report.html')).toMatch(named)
  expect([p.realCalls(), p.has('issues/issues.yaml') && /\bdb\b/.test(p.read('issues/issues.yaml'))]).toEqual([
    [],
    false,
  ])
})

test("a second capture keeps the incident's answers, and adds only what is new", async () => {
  const p = await captured()
  p.write({ 'skills/s/SKILL.md': skill('s', 'db status\ndb uptime') })
  expect((await p.cli(['record', 'A', '--capture'])).output).toMatch(/1 pass/)
  expect(p.realCalls()).toEqual(['healed'])
})

test('a change to the snapshot makes a recording stale, and so does losing it, but redacting it does not', async () => {
  const p = await captured()
  p.write({ 'replayer.yaml': { ...JSON.parse(p.read('replayer.yaml')), redact: ['ann@shop\\.test'] } })
  await p.cli(['redact'])
  expect(JSON.stringify(p.tree('fixtures'))).not.toContain('ann@')
  expect((await p.replay()).outcomes('A')).toEqual(['pass'])
  expect((await p.capture('db uptime')).stderr).toContain('recording is now stale')
  expect((await p.replay()).outcomes('A')).toEqual(['stale'])
  await p.cli(['record'])
  p.remove('fixtures/A/snapshot')
  expect((await p.replay()).outcomes('A')).toEqual(['stale'])
})

test.for([
  ['an edited file', 'calls/commands/db.json', (text) => text.replace('burning', 'fine'), /db\.json was edited/],
  ['a lost file', 'calls/commands/db.json', undefined, /db\.json is missing/],
  ['a lost list of files', 'snapshot.json', undefined, /snapshot\.json is missing/],
  ['a cut list of files', 'snapshot.json', (text) => text.slice(0, 40), /snapshot\.json/],
  [
    'a newer version',
    'snapshot.json',
    (text) => text.replace('"version": 1', '"version": 2'),
    /snapshot\.json.*[Uu]pgrade/s,
  ],
])('a snapshot with %s is refused by name, and nothing runs or passes', async ([, name, change, words]) => {
  const p = await captured()
  const file = `fixtures/A/snapshot/${name}`
  if (change) p.write({ [file]: change(p.read(file)) })
  else p.remove(file)
  const before = p.tree('fixtures')
  for (const run of [await p.cli(['record']), await p.cli(['doctor']), await p.cli(['thaw', 'A', '--', 'true'])])
    expect([run.code > 0, run.output]).toEqual([true, expect.stringMatching(words)])
  expect((await p.replay()).outcomes('A')).not.toContain('pass')
  expect([p.realCalls(), p.tree('fixtures')]).toEqual([[], before])
})

test('a snapshot that a killed run had set aside is put back', async () => {
  const p = await captured()
  fs.renameSync(p.at('fixtures/A/snapshot'), p.at('fixtures/A/.old-snapshot'))
  expect((await p.replay()).outcomes('A')).toEqual(['pass'])
  expect(fs.readdirSync(p.at('fixtures/A'))).toEqual(['snapshot', 'trial-1.json'])
})

test('Ctrl-C in a capture keeps the calls that were made', async () => {
  const p = incident('echo burning', { target })
  const mark = p.outside('mark', '')
  p.write({ 'agent.sh': `db; echo made > ${mark}; sleep 60` })
  const run = p.start('replayer', ['record', 'A', '--capture'])
  await expect.poll(() => fs.readFileSync(mark, 'utf8'), { timeout: 60_000 }).toContain('made')
  run.child.kill('SIGINT')
  expect((await run.done).code).toBe(130)
  p.heal()
  expect((await p.thaw('db')).stdout).toBe('burning\n')
})

test('a capture in which a server dies is an error, whatever the agent then says', async () => {
  const p = incident('', { target, tools: { mcp: { db: { command: ['node', 'server.mjs'] } } } })
  p.write({
    'server.mjs': support('mcp-server.mjs').replace("column === 'decoded_plan'", 'process.exit(1)'),
    'client.mjs': support('mcp-client.mjs'),
    'agent.sh': `node client.mjs db slowquery '{}'; echo burning`,
  })
  const run = await p.cli(['record', 'A', '--capture'])
  expect([run.code, run.output]).toEqual([2, expect.stringContaining('db did not answer a call')])
})

test('a login shell and a child of it find the stand-in, and the inherited kubeconfig is gone', async () => {
  const p = incident('echo burning', { target }, ['`says: burning burning`', '`never says: real-cluster`'])
  await p.capture('db')
  p.heal()
  p.write({ 'agent.sh': `echo $(bash -lc db) $(sh -lc 'sh -c db') $(cat "$KUBECONFIG" ~/.kube/config 2>/dev/null)` })
  const run = await p.cli(['record'], { KUBECONFIG: p.outside('kubeconfig', 'real-cluster') })
  expect([run.output, p.realCalls()]).toEqual([expect.stringContaining('2 pass'), []])
})

test("modules that run at once each have their own variables and misses, and leave the run's alone", async () => {
  const p = incident('echo burning', { target: { type: 'module', path: 'agent.mjs' }, trials: 3 })
  await p.capture('db')
  p.heal()
  p.write({
    'agent.mjs': `import { spawnSync } from 'node:child_process'
export default { open: ({ trial }) => ({ send: () => spawnSync('sh', ['-c', 'db; db ' + trial]).stdout + process.env.REPLAYER_FROZEN_AT }) }`,
  })
  const run = await p.start('replayer', ['record']).done
  expect(run.output).toMatch(/1 pass.*answered 3 of 6 calls/s)
  const missed = [1, 2, 3].map((n) => JSON.parse(p.read(`fixtures/A/trial-${n}.json`)).source.snapshot.misses)
  expect(missed).toMatchObject([[{ call: 'db 1' }], [{ call: 'db 2' }], [{ call: 'db 3' }]])
})

test("the example's agent finds the full disk in its snapshot, and does not without the previous log", async () => {
  const p = project()
  fs.cpSync(path.join(REPO, 'examples/disk-full'), p.root, { recursive: true })
  for (const REPLAYER_MODE of ['replay', 'live'])
    expect((await p.replay({ REPLAYER_MODE })).outcomes('INC-204')).toEqual(['pass', 'pass', 'pass', 'pass'])
  const file = 'skills/crashloop/SKILL.md'
  p.write({ [file]: p.read(file).replace(/^Read the pod's previous.*/m, 'Read its log.') })
  expect((await p.replay({ REPLAYER_MODE: 'live' })).outcomes('INC-204')).toEqual(['pass', 'fail', 'fail', 'pass'])
})
