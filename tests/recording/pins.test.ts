import fs from 'node:fs'
import { expect, test } from 'vitest'
import { caseOf } from '../../src/config/cases.ts'
import { Checkout } from '../../src/recording/checkout.ts'
import { isSameRun } from '../../src/recording/same-run.ts'
import { findTargetFiles } from '../../src/recording/target-files.ts'
import { openProject } from '../../src/run/open-project.ts'
import { readStored, staleness } from '../../src/run/replay.ts'
import { project, round, rubric, skill, transcript } from '../support/project.ts'
import { pathOf } from '../transcript/captures.ts'

const LINE = 'Find the holder of the oldest lock first.'
const FILES = {
  'skills/disk/SKILL.md': skill('disk', 'Run df.'),
  'skills/locks/SKILL.md': skill('locks', LINE),
  'cases/A/expected.md': rubric('`says: full`'),
}
const EDIT = { 'skills/locks/SKILL.md': skill('locks', `${LINE} Then guess.`) }
const LOAD = ['Skill', { skill: 'disk' }]
const TRIAL = 'fixtures/A/trial-1.json'
const live = (command) => ({ 'agent.sh': 'echo full', 'replayer.yaml': { target: { type: 'command', command } } })
const run = (calls, message = 'Why?') => transcript(round('It is full.', [LOAD, ...calls], message))
const rewrite = (p, change, file = TRIAL) => p.write({ [file]: change(JSON.parse(p.read(file))) })
const asRelease = ({ seal, source: { readBy, ...source }, pins: { unloaded, ignored, ...pins }, ...rest }) => ({
  ...rest,
  source,
  pins,
})

function whyStale(p, id = 'A') {
  const testCase = caseOf(openProject(p.root), id)
  return staleness(new Checkout(p.root), testCase, readStored(testCase).trials)
    .map(({ message }) => message)
    .join('\n')
}

test.for([
  ['$name', run([], 'Use $locks.'), true],
  ['/plugin:name in Chinese', run([], '请用/ops:locks排查'), true],
  ['an injection', { ...run([]), skillsInjected: ['locks'] }, true],
  ['a Windows path', run([['Grep', {}, 'ok', 'C:\\agent\\locks\\SKILL.md:6']]), true],
  ['its text in JSON', run([['search', {}, 'ok', JSON.stringify({ hit: `Top:\n${LINE}` })]]), true],
  ['a search that hides its file', run([['Bash', { command: 'grep -rho "the .*" skills' }, 'ok', 'the holder']]), true],
  ['a wildcard', run([['Bash', { command: 'cat skills/disk/SKILL.md skills/l*/*' }, 'ok', 'Some words']]), true],
  ['a search for one word', run([['Bash', { command: 'grep -rho hold.. skills' }, 'ok', 'holder']]), true],
  ['an unseen subagent', run([['Task', { prompt: 'Look.' }]]), true],
  ['a listing', run([['Bash', { command: 'ls skills' }, 'ok', 'disk\nlocks']]), false],
  ['a path or a longer name', run([], 'See /var/locks and /locks-v2.'), false],
])('whether a skill counts after %s', async ([, said, counts]) => {
  const p = project(FILES)
  await p.import({ 'A.json': said })
  expect(whyStale(p)).toBe('')
  p.write(EDIT)
  expect(whyStale(p).includes('skills/locks')).toBe(counts)
})

test('an older trial is stale only if it loaded a skill that it never hashed', async () => {
  const p = project(FILES)
  await p.import({ 'A.json': run([]) })
  rewrite(p, asRelease)
  expect(whyStale(p)).toBe('')
  rewrite(p, (old) => ({ ...old, transcript: run([], '/locks A') }))
  expect(whyStale(p)).toMatch(/skills\/locks\/ counts, because a message names it/)
})

