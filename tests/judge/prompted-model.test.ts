import { LLMock } from '@copilotkit/aimock'
import { describe, expect, onTestFinished, test } from 'vitest'
import { modelJudge } from '../../src/judge/prompted/model-judge.ts'
import { createRedactor } from '../../src/system/redact/redact.ts'
import { scriptedModel, verdicts } from '../support/model.ts'
import { round, transcript } from '../support/project.ts'

const ITEMS = ['Identifies stale statistics', 'Does not blame the disk']
const QUOTE = 'The root cause is stale statistics on orders.'
const SAID = transcript(round(`I read the plan. ${QUOTE}`))
const GOOD = verdicts(['met', QUOTE], ['met'])
const BAD = verdicts(['unmet'], ['met'])
const KEY = 'opaque-value-0451'

function open(settings) {
  const usage = { calls: 0, inputTokens: 0, outputTokens: 0 }
  const context = { root: '.', env: { JUDGE: KEY }, redact: createRedactor({ secrets: ['tangerine-77'] }), usage }
  const limits = { timeout: 20, maxInputChars: 200_000 }
  return { usage, judge: modelJudge({ type: 'model', apiKeyEnv: 'JUDGE', ...limits, ...settings }, context) }
}

describe.each([{ provider: 'openai' }, { provider: 'openai', api: 'responses' }, { provider: 'anthropic' }])(
  'with %j',
  (protocol) => {
    async function mocked(...replies) {
      const mock = await LLMock.create({ port: 0, host: '127.0.0.1' })
      onTestFinished(() => mock.stop())
      mock.onMessage(/Items:/, () => {
        const reply = replies.length > 1 ? replies.shift() : replies[0]
        return typeof reply === 'string' ? { content: reply } : reply
      })
      return { mock, ...open({ ...protocol, baseUrl: `${mock.url}/v1`, model: 'test' }) }
    }

    test.each([
      ['bare', GOOD],
      ['fenced', `\`\`\`json\n${JSON.stringify(JSON.parse(GOOD), null, 2)}\n\`\`\``],
      ['amid prose', `Here {it} is, with one " astray: ${GOOD} Done.`],
      ['after thinking', `<think>Perhaps ${BAD} or {"verdicts":[</think>${GOOD}`],
      ['after thinking that the template opened', `Perhaps ${BAD}</think>${GOOD}`],
      ['given twice', `${GOOD}\n${GOOD}`],
      ['out of order', JSON.stringify({ verdicts: JSON.parse(GOOD).verdicts.reverse() })],
    ])('JSON that is %s is read', async (_name, reply) => {
      const { judge, usage } = await mocked(reply)
      expect(await judge(ITEMS, SAID)).toEqual([
        { result: 'met', quote: QUOTE, reason: 'Because.' },
        { result: 'met', reason: 'Because.' },
      ])
      expect(usage.calls).toBe(1)
    })

    test.each([
      ['prose', 'Looks right to me!', 'no verdicts'],
      ['an empty object', '{}', 'no verdicts'],
      ['nothing', '', 'is empty'],
      ['an empty list', verdicts(), '0 of 2'],
      ['a missing item', verdicts(['met', QUOTE]), '1 of 2'],
      ['an extra item', verdicts(['met', QUOTE], ['met'], ['met']), 'item 3'],
      ['a repeated item', GOOD.replace('"item":2', '"item":1'), 'twice'],
      ['a repeated key', GOOD.replace('"verdict":', '"verdict":"unmet","verdict":'), 'two verdicts'],
      ['an unknown verdict', verdicts(['mostly'], ['met']), 'without a verdict'],
      ['a contradiction', `${BAD} or rather ${GOOD}`, 'contradict'],
      ['a correction cut short', `${GOOD} No: ${BAD.slice(0, 70)}`, 'cut short'],
      ['endless thinking', `<think>${GOOD}`, 'no verdicts'],
      ['a reply at the token limit', { content: GOOD, finishReason: 'length' }, 'cut off'],
      [
        'a filtered reply',
        { content: GOOD, finishReason: protocol.provider === 'openai' ? 'content_filter' : 'refusal' },
        // Over the Responses API, the mock gives only a status.
        protocol.api ? 'broke off' : 'refused',
      ],
      ['a reply that ends oddly', { content: GOOD, finishReason: 'abort' }, 'broke off'],
      ['a 401', { status: 401, error: { message: 'Bad key' } }, 'HTTP 401'],
    ])('%s is an error', async (_name, reply, words) => {
      const { judge } = await mocked(reply)
      await expect(judge(ITEMS, SAID)).rejects.toMatchObject({
        name: 'ReplayerError',
        message: expect.stringContaining(words),
      })
    })

    test('an invented quote is asked about once more, then undecided', async () => {
      const invented = ['met', 'The statistics were never refreshed.']
      const { judge, usage } = await mocked(verdicts(invented, ['met']), verdicts(invented))
      expect((await judge(ITEMS, SAID)).map(({ result }) => result)).toEqual(['undecided', 'met'])
      expect(usage.calls).toBe(2)
    })

    test('a 500 is tried again', async () => {
      const { judge, usage } = await mocked({ status: 500, error: { message: 'Busy' } }, GOOD)
      expect(await judge(ITEMS, SAID)).toHaveLength(2)
      expect(usage.calls).toBe(2)
    })

    test('no secret reaches the judge', async () => {
      const { judge, mock } = await mocked(GOOD)
      const secrets = `tangerine-77 ${KEY}`
      await judge(
        [`Says ${secrets}`, ITEMS[1]],
        transcript(round(`${QUOTE} ${secrets}`, [['sql', { secrets }]], secrets)),
      )
      const sent = JSON.stringify(mock.getLastRequest().body)
      expect(sent).toContain(QUOTE)
      expect(sent).not.toMatch(/tangerine|opaque/)
    })
  },
)

