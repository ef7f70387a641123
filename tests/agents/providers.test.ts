import { LLMock } from '@copilotkit/aimock'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { z } from 'zod'
import { runAgent } from '../../src/agents/loop/run-agent.ts'
import { defineTool } from '../../src/agents/loop/tool.ts'
import { agentIdentity } from '../../src/config/settings.ts'
import { openModel } from '../../src/model/open-model.ts'
import { anthropic, gemini, openai } from '../support/providers.ts'
import { serve } from '../support/server.ts'

vi.mock('../../src/system/deadline.ts', async (original) => {
  const real = await original()
  return { ...real, retry: (work, waitAfter, stop) => real.retry(work, (...fault) => waitAfter(...fault) && 0, stop) }
})

const LOOK = { text: 'Looking.', calls: [['echo', { text: 'a' }]] }
const DONE = { text: 'The disk is full.' }
const OVERLOAD = { type: 'overloaded_error', message: 'Overloaded' }

async function run({ settings }, more = {}, task = {}) {
  const [ran, events] = [[], []]
  const echo = defineTool('echo', 'Repeats.', z.object({ text: z.string(), times: z.int().optional() }), (input) => {
    ran.push(input.text)
    return `${input.text} `.repeat(input.times ?? 1)
  })
  const outcome = await runAgent({
    name: 'test',
    settings: { ...settings, maxSteps: 9, maxTokens: 1e6, timeout: 60, ...more },
    env: {},
    redact: (text) => text,
    system: 'Be brief.',
    message: 'Why?',
    tools: [echo],
    signal: new AbortController().signal,
    onEvent: (event) => events.push(event.delta ?? event.type),
    ...task,
  })
  return { ...outcome, ran, events }
}

describe.each(Object.entries({ openai, anthropic, gemini }))('on %s', (_, provider) => {
  test.each([
    ['an overload', { error: OVERLOAD }],
    ['an early end', { ends: true }],
    ['a lost connection', { drops: true }],
  ])('%s inside a stream is retried, with no text or call twice', async (_, fault) => {
    const { round, ran, events } = await run(
      await provider([{ ...LOOK, ...fault }, LOOK, { text: 'The disk', ...fault }, DONE]),
    )
    expect([round.answer, ran]).toEqual([DONE, ['a']])
    expect(events).toEqual(['Looking.', 'call', 'result', 'The disk', ' is full.'])
  })

  test.each([DONE, { text: 'It is' }])('text that the next try does not repeat is retracted: %j', async (reply) => {
    const { events } = await run(await provider([{ text: 'It is memory', error: OVERLOAD }, reply]))
    expect(events).toEqual(['It is memory', 'retract', reply.text])
  })

  test.each([
    [OVERLOAD, 4, 'failed during its reply: Overloaded. The server is failing'],
    [{ type: 'invalid_request_error', message: 'The prompt is too long' }, 1, 'too long. The prompt does not fit'],
  ])('a lasting %j is tried %i times, and worded', async (error, tries, words) => {
    const model = await provider([{ text: 'The', error }])
    const { failure, round } = await run(model)
    expect([failure.message, round.answer]).toEqual([expect.stringContaining(words), undefined])
    expect(model.seen.filter(({ path }) => path === model.seen.at(-1).path)).toHaveLength(tries)
  })

  test.each([LOOK, DONE])('a reply that the output limit cut is neither run nor an answer: %j', async (reply) => {
    const { failure, round, ran } = await run(await provider([{ ...reply, cut: true }]), { maxOutputTokens: 50 })
    expect([round.answer, ran]).toEqual([undefined, []])
    expect(failure.message).toContain('Raise agent.maxOutputTokens from 50')
  })

  test('a later round is taken, with the signatures of parallel calls and later ones', async () => {
    const parallel = { ...LOOK, calls: [...LOOK.calls, ['echo', { text: 'b' }]] }
    const model = await provider([parallel, { calls: [['echo', { text: 'c' }]] }, DONE, LOOK, DONE])
    const { round, signatures } = await run(model)
    const next = await run(model, {}, { history: [{ ...round, signatures }] })
    expect([next.failure, next.ran, next.round.answer]).toEqual([undefined, ['a'], DONE])
    expect(JSON.stringify(round)).not.toContain('signed')
  })
})

