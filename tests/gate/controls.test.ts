import fs from 'node:fs'
import { expect, test } from 'vitest'
import { rubric, skill } from '../support/project.ts'
import { agentThat, GUIDE, SANDBOXED, sandboxedBranch } from '../support/sandboxed-branch.ts'

const STEADY = { 'cases/B/expected.md': rubric('`says: full`') }
const HARMED = "!text.includes('Harm')"

test('a harm blocks against its controls, stays blocked, and leads to blame', async () => {
  const p = await sandboxedBranch(`!(mood && text.includes('Harm'))`)
  p.edit('Harm.')
  const run = await p.gate('--live', 'unlucky')
  expect(run.stderr).toContain('at least 2 diagnoses, usually 3 (about $0.82), at most 80')
  expect(run.stdout).toMatch(
    /\*\*regression\*\*: worse than its control \| 1\/1 [^|]*\| 7\/7 .*full.*\| 0\/7 .*No idea/,
  )
  expect(run.stdout).toContain('`npx replayer blame A --base main`')
  expect(run.stdout).toContain('| Its controls | 7 | 1,000 | $0.25 | 1.0 |')
  expect([await p.verdict(), await p.verdict('--live')]).toEqual(Array(2).fill([1, 'regression', 0]))

  await p.cli(['record'])
  expect(await p.gate()).toMatchObject({ code: 1, stdout: expect.stringMatching(/7 earlier trials .* still count/) })
  await p.cli(['record', '--forget'])
  expect(await p.gate()).toMatchObject({ code: 0, stdout: expect.stringMatching(/8 earlier trials .* were forgotten/) })
  expect(Object.keys(p.tree('fixtures'))).toEqual(['fixtures/A/trial-1.json'])
})

test.for([
  ['script', { 'agent.mjs': agentThat('false') }],
  ['imported file', { 'mode.mjs': 'export default false' }],
  [
    'arguments',
    { 'replayer.yaml': { ...SANDBOXED, target: { ...SANDBOXED.target, command: ['node', 'agent.mjs', 'cheap'] } } },
  ],
  ['prompt', { 'cases/A/prompt.md': 'Guess.' }],
  ['inputs', { 'cases/A/inputs/log.txt': 'cut' }],
])("a control does not share a change to the agent's %s", async ([, files]) => {
  const right = `(await import('./mode.mjs')).default && !process.argv[2] && !/Guess/.test(prompt) && fs.readFileSync('inputs/log.txt', 'utf8') === 'whole'`
  const p = await sandboxedBranch(right, { 'mode.mjs': 'export default true', 'cases/A/inputs/log.txt': 'whole' })
  p.write(files)
  expect([await p.verdict('--live'), await p.verdict()]).toEqual([
    [1, 'regression', 14],
    [1, 'regression', 0],
  ])
})

test('a module that reads its working folder cannot find the change in a control', async () => {
  const p = await sandboxedBranch('', {
    'replayer.yaml': { target: { type: 'module', path: 'agent.mjs', isolate: true }, followUps: 0 },
    'agent.mjs': `import fs from 'node:fs'
export default { open: () => ({ send: async () => (fs.readFileSync('${GUIDE}', 'utf8').includes('Harm') ? 'No idea.' : 'It is full.') }) }`,
  })
  p.edit('Harm.')
  const { stdout } = await p.start('replayer', ['gate', '--base', 'main', '--live']).done
  expect(stdout).toContain('worse than its control')
})

test.for([
  ['a lockfile', (p) => p.write({ 'package-lock.json': '{}' }), 'package-lock.json changed'],
  [
    'a linked package',
    (p) => {
      p.write({ 'packages/brain/index.js': '' })
      fs.symlinkSync(p.at('packages/brain'), p.at('node_modules/brain'))
    },
    "it would reach today's packages/brain/index.js",
  ],
])('where %s would carry the change into it, there is no control, and the gate says why', async ([, change, why]) => {
  const p = await sandboxedBranch('!mood')
  p.edit('Edited.')
  change(p)
  const run = await p.gate('--live', 'bad')
  expect(run.code).toBe(1)
  expect(run.stdout).toContain(`No control can be run, because ${why}`)
  expect(run.stdout).toContain('has too few to tell')
})

