import fs from 'node:fs'
import { expect, test } from 'vitest'
import { scriptedModel, toolCalls } from '../support/model.ts'
import { project, REPO, rubric, skill } from '../support/project.ts'
import { gemini } from '../support/providers.ts'

const CASE = 'autopilot-missing-permission'
const GUIDE = 'skills/debug-workflow/SKILL.md'
const run_id = Number(
  /failed_run_id\D+(\d+)/.exec(fs.readFileSync(`${REPO}/cases/${CASE}/inputs/incident.json`, 'utf8'))[1],
)

/** An agent that does as its skill says: it names the cause that the logs show, or else gives up. */
function obedient({ messages }) {
  const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content)
  if (!results.length) return toolCalls(['load_skill', { name: 'debug-workflow' }])
  const report = {
    summary: 'The run failed.',
    root_cause: 'Unclear.',
    next_steps: ['Rerun it.'],
    category: 'unknown',
    evidence: [],
  }
  if (results.length === 1) return toolCalls(['get_workflow_run_logs', { run_id }])
  if (!results[0].includes('Read the logs')) return toolCalls(['final_result', report])
  const quote = /^\d+: (.*(?:denied|403).*)$/im.exec(results[1])[1]
  return toolCalls([
    'final_result',
    { ...report, category: 'config-error', root_cause: 'A permission is missing.', evidence: [{ quote }] },
  ])
}

test('a skill is edited, its case goes stale, the live gate finds the regression, and the postmortem names the skill', async () => {
  const model = await scriptedModel(obedient)
  const p = project({
    'replayer.yaml': { agent: model.settings, target: { type: 'autopilot' }, followUps: 0 },
    [GUIDE]: skill('debug-workflow', 'Read the logs.'),
    'cases/A/expected.md': rubric('Blames the configuration `field: /category = config-error`'),
  })
  fs.cpSync(`${REPO}/cases/${CASE}/inputs`, p.at('cases/A/inputs'), { recursive: true })
  expect(await p.cli(['record'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/^A: 1 pass\n/) })
  for (const line of ['init -qb main', 'add .', 'commit -qm Base']) p.git(...line.split(' '))

  p.write({ [GUIDE]: skill('debug-workflow', 'Be quick.') })
  expect((await p.replay()).outcomes('A')).toEqual(['stale'])

  const gate = await p.start('replayer', ['gate', '--base', 'main', '--live']).done
  expect(gate.code).toBe(1)
  expect(gate.stdout).toMatch(/Blames the configuration \| \*\*regression\*\*/)

  expect((await p.vitest()).outcomes('A')).toEqual(['fail'])
  expect(p.read('cases/A/postmortem.md')).toMatch(/\| ISS-\d+ \| A misses: Blames the configuration .*`debug-workflow`/)
  expect(p.read('issues/issues.yaml')).toContain(`file: ${GUIDE}`)
})

test('a follow-up gets the thought signatures back, and a new reasoning effort makes the recording stale', async () => {
  const result = {
    category: 'unknown',
    summary: 'Unclear.',
    root_cause: 'Unclear.',
    evidence: [],
    next_steps: ['Look.'],
  }
  const model = await gemini([
    { calls: [['get_workflow_run_logs', { run_id }]] },
    { calls: [['final_result', result]] },
  ])
  const settings = { agent: model.settings, target: { type: 'autopilot' }, followUps: 1 }
  const p = project({ 'replayer.yaml': settings, 'cases/A/expected.md': rubric('Blames the disk `says: disk`') })
  fs.cpSync(`${REPO}/cases/${CASE}/inputs`, p.at('cases/A/inputs'), { recursive: true })
  await p.cli(['record'])
  expect((await p.replay()).outcomes('A')).toEqual(['fail'])
  expect(model.seen.at(-1).body.messages.filter(({ role }) => role === 'user')).toHaveLength(2)

  p.write({ 'replayer.yaml': { ...settings, agent: { ...model.settings, reasoningEffort: 'low' } } })
  expect((await p.replay()).outcomes('A')).toEqual(['stale'])
})