test.each([
  [openai, { max_output_tokens: 900, reasoning: { effort: 'low' } }],
  [anthropic, { max_tokens: 900, output_config: { effort: 'low' } }],
  [gemini, { max_tokens: 900, reasoning_effort: 'low' }],
])('the output limit and effort are sent only when set, in each API’s words (%#)', async (provider, sent) => {
  const model = await provider([DONE])
  await run(model)
  expect(JSON.stringify(model.seen.at(-1).body)).not.toContain('effort')
  await run(model, { maxOutputTokens: 900, reasoningEffort: 'low' })
  expect(model.seen.at(-1).body).toMatchObject(sent)
})

test('a reply that used the whole limit is cut, whatever end the server reports', async () => {
  const model = await gemini([{ ...LOOK, usage: { prompt_tokens: 1, completion_tokens: 50 } }])
  expect((await run(model, { maxOutputTokens: 50 })).failure.message).toContain('was cut off')
})

test("another model is not sent a model's signatures", async () => {
  const model = await gemini([LOOK, DONE])
  const { round, signatures } = await run(model)
  await run(model, { model: 'other' }, { history: [{ ...round, signatures }] })
  expect(JSON.stringify(model.seen.at(-1).body)).not.toContain('signed')
})

test.each([
  [undefined, 'deployment', ['chat/completions', 'responses', 'responses']],
  ['responses', 'gpt-5.6', ['responses', 'responses']],
])('with api %s, %s is asked through %j, with its reasoning and loose tools', async (api, name, paths) => {
  const model = await openai([LOOK, DONE], name)
  const { round } = await run(model, { api, baseUrl: `${model.settings.baseUrl}?api-version=1` })
  expect(round.answer).toEqual(DONE)
  expect(model.seen.map(({ path }) => path)).toEqual(paths.map((path) => `/v1/${path}?api-version=1`))
  const { input, tools } = model.seen.at(-1).body
  expect(input.filter(({ type }) => type === 'reasoning')).toHaveLength(1)
  expect(tools).toMatchObject([{ name: 'echo', strict: false }])
})

test('a Responses server need not report usage', async () => {
  expect((await run(await openai([{ ...DONE, usage: null }]))).round.answer).toEqual(DONE)
})

test('a forced Chat Completions stays so', async () => {
  const { failure } = await run(await openai([DONE]), { api: 'chat-completions' })
  expect(failure.message).toContain('Use /v1/responses. Check provider, api and model.')
})

test.each([
  [{}, 'openai.responses'],
  [{ baseUrl: 'https://api.openai.com/v1' }, 'openai.responses'],
  [{ api: 'chat-completions' }, '.chat'],
  [{ baseUrl: 'http://localhost/v1' }, '.chat'],
])('%j opens %s', async (settings, api) => {
  const model = await openModel({ provider: 'openai', model: 'm', ...settings }, { OPENAI_API_KEY: 'made-up' })
  expect(model.provider).toContain(api)
})

test.each([
  [{ api: 'responses' }, "one of OpenAI's APIs"],
  [{ reasoningEffort: 'none' }, 'Its lowest is low'],
])('Anthropic is not asked with %j', async (settings, words) => {
  const model = await anthropic([DONE])
  expect([(await run(model, settings)).failure.message, model.seen]).toEqual([expect.stringContaining(words), []])
})