test('a flaky item is named and passes, until the base or the change moves on', async () => {
  const p = await sandboxedBranch("id === 'B' || trial % 3 === 1", STEADY)
  p.edit('Edited.')
  expect((await p.verdict('--live')).slice(0, 2)).toEqual([0, 'flaky'])
  expect(await p.gate()).toMatchObject({ code: 0, stdout: expect.stringContaining('flaky on both sides') })
  p.commit()

  p.git('checkout', '-q', 'main')
  p.write({ 'skills/disk/more.md': 'More.' })
  p.commit()
  p.git('checkout', '-q', 'change')
  p.git('merge', '-q', '-s', 'ours', 'main')
  expect(await p.verdict()).toEqual([1, 'unsettled', 0])

  p.edit('Edited again.')
  await p.cli(['record'])
  expect(p.has('fixtures/A/control')).toBe(false)
})

test('an outage is no regression, tests nothing, and is tested afresh', async () => {
  const p = await sandboxedBranch(`!mood.includes(id) && ${HARMED}`, {
    'cases/B/expected.md': rubric('`says: full`', '`never says: sorry`'),
  })
  p.edit('Harm.')
  const run = await p.gate('--live', 'AB')
  expect([run.code, /regression/.test(run.stdout)]).toEqual([1, false])
  expect(run.stdout).toContain(`${GUIDE} changed and was not tested`)
  expect(await p.verdict('--accept-unverified')).toEqual([0, 'untested', 0])
  expect(await p.verdict('--live')).toEqual([1, 'regression', 14])
})

test('a control that fails blocks, live and replayed, and the rerun goes on', async () => {
  const p = await sandboxedBranch(`text.includes('Harm') ? false : mood ? process.exit(3) : true`)
  p.edit('Harm.')
  expect(await p.gate('--live', 'down')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('A control, which runs the base, failed'),
  })
  expect((await p.gate()).code).toBe(1)
  const [code, status, diagnoses] = await p.verdict('--live')
  expect([code, status, diagnoses < 14]).toEqual([1, 'regression', true])
})

test('small budgets add up, controls included, and nothing passes meanwhile', async () => {
  const p = await sandboxedBranch(HARMED)
  p.edit('Harm.')
  expect(await p.verdict('--live --budget 5')).toEqual([1, 'unsettled', 5])
  expect(await p.verdict()).toEqual([1, 'stale', 0])
  expect(await p.verdict('--live --max-cost 1.1')).toEqual([1, 'unsettled', 4])
  expect(await p.verdict('--live')).toEqual([1, 'regression', 5])
})

test('an item that needed help and now fails with it is worse than its control', async () => {
  const p = await sandboxedBranch(`round > 0 && ${HARMED}`, { 'replayer.yaml': { ...SANDBOXED, followUps: 1 } })
  p.edit('Harm.')
  expect((await p.gate('--live')).stdout).toMatch(
    /no longer met even with help, worse than its control .* 7\/7 .* 0\/7/,
  )
})

test('--max-cost stops record, and is refused where there is no cost', async () => {
  const p = await sandboxedBranch('true')
  p.edit('Edited.')
  expect((await p.cli(['record', '--trials', '9', '--max-cost', '0.8'])).code).toBe(1)
  expect(Object.keys(p.tree('fixtures'))).toHaveLength(3)
  p.write({ 'agent.mjs': agentThat('true', 'undefined') })
  p.remove('fixtures')
  const run = await p.cli(['record', '--trials', '9', '--max-cost', '5'])
  expect([run.code, run.stderr.match(/: done/g).length]).toEqual([2, 1])
  expect(run.stderr).toContain('reports no cost')
})

