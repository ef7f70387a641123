import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { FORMATS } from '../../src/transcript/formats.ts'
import { loadImporter } from '../../src/transcript/import.ts'
import { transcriptSchema } from '../../src/transcript/schema.ts'
import { answerText, breaksOff, callsOf } from '../../src/transcript/transcript.ts'

const importTranscript = await loadImporter()

const SAMPLES = new URL('../samples/transcripts/', import.meta.url)
const sample = (name) => fs.readFileSync(new URL(name, SAMPLES), 'utf8')
const lines = (name) =>
  sample(name)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
const names = fs.readdirSync(SAMPLES).filter((name) => /\.jsonl?$/.test(name))
const load = (value, options = {}) =>
  importTranscript(typeof value === 'string' ? value : JSON.stringify(value), { name: 'run.log', ...options })
    .transcript
const answers = (value) => load(value).rounds.map(answerText)
const statuses = (value) => callsOf(load(value).rounds).map(({ status }) => status)

const user = (content) => ({ role: 'user', content })
const said = (content, more = {}) => ({ role: 'assistant', content, ...more })
const text = (text) => ({ type: 'text', text })
const use = (name, input = {}) => ({ type: 'tool_use', id: name, name, input })
const result = (id, is_error = false) => ({ type: 'tool_result', tool_use_id: id, content: 'out', is_error })
const asks = (args = '{}') => said(null, { tool_calls: [{ id: '1', function: { name: 'logs', arguments: args } }] })
const returns = (content) => ({ role: 'tool', tool_call_id: '1', content })
const line = (message, more = {}) => ({ type: message.role, message, ...more })
const event = (type, more = {}) => ({ type: 'event_msg', payload: { type, ...more } })
const item = (payload) => ({ type: 'response_item', payload })

describe('samples', () => {
  test('every format has one', () => {
    expect(new Set(['text', ...names.map((name) => name.split('.')[0])])).toEqual(new Set(FORMATS))
  })

  test.each(names)('%s is detected from its content, and refused when cut', (name) => {
    const { format, transcript } = importTranscript(sample(name), { name: 'run.log' })
    expect(format).toBe(name.split('.')[0])
    const { usageOf: _, ...stored } = transcript
    expect(transcriptSchema.parse(transcript)).toStrictEqual(stored)
    for (const end of [150, -9]) {
      expect(() => load(sample(name).slice(0, end), { plainFallback: true })).toThrow(/run\.log.*line \d+/)
    }
  })

  test.each(names.filter((name) => !/structured|test-model/.test(name)))('%s gives its calls and answer', (name) => {
    const { rounds } = load(sample(name))
    expect(rounds.map(answerText)).toEqual(['Stale statistics.'])
    expect(rounds[0]?.message).toBe(/run-json|code-stream|exec/.test(name) ? '' : 'Why is it slow?')
    expect(callsOf(rounds)).toMatchObject([
      { arguments: { column: 'plan' }, status: 'error' },
      { arguments: { column: 'decoded_plan' }, status: 'ok', result: expect.stringContaining('TableFullScan') },
    ])
  })

  test.each(['structured', 'test-model'])("pydantic-ai's %s answer is the output that was accepted", (variant) => {
    expect(load(sample(`pydantic-ai.${variant}.json`)).rounds[0]?.answer).toEqual({
      text: '',
      data: { cause: 'stale statistics' },
    })
  })

  test.each(names.filter((name) => sample(name).length < 6000))(
    '%s with any one value of the wrong type imports or is refused, and never crashes',
    (name) => {
      const value = name.endsWith('l') ? lines(name) : JSON.parse(sample(name))
      const faults = []
      const visit = (parent) => {
        for (const [key, kept] of Object.entries(parent)) {
          for (const wrong of [null, 7, [null], { toString: 1 }]) {
            parent[key] = wrong
            try {
              transcriptSchema.parse(load(value))
            } catch (error) {
              if (error.name !== 'ReplayerError') faults.push(`${key}: ${error}`)
            }
          }
          parent[key] = kept
          if (kept && typeof kept === 'object') visit(kept)
        }
      }
      visit(value)
      expect(faults).toEqual([])
    },
  )
})