test.each([{ api: 'responses' }, { api: 'chat-completions' }, { provider: 'anthropic' }])(
  'an independent mock takes a tool loop with %j',
  async (settings) => {
    const mock = await LLMock.create({ port: 0, host: '127.0.0.1' })
    onTestFinished(() => mock.stop())
    const replies = [{ toolCalls: [{ name: 'echo', arguments: '{"text":"a"}' }] }, { content: DONE.text }]
    mock.onMessage(/Why/, () => replies.shift())
    const { round, ran } = await run(
      { settings: { provider: 'openai', baseUrl: `${mock.url}/v1`, model: 'gpt-5.6' } },
      settings,
    )
    expect([round.answer, ran]).toEqual([DONE, ['a']])
  },
)

test('a Responses stream whose status alone says that it is incomplete is no answer', async () => {
  const mock = await LLMock.create({ port: 0, host: '127.0.0.1' })
  onTestFinished(() => mock.stop())
  mock.onMessage(/Why/, { content: 'The cause is', finishReason: 'length' })
  const { failure } = await run({
    settings: { provider: 'openai', baseUrl: `${mock.url}/v1`, model: 'm', api: 'responses' },
  })
  expect(failure.message).toContain('was cut off')
})

test("Anthropic's prompt is cached, and cached tokens count, in the run and in its CLIENT spans", async () => {
  const usage = { input_tokens: 300, cache_read_input_tokens: 5000, cache_creation_input_tokens: 700 }
  const [model, collector] = [
    await anthropic([LOOK, LOOK, { ...DONE, usage }]),
    await serve((_, response) => response.json(200, {})),
  ]
  const { tokens } = await run(model, {}, { env: { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url } })
  const { system, messages } = model.seen.at(-1).body
  const marks = [system, ...messages.map(({ content }) => content)].map((blocks) => blocks.at(-1).cache_control?.type)
  expect(marks).toEqual(['ephemeral', undefined, undefined, 'ephemeral', undefined, 'ephemeral'])
  expect(tokens).toBe(6005)

  const { kind, attributes } = collector.seen[0].body.resourceSpans[0].scopeSpans[0].spans.at(-2)
  const OTLP_CLIENT = 3
  expect(kind).toBe(OTLP_CLIENT)
  expect(Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]))).toMatchObject({
    'gen_ai.provider.name': 'anthropic',
    'gen_ai.usage.input_tokens': 6000,
    'gen_ai.usage.cache_read.input_tokens': 5000,
    'gen_ai.usage.cache_creation.input_tokens': 700,
  })
})

const counted = (prompt_tokens, cached_tokens = 0) => ({ prompt_tokens, prompt_tokens_details: { cached_tokens } })

test.each([
  ['no usage', 6000, [undefined, undefined], false],
  ['a placeholder', 6000, [counted(1), counted(1)], false],
  ['all of it', 6000, [counted(500), counted(6600, 500)], false],
  ['only what was not cached', 6000, [counted(500), counted(300, 6300)], false],
  ['a little less, on another host', 10, [counted(9000), counted(8800)], false],
  ['less than the words that it was sent', 6000, [counted(500), counted(4096, 500)], true],
  ['no more than before a long result', 1500, [counted(4000), counted(4096, 3000)], true],
])('a server that counts %s', async (_, times, [first, second], isCut) => {
  const calls = [['echo', { text: 'a', times }]]
  const { failure, round } = await run(
    await gemini([
      { calls, usage: first },
      { ...DONE, usage: second },
    ]),
  )
  const words = expect.stringMatching(/read only 4096 tokens.*OLLAMA_CONTEXT_LENGTH/)
  expect([round.answer, failure?.message]).toEqual(isCut ? [undefined, words] : [DONE, undefined])
})

test('a recording is pinned to the model settings that are set, and to no others', () => {
  expect(agentIdentity({ provider: 'openai', model: 'm', maxSteps: 3 })).toStrictEqual({ model: 'm' })
  const set = { model: 'm', api: 'responses', maxOutputTokens: 9, reasoningEffort: 'low' }
  expect(agentIdentity(set)).toStrictEqual(set)
})