test.for([
  [
    ['node', 'a.mjs', '--config=c.json', '--env-file=.env'],
    ['a.mjs', 'c.json', 'lib/b.ts'],
  ],
  [
    ['sh', '-c', 'cd . && node "a.mjs" <c.json'],
    ['a.mjs', 'c.json', 'lib/b.ts'],
  ],
  [
    ['python', '-m', 'bot'],
    ['bot/', 'bot/__main__.py', 'bot/tools.py'],
  ],
  [
    ['npm', 'run', 'agent'],
    ['a.mjs', 'lib/b.ts', 'package.json#scripts'],
  ],
  [['CLAUDE.md'], ['CLAUDE.md', 'c.json', 'docs/rules.md']],
  [['go', 'run', '.', '--prompts', 'lib', 'cases'], ['lib/']],
])('%j names %j', ([command, names]) => {
  const p = project({
    ...FILES,
    'a.mjs': "import './lib/b.js'",
    'lib/b.ts': '',
    'CLAUDE.md': 'Follow @docs/rules.md, and ask @oncall.',
    'docs/rules.md': '@../c.json',
    'c.json': '{}',
    '.env': '',
    'bot/__main__.py': 'import os\nfrom . import tools',
    'bot/tools.py': '',
    'package.json': { scripts: { agent: 'node a.mjs' } },
  })
  expect(findTargetFiles(p.root, command).names).toEqual(names)
})

test("the target's script is pinned, and the log that it writes is not", async () => {
  const p = project({ ...FILES, ...live(['sh', 'agent.sh', 'run.log']), 'agent.sh': 'echo x >> $1; echo full' })
  await p.cli(['record'])
  p.write({ 'run.log': 'more' })
  expect(whyStale(p)).toBe('')
  p.write({ 'agent.sh': 'echo empty' })
  expect(whyStale(p)).toBe("the target's agent.sh changed after this recording")
})

test('an ignored input counts where it is present, and an ignored file of a linked skill never', async () => {
  const p = project({ ...FILES, '.gitignore': '*.log', 'cases/A/inputs/a.log': '1', 'b/SKILL.md': 'B', 'b/x.log': '' })
  p.git('init')
  fs.symlinkSync('../b', p.at('skills/b'))
  await p.import({ 'A.txt': 'full' })
  p.write({ 'cases/A/inputs/a.log': '2', 'b/x.log': '2' })
  expect(whyStale(p)).toBe('cases/A/inputs/a.log changed after this recording')
  p.remove('cases/A/inputs')
  expect(whyStale(p)).toBe('')
})

const SECOND = 'fixtures/A/trial-2.json'
test.for([
  ['CRLF and tabs', (p) => rewrite(p, (old) => JSON.stringify(old, null, '\t').replaceAll('\n', '\r\n')), /^$/],
  ['an edited answer', (p) => p.write({ [TRIAL]: p.read(TRIAL).replace('empty', 'full') }), /edited by hand/],
  ['an edited source', (p) => p.write({ [TRIAL]: p.read(TRIAL).replace('"import"', '"live"') }), /edited by hand/],
  ['a duplicate', (p) => p.write({ [TRIAL]: p.read(SECOND) }), /not one recording/],
  ['a dropped trial', (p) => [p.remove(SECOND), rewrite(p, (old) => ({ ...old, of: 1 }))], /not one recording/],
])('a seal after %s, and after redact', async ([, change, said]) => {
  const p = project(FILES)
  await p.import({ '1.txt': 'empty cust-1', '2.txt': 'full cust-2' }, '--case', 'A')
  change(p)
  expect(whyStale(p)).toMatch(said)
  p.write({ 'replayer.yaml': { redact: ['cust-\\d'] } })
  expect((await p.cli(['redact'])).code).toBe(0)
  expect([p.read(TRIAL).includes('cust-'), whyStale(p)]).toEqual([false, expect.stringMatching(said)])
})

test('a renamed case keeps its recording once cases.yaml says so', async () => {
  const p = project(FILES)
  await p.import({ 'A.txt': 'full' })
  for (const folder of ['cases', 'fixtures']) fs.renameSync(p.at(`${folder}/A`), p.at(`${folder}/B`))
  p.write({ 'cases/cases.yaml': /- \{.*\}/.exec(whyStale(p, 'B'))?.[0] })
  expect(whyStale(p, 'B')).toBe('')
  p.write(FILES)
  expect(whyStale(p, 'B')).toContain('another case, A')
})

