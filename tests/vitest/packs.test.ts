import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { project, REPO, round, rubric, skill, transcript } from '../support/project.ts'

const idsOf = (length) => Array.from({ length }, (_, index) => `C${index}`)
const IDS = idsOf(54)
const ENOUGH_FOR_A_THREAD = idsOf(254)
const REPORTERS = [
  '--reporter=junit',
  '--outputFile.junit=../junit.xml',
  '--reporter=github-actions',
  '--includeTaskLocation',
]

/** Counts the rubrics that Vite compiled, which in a packed run is none. */
const CONFIG = `import { replayer } from 'vitest-replayer'
const count = { onTestRunEnd(modules) {
  const { idToModuleMap } = modules[0].project.vite.environments.ssr.moduleGraph
  console.error('modules:', [...idToModuleMap.values()].filter((one) => one.id.endsWith('.md') && one.transformResult?.code.trim()).length)
} }
export default { plugins: [replayer(), { name: 'count', configureVitest: ({ vitest }) => void vitest.config.reporters.push(count) }] }`

async function suite(ids = IDS) {
  const p = project({
    'vitest.config.ts': CONFIG,
    ...Object.fromEntries(
      ids.map((id) => [`cases/${id}/expected.md`, rubric('Names it `says: disk`', `Counts \`says: ${id}\``)]),
    ),
    'cases/C1/expected.md': rubric(
      'Misses `says: quota`',
      'Expected to `says: inode` `known: ISS-0099`',
      'Blames the quota',
    ),
    'cases/C2/expected.md': '## Rubric\n',
    'cases/a#b/expected.md': rubric('`says: disk`'),
  })
  const run = (id) => transcript(round(`The disk of ${id}.`, id === 'C3' ? [['df', {}, 'error', 'HTTP 503']] : []))
  await p.import(Object.fromEntries(ids.filter((id) => id !== 'C4').map((id) => [`${id}.json`, run(id)])))
  p.write({ 'cases/C5/prompt.md': 'Why?' })
  return p
}

test('packed and unpacked runs give the same results, reports and files', async () => {
  const odd = ['C0', 'C1', 'C2', 'C3', 'C4', 'C5', 'a#b']
  const isOdd = (text) => /cases\/(C[0-5]|a.b)\//.test(text)
  const observe = async (filters) => {
    const p = await suite()
    const run = await p.vitest([...filters, ...REPORTERS])
    const local = (text) => text.replaceAll(p.root, '')
    return {
      modules: Number(/modules: (\d+)/.exec(run.stderr)[1]),
      ran: run.tests.length,
      tests: run.all
        .filter(({ meta }) => odd.includes(meta.replayer.case))
        .map(({ duration, ...rest }) => local(JSON.stringify(rest)))
        .sort(),
      junit: local(p.read('../junit.xml'))
        .replace(/ time="[^"]*"/g, '')
        .match(/<testcase[\s\S]*?<\/testcase>/g)
        .filter(isOdd)
        .sort(),
      frames: local(run.stderr)
        .match(/^ FAIL [\s\S]*?\| \^$/gm)
        .sort(),
      annotations: local(run.stdout)
        .match(/^::error.*/gm)
        .sort(),
      files: Object.entries({ ...p.tree('cases'), ...p.tree('issues') }).filter(
        ([name]) => isOdd(name) || name.startsWith('issues'),
      ),
    }
  }
  const [packed, unpacked] = [await observe([]), await observe(odd.map((id) => `cases/${id}`))]
  expect([packed.modules, packed.ran, unpacked.modules]).toEqual([0, 109, 7])
  expect(packed.annotations).toHaveLength(7)
  expect(packed.frames).toContainEqual(expect.stringMatching(/C1\/expected.md:5:1[\s\S]* 5\| - \[ \] Misses/))
  expect(packed).toEqual({ ...unpacked, modules: 0, ran: 109 })
})

test('name filters, line filters, shards and --bail work in a packed run', async () => {
  const p = await suite()
  expect((await p.vitest(['-t', '^Counts$'])).tests).toHaveLength(52)
  const lines = await p.vitest(IDS.slice(10, 22).map((id) => `cases/${id}/expected.md:6`))
  expect(lines.tests.map(({ line }) => line)).toEqual(Array(12).fill(6))
  expect(p.has('cases/C10/postmortem.md')).toBe(false)
  const shards = [await p.vitest(['--shard=1/2']), await p.vitest(['--shard=2/2'])]
  expect(new Set(shards.flatMap(({ tests }) => tests.map((one) => `${one.case}:${one.line}`))).size).toBe(109)
  expect(shards[0].tests.length + shards[1].tests.length).toBe(109)
  expect((await p.vitest(['--bail=1'])).tests.filter(({ status }) => status === 'failed')).toHaveLength(1)
})

test('a large live run diagnoses each case once, and listing it diagnoses none', async () => {
  const p = await suite()
  p.write({
    'replayer.yaml': {
      target: { type: 'command', command: ['sh', '-c', 'echo $REPLAYER_CASE | tee -a ../runs; echo disk'] },
    },
  })
  const filters = IDS.slice(10, 22).map((id) => `cases/${id}`)
  await p.start('vitest', ['list', ...filters], { REPLAYER_MODE: 'live' }).done
  expect(p.has('../runs')).toBe(false)
  expect((await p.vitest(filters, { REPLAYER_MODE: 'live' })).code).toBe(0)
  expect(p.read('../runs').trim().split('\n').sort()).toEqual(IDS.slice(10, 22))
})

