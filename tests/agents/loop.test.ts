import { expect, test } from 'vitest'
import { z } from 'zod'
import { runAgent } from '../../src/agents/loop/run-agent.ts'
import { defineTool } from '../../src/agents/loop/tool.ts'
import { destinationOf } from '../../src/agents/loop/tracing.ts'
import { createRedactor } from '../../src/system/redact/redact.ts'
import { scriptedModel, toolCalls } from '../support/model.ts'
import { serve } from '../support/server.ts'

const echo = defineTool('echo', 'Repeats.', z.object({ text: z.string() }), ({ text }) => `${text} held-credential`)

/** Runs an agent whose model gives these replies in turn, and then the last one for ever. */
async function run(replies, { limits = {}, ...task } = {}) {
  const model = await scriptedModel(() => (replies.length > 1 ? replies.shift() : replies[0]))
  const settings = { ...model.settings, maxSteps: 5, maxTokens: 1000, timeout: 60, ...limits }
  const redact = createRedactor({ secrets: ['held-credential'] })
  const base = {
    name: 'test',
    settings,
    env: {},
    redact,
    system: 'Be brief.',
    message: 'Why?',
    tools: [echo],
    signal: new AbortController().signal,
  }
  return { ...(await runAgent({ ...base, ...task })), model }
}

test("a tool's errors go back to the model, no secret does, and the run is a round", async () => {
  const broken = { tool_calls: [{ id: 'x', type: 'function', function: { name: 'echo', arguments: '{"text":' } }] }
  const calls = { content: 'Looking.', ...toolCalls(['echo', { text: 'hi' }], ['echo', { text: 7 }], ['shell']) }
  const { round, failure, model } = await run([calls, broken, 'Because.'], {
    history: [{ message: 'Hello', steps: [], answer: { text: 'Hi.' } }],
  })
  expect(failure).toBeUndefined()
  expect(round).toMatchObject({
    steps: [
      { type: 'remark', text: 'Looking.' },
      { name: 'echo', status: 'ok', result: 'hi [REDACTED]' },
      { status: 'error', result: expect.stringContaining('Invalid arguments: text') },
      { name: 'shell', status: 'error' },
      { name: 'echo', status: 'error' },
    ],
    answer: { text: 'Because.' },
  })
  const { messages } = model.seen.at(-1).body
  expect(messages.map(({ role }) => role).join(' ')).toBe(
    'system user assistant user assistant tool tool tool assistant tool',
  )
  expect(JSON.stringify(model.seen)).not.toContain('held-credential')
})

test.for([
  ['steps', [toolCalls(['echo', { text: 'a' }])], {}, 'limit'],
  ['tokens', [toolCalls(['echo', { text: 'a' }]), 'Done.'], { maxTokens: 2 }, 'limit'],
  ['time', [new Promise(() => {})], { timeout: 0.2 }, 'timeout'],
  ['output', [{ content: 'The cause is', finish_reason: 'length' }], {}, 'model'],
  ['a valid key', [401], {}, 'model'],
])('a run that is out of %s has no answer', async ([, replies, limits, kind]) => {
  const { round, failure } = await run([...replies], { limits })
  expect([round.answer, failure.kind]).toEqual([undefined, kind])
})

test('a closing result is checked, may be tried again, and fails after three misses', async () => {
  const check = (result) => {
    if (result.line > 9) throw new Error('No such line.')
    return result
  }
  const closing = { description: 'Ends.', schema: z.object({ line: z.int() }), check }
  const mended = await run(
    ['In prose.', toolCalls(['final_result', { line: 99 }]), toolCalls(['final_result', { line: 3 }])],
    { closing },
  )
  expect([mended.result, mended.round.answer.data]).toEqual([{ line: 3 }, { line: 3 }])
  const never = await run([toolCalls(['final_result', { line: 'x' }])], { closing })
  expect([never.result, never.failure.kind, never.model.seen.length]).toEqual([undefined, 'off-schema', 3])
})

test("traces go to the OTLP endpoint, without content and without Logfire's token", async () => {
  const collector = await serve((_, response) => response.json(200, {}))
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, LOGFIRE_TOKEN: 'pylf_v1_eu_made-up' }
  await run([toolCalls(['echo', { text: 'private words' }]), 'Done.'], { env })
  const { spans } = collector.seen[0].body.resourceSpans[0].scopeSpans[0]
  expect(spans.map(({ name }) => name)).toEqual(['chat test', 'execute_tool echo', 'chat test', 'invoke_agent test'])
  expect(JSON.stringify(collector.seen)).not.toMatch(/private words|made-up/)
  expect(destinationOf({ LOGFIRE_TOKEN: env.LOGFIRE_TOKEN }).url).toContain('logfire-eu')
})

test('a request that may pass is made again three times, and a refused one is not', async () => {
  const recovered = await run([503, 429, 500, 'Because.'])
  expect(recovered.round.answer).toEqual({ text: 'Because.' })
  for (const [status, requests] of [
    [503, 4],
    [401, 1],
  ]) {
    const { failure, model } = await run([status])
    expect(failure.message).toContain(`answered HTTP ${status}`)
    expect(model.seen).toHaveLength(requests)
  }
})
