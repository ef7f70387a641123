import { expect, test } from 'vitest'
import { caseOf } from '../../src/config/cases.ts'
import { openProject } from '../../src/run/open-project.ts'
import { put, temporaryFolder } from '../support/project.ts'

function open(files) {
  const root = temporaryFolder()
  put(root, files)
  return openProject(root, {})
}

test.for([
  ['trials: 2\nminPassRat: 1', /replayer\.yaml:2: unknown key "minPassRat"\. Did you mean "minPassRate"\?/],
  ['target:\n  type: command\n  comand: [a]', /:3: target: unknown key "comand"\. Did you mean "command"\?/],
  ['target: { type: command, command: node a.mjs }', /list of arguments/],
  ['minPassRate: 0', /:1: minPassRate/],
  ['trials: 1\n\tfollowUps: 2', /:\d: this is not valid YAML/],
  ["redact: ['(']", /expected a JavaScript pattern/],
  ['agent: { model: m, apiKeyEnv: sk-123 }', /name of an environment variable/],
])('the settings %j are refused with their line', ([text, message]) => {
  expect(() => open({ 'replayer.yaml': text })).toThrow(message)
})

test('settings and .env are read however they were saved, and an empty key is absent', () => {
  const saved = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')
  const { settings, env } = open({ 'replayer.yaml': saved('trials: 3\r\nskills:\r\n'), '.env': saved('A=b\r\n') })
  expect([settings.trials, settings.skills, settings.followUps, env.A]).toEqual([3, undefined, 3, 'b'])
})

test('cases.yaml overrides settings for one case, and keeps a numeric ID as typed', () => {
  const project = open({
    'replayer.yaml': 'trials: 2',
    'cases/cases.yaml': 'cases:\n- { id: 007, trials: 5, owner: sre }',
  })
  expect([caseOf(project, '007').settings.trials, caseOf(project, '7').settings.trials]).toEqual([5, 2])
})

test('a case listed twice is refused', () => {
  expect(() => open({ 'cases/cases.yaml': '- id: A\n- id: A' })).toThrow(/cases\.yaml:2: .*listed twice/)
})