test("vitest's HTML report, and the code frames of a merge, work after a packed run", async () => {
  const p = await suite()
  fs.symlinkSync(path.join(REPO, 'node_modules/@vitest'), p.at('node_modules/@vitest'))
  const green = await p.vitest([...IDS.slice(10, 22).map((id) => `cases/${id}`), '--reporter=html'])
  expect([green.code, green.tests.length], green.output).toEqual([0, 24])
  expect(green.output).toContain('Report is generated')
  for (const shard of ['1/2', '2/2']) await p.vitest([`--shard=${shard}`, '--reporter=blob'])
  expect((await p.vitest(['--merge-reports'])).stderr).toMatch(/C1\/expected.md:5:1[\s\S]* 5\| - \[ \] Misses/)
})

/** Runs `code` in the grading thread, before its own. */
function inGrader(p, code) {
  const hook = `if (require('node:worker_threads').resourceLimits.stackSizeMb < 2) { ${code} }`
  return { NODE_OPTIONS: `--require ${p.outside('hook.cjs', hook)}` }
}

test('a large replay reads each recording once, on one thread or the other, and each skill once', async () => {
  const p = await suite(ENOUGH_FOR_A_THREAD)
  p.write({ 'skills/disk/SKILL.md': skill('disk', 'Run df.') })
  const hook = `const fs = require('node:fs')
const { isMainThread } = require('node:worker_threads')
const { readFileSync } = fs
fs.readFileSync = (file, ...rest) => {
  const name = /(trial-1.json|SKILL.md)$/.exec(file)?.[0]
  if (name) fs.appendFileSync(${JSON.stringify(p.at('../reads'))}, name + (isMainThread ? ' main' : ' thread') + '\\n')
  return readFileSync(file, ...rest)
}`
  const run = await p.vitest([], { NODE_OPTIONS: `--require ${p.outside('hook.cjs', hook)}` })
  expect(run.outcomes('C53')).toEqual(['stale', 'stale'])
  const [first, ...rest] = p.read('../reads').trim().split('\n')
  expect([first, rest.length]).toEqual(['SKILL.md main', 253])
  expect(new Set(rest)).toEqual(new Set(['trial-1.json main', 'trial-1.json thread']))
  // The new skill is one cause, and with the prompt of C5 another.
  expect(run.stderr.match(/^STALE: .*/gm)).toHaveLength(2)
})

test.each([
  ['cannot start', `throw new Error('no thread today')`, 'no thread today'],
  [
    'dies after its first batch',
    `const { parentPort } = require('node:worker_threads')
const post = parentPort.postMessage.bind(parentPort)
parentPort.postMessage = (batch) => { post(batch); throw new Error('out of luck') }`,
    'out of luck',
  ],
])('where the grading thread %s, the run says so and loses nothing', async (_, code, cause) => {
  const [healthy, faulty] = [await suite(ENOUGH_FOR_A_THREAD), await suite(ENOUGH_FOR_A_THREAD)]
  const [expected, run] = [await healthy.vitest(), await faulty.vitest([], inGrader(faulty, code))]
  expect(expected.stderr).not.toContain('grading thread')
  expect(run.stderr).toContain(`The grading thread failed, so the main one takes over: ${cause}`)
  expect(run.tests).toHaveLength(509)
  expect(run.tests).toEqual(expected.tests)
  expect(faulty.tree('cases')).toEqual(healthy.tree('cases'))
})

test('a program that runs one vitest twice is not given the first results again', async () => {
  const p = await suite()
  p.write({
    'twice.mjs': `import fs from 'node:fs'
import { createVitest } from 'vitest/node'
const vitest = await createVitest('test', { watch: false, reporters: [{}] })
const outcomes = async (modules) => {
  const { testModules } = await modules
  const tests = testModules.flatMap((module) => [...module.children.allTests()]).map((one) => one.meta().replayer)
  return ['C10', 'C11'].map((id) => tests.filter((one) => one.case === id).map(({ outcome }) => outcome))
}
const first = await outcomes(vitest.start())
fs.writeFileSync('cases/C10/prompt.md', 'Why?')
fs.appendFileSync('cases/C11/expected.md', '- [ ] \`says: quota\`\\n')
const second = await outcomes(vitest.runTestSpecifications(await vitest.globTestSpecifications()))
await vitest.close()
console.log(JSON.stringify([first, second]))`,
  })
  const { stdout, stderr } = spawnSync(process.execPath, ['twice.mjs'], {
    cwd: p.root,
    env: { PATH: process.env.PATH, HOME: p.home },
    encoding: 'utf8',
  })
  expect(JSON.parse(stdout || '[]'), stderr).toEqual([
    [
      ['pass', 'pass'],
      ['pass', 'pass'],
    ],
    [
      ['stale', 'stale'],
      ['pass', 'pass', 'fail'],
    ],
  ])
})