test('a trial whose seal was removed blocks the gate, even after --more, and an untracked AGENTS.md is named', async () => {
  const p = project({ ...FILES, ...live(['sh', 'agent.sh']), 'AGENTS.md': 'Be brief.' })
  await p.cli(['record'])
  for (const line of ['init -qb main', 'add .', 'commit -qm Base']) p.git(...line.split(' '))
  rewrite(p, ({ seal, ...old }) => JSON.stringify(old).replace('full', 'full, surely'))
  await p.cli(['record', '--more', '1'])
  const { code, stdout } = await p.cli(['gate', '--base', 'main'])
  expect([code, stdout]).toEqual([1, expect.stringMatching(/has no seal[\s\S]*AGENTS.md is not tracked/)])
})

test('the same run keeps its pins under another prompt and other redaction', async () => {
  const p = project({ ...FILES, 'replayer.yaml': { redact: ['node-\\d'] } })
  await p.import({ 'A.txt': 'node-1 is full for cust-7.' })
  p.write({ 'cases/A/prompt.md': 'Why?', 'replayer.yaml': { redact: ['cust-\\d'] } })
  expect((await p.import({ 'A.txt': 'node-1 is full for cust-7.' })).stderr).toContain('prompt.md was added')
  await p.import({ 'A.txt': 'The disk is full.' })
  expect(whyStale(p)).toBe('')
})

test.for([
  [transcript(round('It is full.', [LOAD, ['df']])), true],
  [transcript(round('Hm.', [LOAD]), round('It is full.')), true],
  [transcript(round('It is full.', [['Skill', { skill: 'locks' }]])), false],
  [transcript(round('It is full. Truly.', [LOAD])), false],
])('another reader may have seen more of the same run (%#)', ([now, isSame]) => {
  expect([true, false].map((other) => isSameRun(run([]), now, (text) => text, other))).toEqual([isSame, false])
})

test('redact keeps the outcomes, verdicts and overrides of a stored project', async () => {
  const p = project()
  fs.cpSync(new URL('../samples/stored/v1/project', import.meta.url), p.root, { recursive: true })
  p.write({ 'replayer.yaml': `${p.read('replayer.yaml')}redact: ['of tikv-\\d']\n` })
  const { code, stdout, stderr } = await p.cli(['redact'])
  expect([code, stdout]).toEqual([0, expect.stringContaining('IMPORTED/verdicts.json')])
  expect(stderr).not.toContain('to undecided')
  expect(stderr).not.toContain('to stale')
  expect(p.read('fixtures/IMPORTED/verdicts.json')).toContain('"Old snapshots filled the disk [REDACTED]"')
  expect(JSON.stringify(p.tree('fixtures'))).not.toContain('of tikv-1')
  expect((await p.cli(['redact'])).stdout).toContain('Nothing stored')
})

test('redact leaves an older trial good for the gate, and its secret in no write-up', async () => {
  const p = project({ ...FILES, 'cases/A/expected.md': rubric('`says: quota`') })
  const said = transcript(
    round('It is cust-4711.', [['sql', { id: 'cust-4711' }, 'error', 'Unknown column cust-4711']]),
  )
  await p.cli(['postmortem', p.outside('A.json', said)])
  rewrite(p, asRelease, 'fixtures/A/incident.json')
  for (const line of ['init -qb main', 'add .', 'commit -qm Base']) p.git(...line.split(' '))
  const holders = () => Object.entries(p.tree()).flatMap(([name, text]) => (text.includes('cust-4711') ? name : []))
  expect(holders()).toEqual(expect.arrayContaining(['cases/A/postmortem.md', 'issues/issues.yaml']))
  p.write({ 'replayer.yaml': { redact: ['cust-\\d+'] } })
  expect((await p.cli(['redact'])).code).toBe(0)
  expect(holders()).toEqual([])
  expect(p.read('fixtures/A/incident.json')).not.toContain('"seal"')
  expect((await p.cli(['gate', '--base', 'main'])).code).toBe(0)
})

