import fs from 'node:fs'
import { expect, test } from 'vitest'
import { loadImporter } from '../../src/transcript/import.ts'
import { describeUsage, sumUsage } from '../../src/transcript/usage.ts'
import { capture, copyOfScene, linesOf, pathOf } from './captures.ts'

const importTranscript = await loadImporter()
const usageOf = (value) => importTranscript(JSON.stringify(value), { name: 'run.json' }).transcript.usage
const sample = (name) => JSON.parse(fs.readFileSync(pathOf(name), 'utf8'))
const seconds = expect.any(Number)

// The scripted model counts 100 tokens in and 10 out for each request. Claude Code made five, and Codex three.
test.for([
  ['claude-code/usage/stream', { inputTokens: 500, outputTokens: 50, cost: 0.003, seconds }],
  ['claude-code/usage/session', { inputTokens: 500, outputTokens: 50, cost: 0.003, seconds }],
  ['codex/usage/stream', { inputTokens: 300, outputTokens: 30 }],
  ['codex/usage/session', { inputTokens: 300, outputTokens: 30, seconds }],
])('%s counts each request once, over a resume', ([name, usage]) => {
  expect(capture(name).usage).toEqual(usage)
})

test('a session with no totals counts each reply once, and only with its subagents at hand', () => {
  const lines = linesOf('claude-code/usage/session').filter(({ type }) => type !== 'cost-state')
  const file = `${copyOfScene('claude-code/usage')}/session`
  fs.writeFileSync(`${file}.jsonl`, lines.map((line) => JSON.stringify(line)).join('\n'))
  expect(capture(file).usage).toEqual({ inputTokens: 500, outputTokens: 50, seconds })
  expect(capture(lines).usage).toEqual({ seconds })
})

test.for(['claude-code', 'codex'])('a stream of %s that was cut has no total', (client) => {
  expect(capture(linesOf(`${client}/usage/stream`).slice(0, -1)).usage).toBeUndefined()
})

test('the wait for the next message is not the agent’s time', () => {
  const lines = linesOf('codex/usage/session')
  const resumed = lines.findLastIndex(({ payload }) => payload?.type === 'task_started')
  const delayed = lines.map((line, at) =>
    at < resumed ? line : { ...line, timestamp: new Date(Date.parse(line.timestamp) + 3_600_000).toISOString() },
  )
  expect(capture(delayed).usage).toEqual(capture(lines).usage)
})

test('pydantic-ai sums its responses, and its trace agrees with its own aggregate', () => {
  expect(usageOf(sample('pydantic-ai.json'))).toEqual({ inputTokens: 182, outputTokens: 49 })
  const trace = sample('otel-genai.pydantic-ai.json')
  const aggregate = (name) => Number(JSON.stringify(trace).match(`aggregated_usage.${name}_tokens\\D+(\\d+)`)[1])
  expect(usageOf(trace)).toEqual({ inputTokens: aggregate('input'), outputTokens: aggregate('output'), seconds })
})

test('ATIF gives its final figures, or else the sum of every step', () => {
  const metrics = { prompt_tokens: 100, completion_tokens: 5, cached_tokens: 40, cost_usd: 0.1 }
  const run = (each, more) => {
    const steps = each.map((one, at) => ({ step_id: at + 1, source: 'agent', message: 'A lock.', metrics: one }))
    return { schema_version: 'ATIF-v1.6', agent: {}, steps, ...more }
  }
  expect(usageOf(run([metrics, metrics]))).toEqual({ inputTokens: 200, cachedTokens: 80, outputTokens: 10, cost: 0.2 })
  expect(usageOf(run([metrics, undefined]))).toBeUndefined()
  expect(usageOf(run([undefined], { final_metrics: { total_cost_usd: 2 } }))).toEqual({ cost: 2 })
  expect(usageOf(run([metrics], { subagent_trajectories: [run([metrics])] })).inputTokens).toBe(200)
})

test('a chat has figures only where every reply has them', () => {
  const [asked, said] = ['user', 'assistant'].map((role) => ({ role, content: 'A lock.' }))
  const response = { choices: [{ message: said }], usage: { prompt_tokens: 9, completion_tokens: 2 } }
  const cached = { ...said, usage: { input_tokens: 3, cache_read_input_tokens: 50, output_tokens: 4 } }
  expect(usageOf({ request: { messages: [asked] }, response })).toEqual({ inputTokens: 9, outputTokens: 2 })
  expect(usageOf({ request: { messages: [asked, said, asked] }, response })).toBeUndefined()
  expect(usageOf([asked, cached])).toEqual({ inputTokens: 53, cachedTokens: 50, outputTokens: 4 })
  expect(usageOf({ ...response, usage: { prompt_tokens: 0, completion_tokens: 'many' } })).toBeUndefined()
})

test('a sum leaves out what a part lacks', () => {
  const total = sumUsage([
    { inputTokens: 12_000, cachedTokens: 9000, outputTokens: 300, cost: 0.1, seconds: 4 },
    { inputTokens: 400, outputTokens: 10, cost: 0.2 },
  ])
  expect(total.cost).toBe(0.3)
  expect(describeUsage(total)).toBe('12,400 tokens in (9,000 cached), 310 out, $0.30')
})
