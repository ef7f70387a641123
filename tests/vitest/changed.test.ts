import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { version } from 'vitest/node'
import { casesAffectedBy } from '../../src/vitest/affected.ts'
import { project, rubric, skill } from '../support/project.ts'

const DISK = 'skills/disk/SKILL.md'
const NOTES = 'skills/disk/磁盘.md'

/** Case A depends on the disk skill, and B on the net skill. */
function twoCases() {
  return project({
    [DISK]: skill('disk', 'Run df.'),
    [NOTES]: 'Mind the inodes.',
    'skills/net/SKILL.md': skill('net', 'Run ping.'),
    'cases/A/expected.md': rubric('`says: disk`'),
    'cases/B/expected.md': rubric('`says: disk`'),
    'cases/cases.yaml': [
      { id: 'A', skills: ['skills/disk'] },
      { id: 'B', skills: ['skills/net'] },
    ],
  })
}

async function commit(p, top = '.') {
  await p.import({ 'A.txt': 'The disk.', 'B.txt': 'The disk.' })
  p.git('init', '-b', 'main', top)
  p.git('add', top)
  p.git('commit', '-m', 'Base')
  return p
}

const ran = ({ tests }) => tests.map((one) => `${one.case} ${one.outcome}`)

test.each([
  ['an edited skill', (p) => p.write({ [DISK]: skill('disk', 'Run du.') }), ['A stale']],
  ['an added skill file', (p) => p.write({ 'skills/net/more.md': 'More.' }), ['B stale']],
  ['a deleted skill file whose name is not ASCII', (p) => p.remove(NOTES), ['A stale']],
  ['a skill file that was moved away', (p) => p.git('mv', DISK, 'old.md'), ['A stale']],
  ['a deleted recording', (p) => p.remove('fixtures/B'), ['B error']],
  ['an unrelated file', (p) => p.write({ 'README.md': 'Hello.' }), []],
])('--changed selects the cases that depend on %s', async (_, change, expected) => {
  const p = await commit(twoCases())
  change(p)
  const run = await p.vitest(['--changed'])
  expect([ran(run), run.code]).toEqual([expected, expected.length ? 1 : 0])
})

test('--changed REF sees commits, from a subfolder of the repository, and a mistyped ref is not green', async () => {
  const p = await commit(twoCases(), '..')
  p.git('checkout', '-b', 'change')
  p.git('rm', NOTES)
  p.git('commit', '-m', 'Drop the notes')
  expect(ran(await p.vitest(['--changed', 'main']))).toEqual(['A stale'])
  expect((await p.vitest(['--changed', 'mian'])).code).toBe(1)
})

test('--changed always selects a case whose skills git cannot see', async () => {
  const p = twoCases()
  fs.symlinkSync(path.dirname(p.outside('shared/notes.md', 'One.')), p.at('skills/net/shared'))
  await commit(p)
  p.outside('shared/notes.md', 'Two.')
  expect(ran(await p.vitest(['--changed']))).toEqual(['B stale'])
})

test('vitest related selects the cases of a skill', async () => {
  const p = await commit(twoCases())
  expect(ran(await p.vitest([DISK, '--run'], {}, ['related']))).toEqual(['A pass'])
})

test.skipIf(version.startsWith('4.'))('--since-last-run skips no case after a skill edit', async () => {
  const p = await commit(twoCases())
  expect((await p.vitest(['--since-last-run'])).code).toBe(0)
  p.write({ [DISK]: skill('disk', 'Run du.') })
  expect(ran(await p.vitest(['--since-last-run']))).toEqual(['A stale', 'B pass'])
})

test.each([
  ['cases/A/prompt.md', ['A']],
  ['cases/B/inputs/log.txt', ['B']],
  ['cases/A/postmortem.md', []],
  ['fixtures/B/trial-1.json', ['B']],
  ['replayer.yaml', ['A', 'B']],
  ['cases/cases.yaml', ['A', 'B']],
  ['skills', ['A', 'B']],
  ['skills/diskette/SKILL.md', []],
  ['shared/linked/guide.md', ['A']],
  ['shared/deleted/guide.md', ['B']],
  ['shared/prompt.md', ['B']],
])('a change to %s affects %j', (file, expected) => {
  const p = twoCases()
  p.write({ 'shared/linked/guide.md': 'A guide.', 'shared/prompt.md': 'Why?' })
  fs.symlinkSync('../../shared/linked', p.at('skills/disk/linked'))
  fs.symlinkSync('.', p.at('shared/linked/loop'))
  fs.symlinkSync('../../shared/deleted', p.at('skills/net/dangling'))
  fs.symlinkSync('../../shared/prompt.md', p.at('cases/B/prompt.md'))
  expect(casesAffectedBy(p.root, [p.at(file)])).toEqual(expected)
})

test('unreadable settings affect every case', () => {
  const p = twoCases()
  p.write({ 'replayer.yaml': 'trails: 2' })
  expect(casesAffectedBy(p.root, [p.at('README.md')])).toEqual(['A', 'B'])
})

test("--changed selects a case by its target's files, even one that is gone, and a live watch not by its log", async () => {
  const p = project({
    'agent.mjs': "import './words.mjs'",
    'words.mjs': "console.log('The disk.')",
    'run.log': '',
    'replayer.yaml': { target: { type: 'command', command: ['node', 'agent.mjs', '--log=run.log'] } },
    'cases/A/expected.md': rubric('`says: disk`'),
  })
  await p.cli(['record'])
  p.git('init', '-b', 'main')
  p.git('add', '.')
  p.git('commit', '-m', 'Base')
  const affected = (name, isRunning) => casesAffectedBy(p.root, [p.at(name)], isRunning)
  expect([affected('words.mjs', true), affected('run.log', true), affected('gone.md')]).toEqual([['A'], [], []])
  p.remove('words.mjs')
  const run = await p.vitest(['--changed'])
  expect([ran(run), run.code]).toEqual([['A stale'], 1])
})
