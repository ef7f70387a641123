import { expect, test } from 'vitest'
import { questionOf } from '../../src/transcript/question.ts'
import { project, round, rubric, transcript } from '../support/project.ts'
import { storedRound } from '../support/workspace-backend.ts'

const run = (question, answer = 'A full disk.') => ({ messages: storedRound(answer, [['logs']], question) })
const withRuns = (files = {}, env = {}) =>
  project(
    {
      'cases/A/expected.md': rubric('`says: disk`'),
      'one.json': run('Why does it crash?'),
      'two.json': run('Why did it stop?', 'The disk.'),
      ...files,
    },
    env,
  )

test.each(['import', 'postmortem'])('%s keeps the question, redacted, and the case is fresh', async (command) => {
  const secret = 'k3Jd93hfLq0ZxP71vBn2'
  const p = withRuns({ 'one.json': run(`Why is ${secret} refused?`) }, { SHOP_API_KEY: secret })
  expect((await p.cli([command, 'one.json', '--case', 'A'])).stdout).toContain('only "[REDACTED]"')
  expect(p.read('cases/A/prompt.md')).toBe('Why is [REDACTED] refused?\n')
  expect((await p.replay()).outcomes('A')).toEqual(['pass'])
})

test.each(['import', 'postmortem'])("%s leaves the user's prompt.md", async (command) => {
  const p = withRuns({ 'cases/A/prompt.md': 'Mine' })
  expect((await p.cli([command, 'one.json', '--case', 'A'])).code).toBe(0)
  expect(p.read('cases/A/prompt.md')).toBe('Mine')
})

test.each([
  ['postmortem', 'two.json'],
  ['import', 'one.json'],
])('%s %s writes no prompt.md that would make the recording stale', async (command, file) => {
  const p = withRuns({ 'bare.json': run('Diagnose A') })
  await p.cli(['import', 'bare.json', '--case', 'A'])
  // Imported together with a run that the case has, one.json is pinned to no prompt.
  await p.cli(['import', 'bare.json', 'one.json', '--case', 'A'])
  expect((await p.cli([command, file, '--case', 'A'])).code).toBe(0)
  expect(p.has('cases/A/prompt.md')).toBe(false)
  expect((await p.replay()).outcomes('A')).toEqual(['pass'])
})

test.each([
  [['<system-reminder>\nNotes\n</system-reminder>\nWhy?'], 'Why?'],
  [['hi', 'Why?'], 'Why?'],
  [['', 'Look at the disk.'], undefined],
  [['This session is being continued from a previous conversation. It was the disk.'], undefined],
])('the question of %j is %j', (messages, question) => {
  expect(questionOf(transcript(...messages.map((message) => round('Yes.', [], message))))).toBe(question)
})

test('--complaint registers one issue, however often it is given', async () => {
  const p = withRuns()
  const args = ['postmortem', 'one.json', '--case', 'A', '--complaint', 'It blamed the disk without looking']
  await p.cli(args)
  const registry = p.read('issues/issues.yaml')
  expect(registry).toMatch(/title: It blamed the disk without looking\n +type: REASONING/)
  expect((await p.cli(args)).stdout).toMatch(/Issues: .*ISS-/)
  expect(p.read('issues/issues.yaml')).toBe(registry)
})
