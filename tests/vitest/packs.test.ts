import { expect, test } from 'vitest'
import { project, round, rubric, transcript } from '../support/project.ts'

const IDS = Array.from({ length: 54 }, (_, index) => `C${index}`)
const REPORTERS = [
  '--reporter=junit',
  '--outputFile.junit=../junit.xml',
  '--reporter=github-actions',
  '--includeTaskLocation',
]

/** Notes each module that Vite is asked for, which in a packed run is only the red cases'. */
const CONFIG = `import { replayer } from 'vitest-replayer'
const count = { onTestRunEnd(modules) {
  const { idToModuleMap } = modules[0].project.vite.environments.ssr.moduleGraph
  console.error('modules:', [...idToModuleMap.values()].filter((one) => one.id.endsWith('.md') && one.transformResult).length)
} }
export default { plugins: [replayer(), { name: 'count', configureVitest: ({ vitest }) => void vitest.config.reporters.push(count) }] }`

async function suite() {
  const p = project({
    'vitest.config.ts': CONFIG,
    ...Object.fromEntries(
      IDS.map((id) => [`cases/${id}/expected.md`, rubric('Names it `says: disk`', `Counts \`says: ${id}\``)]),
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
  await p.import(Object.fromEntries(IDS.filter((id) => id !== 'C4').map((id) => [`${id}.json`, run(id)])))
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
      annotations: local(run.stdout)
        .match(/^::error.*/gm)
        .sort(),
      files: Object.entries({ ...p.tree('cases'), ...p.tree('issues') }).filter(
        ([name]) => isOdd(name) || name.startsWith('issues'),
      ),
    }
  }
  const [packed, unpacked] = [await observe([]), await observe(odd.map((id) => `cases/${id}`))]
  expect([packed.modules, packed.ran, unpacked.modules]).toEqual([5, 109, 7])
  expect(packed.annotations).toHaveLength(7)
  expect(packed).toEqual({ ...unpacked, modules: 5, ran: 109 })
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