describe('rounds and answers', () => {
  test.each([
    ['all closing text is the answer', [user('Q'), said([text('A'), text('B')])], ['A\n\nB']],
    [
      'cited blocks make one sentence',
      [user('Q'), said([text('It is '), { ...text('DNS'), citations: [{}] }])],
      ['It is DNS'],
    ],
    ['inline reasoning is dropped', [user('Q'), said('<think>OOM?</think>A')], ['A']],
    ['reasoning with no opening tag is dropped', [user('Q'), said('OOM?\n</think>\nA')], ['A']],
    ['a tag that is only mentioned stays', [user('Q'), said('Strip `<think>` tags')], ['Strip `<think>` tags']],
    [
      'consecutive user messages are one round',
      [user('Q'), user('More'), said('A'), user('Again'), said('B')],
      ['A', 'B'],
    ],
    ['injected context starts no round', [user('Q'), said('A'), user('<system-reminder>x</system-reminder>')], ['A']],
    [
      'text beside a closing tool counts',
      [user('Q'), said([text('A'), use('finish', { b: 1 })], { stop_reason: 'tool_use' })],
      ['A\n\nb: 1'],
    ],
    [
      'a closing tool that failed is no answer',
      [user('Q'), said([use('finish', { b: 1 })]), user([result('finish', true)])],
      [''],
    ],
    [
      'work after a closing tool undoes it',
      [user('Q'), said([use('finish', { b: 1 })]), user([result('finish')]), said([use('logs')])],
      [''],
    ],
    ['an empty list has no rounds', { messages: [] }, []],
    [
      'a workspace answer may hold finished calls',
      { messages: [user('Q'), said('A', { tool_calls: [{ name: 'logs', status: 'completed' }] })] },
      ['A'],
    ],
    [
      'a workspace message with a running call is no answer',
      { messages: [user('Q'), said('A', { tool_calls: [{ name: 'logs', status: 'running' }] })] },
      [''],
    ],
    [
      'a stuck workspace call leaves a later answer',
      { messages: [user('Q'), said('', { tool_calls: [{ name: 'logs', status: 'running' }] }), said('A')] },
      ['A'],
    ],
    [
      'a rewound branch is left out',
      [
        [user('Q'), null],
        [said('A'), '0'],
        [user('Old'), '1'],
        [said('B'), '2'],
        [user('New'), '1'],
        [said('C'), '4'],
      ].map(([message, parentUuid], i) => line(message, { uuid: `${i}`, parentUuid })),
      ['A', 'C'],
    ],
    [
      'a slash command that the model answers is a round',
      [user('Q'), said('A'), user('<command-name>/again</command-name>'), said('B')].map((message) => line(message)),
      ['A', 'B'],
    ],
    [
      'a rolled-back Codex turn is left out',
      [
        ...lines('codex-rollout.jsonl'),
        item({ type: 'message', ...user('Old') }),
        event('thread_rolled_back', { num_turns: 1 }),
      ],
      ['Stale statistics.'],
    ],
    [
      'each result of a stream ends a round',
      [...lines('claude-code-stream-json.jsonl'), ...lines('claude-code-stream-json.jsonl')],
      ['Stale statistics.', 'Stale statistics.'],
    ],
  ])('%s', (_, value, expected) => {
    expect(answers(value)).toEqual(expected)
  })

  test.each([
    ['the token limit', { messages: [user('Q')], choices: [{ message: said('A'), finish_reason: 'length' }] }],
    ['a content filter', { choices: [{ message: said('A'), finish_reason: 'content_filter' }] }],
    ['max_tokens', [user('Q'), said('A', { stop_reason: 'max_tokens' })]],
    ['a call that never came', [line(said('A', { stop_reason: 'tool_use' }))]],
    ['unclosed reasoning', [user('Q'), said('<think>OOM')]],
    ['an API error', [line(user('Q')), line(said('API Error'), { isApiErrorMessage: true })]],
    ['an interruption', [line(said('A')), line(user('[Request interrupted by user]'))]],
    ['an error result', [line(said('A')), { type: 'result', subtype: 'error_max_turns' }]],
    ['a stream with no result', lines('claude-code-stream-json.jsonl').slice(0, -1)],
    ['an exec stream with no end', lines('codex-exec-json.jsonl').slice(0, -1)],
    ['a failed turn', lines('codex-exec-json.jsonl').with(-1, { type: 'turn.failed' })],
    ['an aborted turn', lines('codex-rollout.jsonl').with(-1, event('turn_aborted'))],
    [
      'a rejected text answer',
      [
        { kind: 'response', parts: [{ part_kind: 'text', content: 'A' }] },
        { kind: 'request', parts: [{ part_kind: 'retry-prompt' }] },
      ],
    ],
    ['a trace that ends on calls', lines('otel-genai.events.jsonl').slice(0, 1)],
    [
      'a trajectory that goes on elsewhere',
      { ...JSON.parse(sample('atif.json')), continued_trajectory_ref: 'next.json' },
    ],
  ])('%s leaves no answer', (_, value) => {
    expect(breaksOff(load(value))).toBe(true)
  })

  test("a subagent's calls are seen, and its words are not", () => {
    const value = [
      line(said('A')),
      line(said([text('B'), use('finish', { b: 1 }), use('drop')]), { isSidechain: true }),
    ]
    expect(answers(value)).toEqual(['A'])
    expect(callsOf(load(value).rounds).map(({ name }) => name)).toEqual(['finish', 'drop'])
  })

  test('a lone result shows no calls', () => {
    expect(load({ type: 'result', subtype: 'success', result: 'A' })).toMatchObject({
      showsCalls: false,
      rounds: [{ answer: { text: 'A' } }],
    })
  })

  test('the model and the number of messages are kept', () => {
    expect(load(sample('openai-chat.json'))).toMatchObject({ model: 'example', messageCount: 3 })
  })
})