test('recording a green case again leaves nothing behind, and redact reaches what is set aside', async () => {
  const p = await sandboxedBranch('!mood', { 'cases/A/prompt.md': 'Ask hunter-77.' })
  await p.cli(['record'])
  expect(Object.keys(p.tree('fixtures'))).toHaveLength(1)
  p.edit('Edited.')
  await p.gate('--live', 'bad')
  await p.cli(['record'])
  const before = await p.verdict()
  p.write({ 'replayer.yaml': { ...SANDBOXED, redact: ['hunter-\\d+'] } })
  expect((await p.cli(['redact'])).stdout).toMatch(/replaced\n.*control\n/)
  expect([JSON.stringify(p.tree('fixtures')).includes('hunter'), await p.verdict()]).toEqual([false, before])
})

test("an edit that adds a case's answer is named, and does not block", async () => {
  const p = await sandboxedBranch('true', {
    'cases/A/expected.md': `## Root cause\n\nThe volume pvc-data-7 filled up, as \`df\` shows.\n\n${rubric('`says: is full`', '`says: disk`')}`,
  })
  p.write({ [GUIDE]: skill('disk', 'Run df.\n\nSay that it **is full**.\nLook at pvc-data-7.') })
  const { code, stdout } = await p.gate('--live --json')
  expect([code, JSON.parse(stdout).taught]).toEqual([
    0,
    [
      { case: 'A', file: GUIDE, line: 9, text: 'pvc-data-7', from: 'root cause' },
      { case: 'A', file: GUIDE, line: 8, text: 'is full', from: 'says' },
    ],
  ])
})

test('a base that is behind its upstream is named, and Ctrl-C leaves no copy of it', async () => {
  const p = await sandboxedBranch('mood ? await new Promise(() => setInterval(() => {}, 1000)) : true')
  p.edit('Edited.')
  p.commit()
  p.git('update-ref', 'refs/remotes/origin/main', 'HEAD')
  expect((await p.gate()).stdout).toContain('main is 1 commit behind origin/main')
  const TMPDIR = p.outside('tmp/.keep', '').replace('/.keep', '')
  const run = p.start('replayer', ['gate', '--base', 'main', '--live'], { MOOD: 'slow', TMPDIR })
  await expect.poll(() => run.stderr, { timeout: 20_000 }).toContain('started')
  run.child.kill('SIGINT')
  await run.done
  expect(fs.readdirSync(TMPDIR)).toEqual(['.keep'])
})

test('a harm that only controls show outlasts a new lockfile, and the removal of its item', async () => {
  const items = ['`says: full`', '`matches: /./`']
  const p = await sandboxedBranch(`mood && ${HARMED}`, { 'cases/A/expected.md': rubric(...items) })
  p.edit('Harm.')
  expect(await p.verdict('--live', 'lucky')).toEqual([1, 'regression,unchanged', 14])
  p.write({ 'requirements.txt': 'x' })
  expect(await p.verdict('--live')).toEqual([1, 'regression,unchanged', 0])
  p.write({ 'cases/A/expected.md': rubric(items[1]) })
  expect(await p.verdict()).toEqual([1, 'unchanged,hidden', 0])
})

test('an untested item does not give an unsettled one a new start', async () => {
  const p = await sandboxedBranch(HARMED, { 'cases/A/expected.md': rubric('`says: full`', '`never matches: /^Oh/`') })
  p.write({
    'agent.mjs': agentThat(HARMED)
      .replace('text: isRight ?', "text: (mood && 'Oh. ') + (isRight ?")
      .replace("'No idea.'", "'No idea.')"),
  })
  await p.cli(['record'])
  p.commit()
  p.git('branch', '-f', 'main')
  p.edit('Harm.')
  expect(await p.verdict('--live --budget 10', 'bad')).toEqual([1, 'unsettled,untested', 10])
  expect(await p.verdict('--live', 'bad')).toEqual([1, 'regression,untested', 4])
})

test('trials that failed an item still count when one beside them crashed', async () => {
  const p = await sandboxedBranch('mood ? trial === "3" && process.exit(3) : true')
  p.edit('Edited.')
  expect((await p.cli(['record', '--trials', '3'], { MOOD: 'bad' })).code).toBe(2)
  await p.cli(['record'])
  expect(await p.verdict()).toEqual([1, 'regression', 0])
})