test.each([
  ['0', 4],
  ['3600', 1],
])('a 429 with Retry-After %s is tried %i times', async (wait, calls) => {
  const { settings } = await scriptedModel(() => ({ status: 429, headers: { 'retry-after': wait } }))
  const { judge, usage } = open(settings)
  await expect(judge(ITEMS, SAID)).rejects.toThrow('HTTP 429')
  expect(usage.calls).toBe(calls)
})

test('what a model refuses to be sent is left out from then on', async () => {
  const { settings, seen } = await scriptedModel((body) => {
    const refused = ['max_tokens', 'temperature', 'response_format'].find((name) => name in body)
    return refused ? { status: 400, error: `Unsupported parameter: ${refused}` } : GOOD
  })
  const { judge, usage } = open(settings)
  await judge(ITEMS, SAID)
  await judge(ITEMS, SAID)
  expect(seen[0].body.response_format.json_schema).toMatchObject({ strict: true, schema: { required: ['verdicts'] } })
  expect(usage).toEqual({ calls: 4, inputTokens: 2, outputTokens: 2 })
})

test('a key that the server echoes is not shown', async () => {
  const { settings } = await scriptedModel(() => ({ status: 401, error: `No such key ${KEY}` }))
  await expect(open(settings).judge(ITEMS, SAID)).rejects.toThrow('No such key [REDACTED]')
})

test('a prompt that the server cut is an error', async () => {
  const counts = [1, 9000, 4096]
  const { settings } = await scriptedModel(() => ({ content: GOOD, usage: { prompt_tokens: counts.shift() } }))
  const ask = () => open(settings).judge(ITEMS, transcript(round(`${QUOTE} `.repeat(1000))))
  expect([await ask(), await ask()].flat()).toHaveLength(4)
  await expect(ask()).rejects.toThrow('read only 4096 tokens')
})

test('a silent model is left at the timeout or the signal', async () => {
  const { settings } = await scriptedModel(() => new Promise(() => {}))
  await expect(open({ ...settings, timeout: 0.1 }).judge(ITEMS, SAID)).rejects.toThrow('judge.timeout')
  await expect(open(settings).judge(ITEMS, SAID, AbortSignal.timeout(100))).rejects.toThrow('was stopped')
})
