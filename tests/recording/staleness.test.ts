import { describe, expect, test } from 'vitest'
import { caseOf } from '../../src/config/cases.ts'
import { Checkout } from '../../src/recording/checkout.ts'
import { importedTrial } from '../../src/recording/imported-trial.ts'
import { openProject } from '../../src/run/open-project.ts'
import { staleness } from '../../src/run/replay.ts'
import { project, round, skill, transcript } from '../support/project.ts'

const FILES = {
  'skills/disk/SKILL.md': skill('disk', 'Run df.'),
  'skills/disk/notes.md': 'Inodes too.',
  'skills/locks/SKILL.md': skill('locks', 'Find the holder.'),
  'skills/system.md': 'Be brief.',
  'cases/A/inputs/ticket.txt': 'Slow.',
  '.gitignore': 'node_modules\n*.log\n',
}

function changesAfter(calls, edit) {
  const p = project(FILES)
  p.git('init')
  const testCase = caseOf(openProject(p.root), 'A')
  const imported = { transcript: transcript(round('Full.', calls)), format: 'replayer' }
  const trial = importedTrial(testCase, imported, new Checkout(p.root))
  if (typeof edit === 'string') p.remove(edit)
  else p.write(edit)
  return staleness(new Checkout(p.root), testCase, [trial]).map(({ message }) =>
    message.replace(' after this recording', ''),
  )
}

test.for([
  [{ 'skills/locks/SKILL.md': skill('locks', 'Guess.') }, ['skills/locks/SKILL.md changed']],
  [{ 'skills/disk/more.md': '' }, ['skills/disk/more.md was added']],
  ['skills/disk/notes.md', ['skills/disk/notes.md was removed']],
  [{ 'cases/A/inputs/ticket.txt': 'Fast.' }, ['cases/A/inputs/ticket.txt changed']],
  [{ 'skills/disk/SKILL.md': `\ufeff${FILES['skills/disk/SKILL.md'].replaceAll('\n', '\r\n')}` }, []],
  [{ 'skills/disk/run.log': 'x', 'skills/.DS_Store': 'x' }, []],
  [{ 'cases/A/inputs/run.log': 'x' }, ['cases/A/inputs/run.log was added']],
])('where no skill is seen to load, %j gives %j', ([edit, wanted]) => {
  expect(changesAfter([], edit)).toEqual(wanted)
})

describe.for([
  ['load_skill', { name: 'disk' }],
  ['Skill', { skill: 'ops:disk' }],
  ['exec_command', { cmd: 'cat /agent/skills/disk/SKILL.md' }],
])('where %s loads one skill', (call) => {
  test.for([
    [{ 'skills/locks/SKILL.md': skill('locks', 'Guess.') }, 0],
    [{ 'skills/locks/SKILL.md': skill('locks', 'Find the holder.', 'Use for everything.') }, 1],
    [{ 'skills/new/SKILL.md': skill('new', 'New.') }, 1],
    [{ 'skills/disk/notes.md': 'Edited.' }, 1],
    [{ 'skills/system.md': 'Edited.' }, 1],
  ])('%j makes %i changes', ([edit, count]) => {
    expect(changesAfter([call], edit)).toHaveLength(count)
  })
})

test.for([
  ['a loaded name fits no tracked skill', [['load_skill', { name: 'lock-waits' }]]],
  [
    'its files were read',
    [
      ['load_skill', { name: 'disk' }],
      ['grep', { path: 'skills/locks' }],
    ],
  ],
])('a skill still counts where %s', ([, calls]) => {
  expect(changesAfter(calls, { 'skills/locks/SKILL.md': skill('locks', 'Guess.') })).toHaveLength(1)
})

test('a configured skills path that matches nothing is an error', () => {
  const p = project({ 'replayer.yaml': 'skills: [skils]' })
  expect(() => new Checkout(p.root).skillsOf(openProject(p.root))).toThrow(/skils, which matches no file/)
})

test('importing the same transcript again does not make it fresh, and too few trials are stale', async () => {
  const p = project({ ...FILES, 'cases/A/expected.md': '- [ ] `says: full`' })
  await p.import({ 'A.txt': 'Full.' })
  p.write({ 'skills/system.md': 'Edited.', 'replayer.yaml': 'trials: 2' })
  await p.import({ 'A.md': 'Full.' })
  const run = await p.vitest()
  expect(run.outcomes('A')).toEqual(['stale'])
  expect(run.output).toMatch(/skills\/system\.md changed[\s\S]*has 1 trial[\s\S]*Import a new run/)
})
