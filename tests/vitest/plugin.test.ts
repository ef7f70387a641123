import { describe, expect, test, vi } from 'vitest'
import { project, round, rubric, skill, transcript } from '../support/project.ts'

const ANSWER = 'The disk of tikv-2 is full.'
const config = (options) =>
  `import { replayer } from 'vitest-replayer'\nexport default { plugins: [replayer()], test: ${options} }\n`

async function twoCases(more = {}) {
  const p = project({
    'cases/A/expected.md': rubric('Names the node `says: tikv-2`', 'Names the volume `says: /data`'),
    'cases/A0/expected.md': rubric('`says: full`'),
    ...more,
  })
  await p.import({ 'A.txt': ANSWER, 'A0.txt': ANSWER })
  return p
}

test('a failure points at its checkbox in the terminal, in JUnit and in an annotation', async () => {
  const p = await twoCases()
  const run = await p.vitest(['--reporter=junit', '--outputFile.junit=junit.xml', '--reporter=github-actions'])
  expect(run.code).toBe(1)
  expect(run.tests).toMatchObject([
    { case: 'A', line: 5, outcome: 'pass', status: 'passed', title: 'Names the node', quote: ANSWER },
    { case: 'A', line: 6, outcome: 'fail', status: 'failed' },
    { case: 'A0', line: 5, outcome: 'pass' },
  ])
  expect(run.output).toMatch(/wanted +\/data[\s\S]*npx replayer import FILE --case A\n/)
  expect(run.output).toContain('6| - [ ] Names the volume')
  expect(run.output).toMatch(/^::error file=\S*cases\/A\/expected\.md,.*line=6/m)
  expect(p.read('junit.xml')).toMatch(/classname="cases\/A\/expected.md" name="Names the volume"[\s\S]*<failure/)
})

test.for([
  [['cases/A'], ['A:5', 'A:6']],
  [['./cases/A/'], ['A:5', 'A:6']],
  [['A0'], ['A0:5']],
  [['--exclude=cases/A/**'], ['A0:5']],
  [['cases/A/expected.md:6'], ['A:6']],
  [['cases/', '-t', 'the node'], ['A:5']],
])('the filter %j selects %j', async ([args, wanted]) => {
  const { tests } = await (await twoCases()).vitest(args)
  expect(tests.map((one) => `${one.case}:${one.line}`)).toEqual(wanted)
})

test('vitest list names every item without grading or writing', async () => {
  const p = await twoCases()
  const before = p.tree()
  const run = await p.start('vitest', ['list']).done
  expect(run.stdout.match(/cases\/.*/g)?.sort()).toEqual([
    'cases/A/expected.md > Names the node',
    'cases/A/expected.md > Names the volume',
    'cases/A0/expected.md > `says: full`',
  ])
  expect(p.tree()).toEqual(before)
})

describe("beside a project's own tests", () => {
  const own = `import { isMainThread } from 'node:worker_threads'
import { expect, test } from 'vitest'
test('is isolated, in a fork, set up, and sees no .env', () => {
  expect([globalThis.leak, isMainThread, globalThis.ready, process.env.FROM_DOTENV]).toEqual([undefined, true, true, undefined])
  globalThis.leak = true
})`
  const files = { 'a.test.js': own, 'b.test.js': own, 'set-up.js': 'globalThis.ready = true', '.env': 'FROM_DOTENV=1' }

  test.for([
    ['one project', `{ setupFiles: ['./set-up.js'], maxWorkers: 1 }`, ['--pool=forks', '--isolate']],
    [
      'a list of projects',
      `{ projects: [{ extends: true, test: { name: 'unit', setupFiles: ['./set-up.js'] } }] }`,
      [],
    ],
  ])('they run as before, with %s', async ([, options, flags]) => {
    const run = await (await twoCases({ ...files, 'vitest.config.ts': config(options) })).vitest(flags)
    expect(run.all.filter(({ meta }) => !meta.replayer).map(({ status }) => status)).toEqual(['passed', 'passed'])
    expect(run.tests.map(({ outcome }) => outcome)).toEqual(['pass', 'fail', 'pass'])
  })
})