test('init tracks the files that clients read, and doctor names one that came later', async () => {
  const p = project({ ...FILES, 'CLAUDE.md': 'Be brief.', '.mcp.json': {} })
  await p.cli(['init'])
  expect(p.read('replayer.yaml')).toContain('skills: [skills, CLAUDE.md, .mcp.json]')
  p.write({ 'GEMINI.md': 'Be brief.' })
  expect((await p.cli(['doctor'])).stdout.match(/\S+ is not tracked/g)).toEqual(['GEMINI.md is not tracked'])
})

test('import says what it did not understand', async () => {
  const { stderr } = await project(FILES).import({ 'A.json': { ...run([]), unread: ['a line of type "beam"'] } })
  expect(stderr).toMatch(/warning: .*a line of type "beam"/)
})

const PLANS = { ...FILES, 'skills/plans/SKILL.md': skill('plans', 'Compare the plans.') }

test.for(['claude-code', 'codex'])('every skill counts for an imported stream of %s', async (client) => {
  const p = project(PLANS)
  await p.cli(['import', pathOf(`${client}/skill/stream.jsonl`), '--case', 'A'])
  expect(whyStale(p)).toBe('')
  p.write(EDIT)
  expect(whyStale(p)).toContain('skills/locks')
})

test.for([
  ['the prompt', { 'cases/A/prompt.md': '/locks Why?' }, true],
  ["the target's script", { 'agent.sh': 'prompt="/locks $(cat)"; cat "$1"' }, true],
  ['nothing', {}, false],
])('whether a skill counts for a live stream, where %s names it', async ([, files, counts]) => {
  for (const client of ['claude-code', 'codex']) {
    const command = ['sh', 'agent.sh', pathOf(`${client}/skill/stream.jsonl`)]
    const p = project({ ...PLANS, ...live(command), 'agent.sh': 'cat "$1"', ...files })
    await p.cli(['record', 'A'])
    p.write(EDIT)
    expect(whyStale(p).includes('skills/locks')).toBe(counts)
  }
})

test("a subagent's rollout in a folder is read with its parent, and is no trial", async () => {
  const p = project(FILES)
  const folder = p.at('rollouts')
  fs.cpSync(pathOf('codex/subagent'), folder, { recursive: true, filter: (file) => !file.endsWith('stream.jsonl') })
  expect((await p.cli(['import', folder, '--case', 'A'])).output).toContain('no trial of its own')
  expect(Object.keys(p.tree('fixtures'))).toEqual([TRIAL])
  expect(p.read(TRIAL)).toContain('"subagent"')
})

test('the gate tells a case in a subfolder to move, and not to record', async () => {
  const p = project(FILES)
  await p.import({ 'A.json': run([]) })
  p.git('init', '-b', 'main')
  p.git('add', '.')
  p.git('commit', '-m', 'Base')
  p.write({ 'cases/db/B/expected.md': rubric('`says: full`') })
  const { code, output } = await p.cli(['gate', '--base', 'main'])
  expect([code, output.includes('Move it to cases/B'), output.includes('--case db/B')]).toEqual([1, true, false])
})

test.for(['claude-code', 'codex'])('the stream and the session of one run of %s are one trial', async (client) => {
  const p = project(FILES)
  await p.cli(['import', pathOf(`${client}/skill`), pathOf(`${client}/resume/stream.jsonl`), '--case', 'A'])
  const formats = Object.values(p.tree('fixtures')).map((text) => JSON.parse(text).source.format)
  expect(formats).toEqual([expect.stringMatching(/session|rollout/), expect.stringMatching(/json$/)])
})

test('import warns of a copied file, and of a trial whose pins it cannot read', async () => {
  const p = project(FILES)
  expect((await p.import({ 'a.json': run([]), 'b.json': run([]) }, '--case', 'A')).output).toContain('is the same as')
  expect((await p.import({ 'A.json': run([]) })).output).not.toContain('warning')
  p.write({ [TRIAL]: `<<<<<<< HEAD\n${p.read(TRIAL)}` })
  expect((await p.import({ 'A.json': run([]) })).output).toContain('trial-1.json in fixtures/A/ could not be read')
})
