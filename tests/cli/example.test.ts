import { expect, test } from 'vitest'
import { project, round, rubric, skill, transcript } from '../support/project.ts'

const SETTINGS = 'target: { type: command, command: [node, agent.mjs] }\ntools: { commands: [df] }'
const MINE = { 'cases/A/expected.md': rubric('`says: disk`') }
const REMOVED = /^Removed the example/gm

async function initialised(files = {}) {
  const p = project({
    'replayer.yaml': SETTINGS,
    'agent.mjs': "console.log('The disk is full.')",
    'skills/disk/SKILL.md': skill('disk', 'Run df.'),
    'A.txt': 'The disk is full.',
    ...files,
  })
  await p.cli(['init'])
  return p
}

test.for([
  [['import', 'A.txt'], {}],
  [['postmortem', 'A.txt'], {}],
  [['record'], MINE],
  [
    ['freeze', 'A', '--from', 'run.json'],
    { 'run.json': transcript(round('Full.', [['Bash', { command: 'df -h' }, 'ok', '/ 100%']])) },
  ],
  [
    ['import', '--cases', 'evals/evals.json'],
    {
      'evals/evals.json': { skill_name: 'disk', evals: [{ id: 1, prompt: 'Why?', expectations: ['Names the disk'] }] },
    },
  ],
])('%j removes the untouched example, and says so', async ([args, files]) => {
  const p = await initialised()
  p.write(files)
  const { code, output } = await p.cli(args)
  expect([code, output.match(REMOVED)?.length], output).toEqual([0, 1])
  await p.cli(['init'])
  expect([p.has('cases/example'), p.has('fixtures/example')]).toEqual([false, false])
})

test('running the example does not make it the user’s, and a refused import leaves it', async () => {
  const p = await initialised()
  expect((await p.vitest()).outcomes('example')).toHaveLength(4)
  expect((await p.cli(['import', 'missing.txt'])).code).toBe(2)
  expect(p.has('cases/example')).toBe(true)
  p.write(MINE)
  expect((await p.vitest()).tests.map((one) => one.case)).toEqual(['A'])
  expect((await p.cli(['doctor'])).output).not.toContain('example')
})

test.for(['cases/example/expected.md', 'fixtures/example/trial-1.json', 'cases/example/notes/mine.md'])(
  'one more byte in %s makes the example the user’s',
  async (file) => {
    const p = await initialised()
    p.write({ [file]: `${p.has(file) ? p.read(file) : ''}\n` })
    const before = p.tree()
    expect((await p.cli(['import', 'A.txt'])).output).not.toMatch(REMOVED)
    expect(p.tree()).toMatchObject(before)
    expect((await p.replay()).outcomes('example')).toHaveLength(4)
  },
)

test('a stale example is not told to be recorded', async () => {
  const p = await initialised()
  p.write({ 'skills/new/SKILL.md': 'New.' })
  const { code, stderr } = await p.vitest()
  expect([code, stderr]).toEqual([1, expect.stringContaining('Add a case of your own')])
  expect(stderr).not.toContain('replayer record')
})

test('init does not claim a file that lay where the example goes', async () => {
  const p = await initialised({ 'fixtures/example/mine.json': '{}' })
  await p.cli(['import', 'A.txt'])
  expect(p.tree('fixtures/example')).toEqual({ 'fixtures/example/mine.json': '{}' })
})

test('the example is never run live, no gate rests on it, and its removal deletes no case', async () => {
  const p = await initialised()
  expect((await p.cli(['record', 'example'])).stderr).toContain('no agent is run on it')
  expect((await p.replay({ REPLAYER_MODE: 'record' })).messages).toContain('no agent is run on it')
  p.git('init', '-b', 'main')
  p.git('add', '.')
  p.git('commit', '-m', 'Base')
  const alone = await p.cli(['gate', '--base', 'main'])
  expect([alone.code, alone.output]).toEqual([1, expect.stringContaining('there is no case')])
  p.write(MINE)
  await p.cli(['record'])
  const { code, output } = await p.cli(['gate', '--base', 'main'])
  expect([code, p.has('cases/example')], output).toEqual([0, false])
})