test('each bad case gets one clear message, and stops no other', async () => {
  const good = rubric('`says: full`')
  const ids = ['fine', 'cut', 'newer', 'dropped', 'empty', 'typo', 'latin', 'misnamed']
  const p = project(
    Object.fromEntries([...ids, 'missing', 'a#b', 'c?d'].map((id) => [`cases/${id}/expected.md`, good])),
  )
  await p.import({ ...Object.fromEntries(ids.map((id) => [`${id}.txt`, ANSWER])), 'dropped.md': ANSWER })
  p.remove('fixtures/dropped/trial-2.json')
  p.remove('cases/misnamed/expected.md')
  p.write({
    'fixtures/cut/trial-1.json': p.read('fixtures/cut/trial-1.json').slice(0, 60),
    'fixtures/newer/trial-1.json': p.read('fixtures/newer/trial-1.json').replace('"version": 1', '"version": 99'),
    'cases/empty/expected.md': '## Rubric\n',
    'cases/typo/expected.md': rubric('`sayz: full`'),
    'cases/latin/expected.md': Buffer.from(rubric('`says: café`'), 'latin1'),
    'cases/misnamed/expected.markdown': good,
  })
  const run = await p.vitest()
  expect(run.tests.filter(({ outcome }) => outcome !== 'error').map((one) => one.case)).toEqual(['fine'])
  expect(run.tests).toHaveLength(11)
  for (const message of [
    /fixtures\/cut\/trial-1\.json:\d+ is cut short/,
    /format version 99[\s\S]{0,80}Upgrade vitest-replayer/,
    /fixtures\/dropped\/trial-2\.json is missing/,
    /no recording in fixtures\/missing/,
    /"a#b" cannot be a case ID/,
    /"c\?d" cannot be a case ID/,
    /cases\/latin\/expected\.md is not UTF-8/,
    /cases\/misnamed\/expected\.md does not exist/,
    /cases\/typo\/expected\.md:5/,
  ]) {
    expect(run.output).toMatch(message)
  }
  expect(p.has('cases/cut/postmortem.md')).toBe(false)
})

test('a mistyped mode stops the run, and names the nearest one', async () => {
  const run = await (await twoCases()).vitest([], { REPLAYER_MODE: 'recrod' })
  expect([run.code, run.tests]).toEqual([1, []])
  expect(run.output).toContain('Did you mean "record"?')
})

test('reporters write from whole cases only, keep notes, and then change nothing', async () => {
  const p = project({ 'cases/A/expected.md': rubric('One `says: full`', 'Two `says: disk`') })
  await p.import({ 'A.json': transcript(round(ANSWER, [['df', {}, 'error', 'HTTP 503']])) })
  await p.vitest(['-t', 'One'])
  expect([p.has('cases/A/postmortem.md'), p.has('issues')]).toEqual([false, false])
  await p.vitest()
  expect(p.read('issues/issues.yaml')).toMatch(/ISS-0001[\s\S]*df/)
  p.write({ 'cases/A/postmortem.md': `${p.read('cases/A/postmortem.md')}\nAsk about the quota.\n` })
  const before = p.tree()
  expect((await p.vitest()).code).toBe(0)
  expect(p.tree()).toEqual(before)
})

test('watch mode reruns a case when its rubric, recording or skill changes, and writes nothing', async () => {
  const p = project({ 'cases/A/expected.md': rubric('`says: full`'), 'skills/disk/SKILL.md': skill('disk', 'Run df.') })
  await p.import({ 'A.txt': ANSWER })
  const run = p.start('vitest', ['--watch'])
  const after = async (edit, summary) => {
    const from = run.output.length
    await edit()
    await vi.waitFor(() => expect(run.output.slice(from)).toMatch(summary), { timeout: 40_000 })
    await vi.waitFor(() => expect(run.output.slice(from)).toMatch(/Waiting for|Watching for/), { timeout: 40_000 })
  }
  await after(() => {}, /1 case: 1 pass\n/)
  await after(() => p.write({ 'cases/A/expected.md': rubric('`says: full`', '`says: quota`') }), /1 pass, 1 fail/)
  await after(() => p.import({ 'A.txt': `${ANSWER} It hit its quota.` }), /2 pass/)
  await after(() => p.write({ 'skills/disk/SKILL.md': skill('disk', 'Guess.') }), /2 stale/)
  await after(() => p.remove('fixtures/A/trial-1.json'), /2 error/)
  expect(p.has('cases/A/postmortem.md')).toBe(false)
})