describe('calls', () => {
  const holmes =
    'Params used for the tool call: {}. The tool call output follows on the next line.\ntool_call_metadata={"tool_name": "logs", "tool_call_id": "1"}'

  test.each([
    ['Error: no such pod', 'error'],
    ['{"error": {"code": 410}}', 'error'],
    ['{"output": "", "metadata": {"exit_code": 2}}', 'error'],
    [`${holmes}Command failed with return code 1:\n\nNo pod`, 'error'],
    [`${holmes}NAME READY\napi Error`, 'ok'],
    ['{"error": null, "rows": 3}', 'ok'],
    ['{"job": "backup", "error": "disk full"}', 'ok'],
    ['Error rate is 3%', 'ok'],
    ['Exit code: 0\nOutput:\nProcess exited with code 1', 'ok'],
  ])('the output %j is %s', (output, status) => {
    expect(statuses([user('Q'), asks(), returns(output)])).toEqual([status])
  })

  test('an id used again belongs to its latest call', () => {
    expect(statuses([user('Q'), asks(), said('A'), user('Again'), asks(), returns('out')])).toEqual(['stuck', 'ok'])
  })

  test("a server tool's error is seen", () => {
    const failure = {
      type: 'web_search_tool_result',
      tool_use_id: 'web_search',
      content: { type: 'web_search_tool_result_error' },
    }
    expect(statuses([said([{ ...use('web_search'), type: 'server_tool_use' }, failure, text('A')])])).toEqual(['error'])
  })

  test('a slow Codex command fails when a later poll says so', () => {
    const run = (name, args, state) => [
      item({ type: 'function_call', name, call_id: name, arguments: args }),
      item({ type: 'function_call_output', call_id: name, output: `Chunk ID: a\nProcess ${state}\nOutput:\n` }),
    ]
    expect(
      statuses([
        ...run('exec_command', '{}', 'running with session ID 7'),
        ...run('write_stdin', '{"session_id":7}', 'exited with code 1'),
      ]),
    ).toEqual(['error', 'error'])
  })

  test('an image becomes a marker', () => {
    const image = { type: 'image_url', image_url: { url: `data:image/png;base64,${'A'.repeat(999)}` } }
    expect(load([user([text('Q'), image])]).rounds[0]?.message).toBe('Q\n\n[image]')
  })
})

describe('plain text and refusals', () => {
  test('.txt is a plain answer unless a format is given', () => {
    expect(load(sample('workspace.json'), { name: 'a.TXT' }).showsCalls).toBe(false)
    expect(load(sample('workspace.json'), { name: 'a.txt', format: 'workspace' }).showsCalls).toBe(true)
  })

  test.each([
    sample('text.txt'),
    '{"cause":"dns"}',
    '{"messages":["slow"]}',
    '[1] DNS',
    'It sent `{"role":"assistant"}` twice.',
  ])('the output %j is a plain answer', (output) => {
    expect(load(output, { plainFallback: true })).toEqual({
      showsCalls: false,
      rounds: [{ message: '', steps: [], answer: { text: output } }],
    })
  })

  test('a transcript among log lines is no plain answer', () => {
    expect(() => load(`Starting\n${sample('codex-exec-json.jsonl')}`, { plainFallback: true })).toThrow('line 1')
  })

  test.each([
    [' \n', 'empty'],
    ['{"events":["hunter2"]}', 'no known format'],
    ['{"a":1}\n{"b":hunter2}', 'line 2'],
    ['{\n"a": 1,\n"b": hunter2\n}', 'line 3'],
    [{ messages: [user('Q'), { role: 'hunter2' }] }, 'messages[1].role'],
    [[said([{ type: 'tool-call', toolName: 'hunter2' }])], 'unknown kind of tool call'],
    [{ resourceSpans: [] }, 'message capture'],
    ['['.repeat(100_000), '200 levels'],
    [[asks('['.repeat(201))], '200 levels'],
  ])('refusal %# says where, and quotes nothing', (value, where) => {
    expect(() => load(value)).toThrow(where)
    expect(() => load(value)).toThrow(
      expect.objectContaining({
        name: 'ReplayerError',
        message: expect.stringMatching(/^(?!.*hunter2).*run\.log.*otel-genai/),
      }),
    )
  })
})
