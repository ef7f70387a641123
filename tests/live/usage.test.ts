import { expect, test } from 'vitest'
import { project, round, rubric, skill, transcript } from '../support/project.ts'
import { linesOf } from '../transcript/captures.ts'

const jsonl = (lines) => lines.map((line) => JSON.stringify(line)).join('\n')

/** Records an agent that prints these replies, one a round. */
async function record(replies, items = ['`says: statistics`']) {
  const p = project({
    ...Object.fromEntries(replies.map((reply, at) => [`round-${at}`, reply])),
    'cases/A/expected.md': rubric(...items),
    'skills/disk/SKILL.md': skill('disk', 'Run df.'),
    'replayer.yaml': { target: { type: 'command', command: ['sh', '-c', 'cat round-$REPLAYER_ROUND'] } },
  })
  const { output } = await p.cli(['record', 'A'])
  return { output, ...JSON.parse(p.read('fixtures/A/trial-1.json')).transcript }
}

test.for([
  ['claude-code', 'result', { inputTokens: 500, outputTokens: 50, cost: 0.003 }],
  ['codex', 'turn.completed', { inputTokens: 300, outputTokens: 30 }],
])('a command that resumes %s, or prints all of its session again, is counted once', async ([client, end, usage]) => {
  const lines = linesOf(`${client}/usage/stream`)
  const split = lines.findIndex(({ type }) => type === end) + 1
  for (const second of [lines.slice(split), lines]) {
    const trial = await record([jsonl(lines.slice(0, split)), jsonl(second)])
    expect(trial.usage).toEqual({ ...usage, seconds: expect.any(Number) })
    expect(trial.output).toContain(`agent: 1 trial, ${usage.inputTokens} tokens in`)
  }
})

test('rounds add up, a figure that one lacks is absent, and time is measured', async () => {
  const { usage } = await record([
    { ...transcript(round('A lock.')), usage: { inputTokens: 5, outputTokens: 1, cost: 1, seconds: 9000 } },
    { ...transcript(round('Stale statistics.')), usage: { inputTokens: 7, outputTokens: 2, seconds: 9000 } },
  ])
  expect(usage).toEqual({ inputTokens: 12, outputTokens: 3, seconds: expect.toSatisfy((time) => time < 9000) })
})

test('a limit that is exceeded prompts no follow-up', async () => {
  const { rounds, output } = await record([transcript(round('A lock.', [['a'], ['b']]))], ['`at most: 1 call`'])
  expect(rounds).toHaveLength(1)
  expect(output).toContain('the trial took 2 calls')
})
