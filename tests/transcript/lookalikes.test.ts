import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { readTranscriptFile } from '../../src/transcript/import.ts'
import { callsOf } from '../../src/transcript/transcript.ts'
import { project } from '../support/project.ts'
import { imported } from './reading.ts'

const user = (content, more = {}) => ({ role: 'user', content, ...more })
const said = (content, more = {}) => ({ role: 'assistant', content, ...more })
const call = { id: '1', type: 'function', function: { name: 'logs', arguments: '{}' } }
const returning = (content) => [
  user('Q'),
  said(null, { tool_calls: [call] }),
  { role: 'tool', tool_call_id: '1', content },
]
const parts = (text) => JSON.stringify([{ type: 'text', text }])
const trajectory = (steps, more = {}) => ({ schema_version: 'ATIF-v1.6', agent: {}, steps, ...more })

const gemini = (parts, finishReason = 'STOP') => ({ candidates: [{ content: { role: 'model', parts }, finishReason }] })

describe("a command's output in no known format", () => {
  test.each([
    [gemini([{ text: 'A' }])],
    [{ role: 'model', parts: [{ text: 'A' }] }],
    [{ type: 'ai', content: 'A', tool_calls: [], response_metadata: { finish_reason: 'stop' } }],
    [{ content: 'A', finish_reason: 'stop' }],
    [gemini([{ text: 'OOM?', thought: true }, { text: 'A' }]), gemini([{ text: 'A' }])],
    [
      { response: 'A', thinking: 'OOM?', done: true },
      { response: 'A', done: true },
    ],
  ])("is the answer, less its reasoning, where it is a model's bare reply: %j", (value, answer = value) => {
    expect(imported(value)).toMatchObject({ format: 'text', answers: [JSON.stringify(answer)] })
  })

  test.each([
    [
      'LangChain',
      {
        messages: [
          { type: 'human', content: 'Q' },
          { type: 'tool', content: 'OOM' },
        ],
      },
    ],
    ['LangChain, dumped', [{ lc: 1, type: 'constructor', id: ['ToolMessage'], kwargs: { content: 'OOM' } }]],
    ['LangChain, printed', "{'messages': [ToolMessage(content='OOM', name='logs')]}"],
    ["LangChain's executor", { output: 'A', intermediate_steps: [[{ tool: 'logs', tool_input: 'a' }, 'OOM']] }],
    ['the AI SDK', { text: 'A', steps: [{ toolResults: [{ toolName: 'logs', output: 'OOM' }] }] }],
    ["the AI SDK's messages", [user('Q'), said([{ type: 'tool-call', toolName: 'logs' }])]],
    ["the AI SDK's UI", [user('Q'), { role: 'assistant', parts: [{ type: 'dynamic-tool', toolName: 'logs' }] }]],
    ['Bedrock Converse', { messages: [user([{ text: 'Q' }]), said([{ toolUse: { name: 'logs', input: {} } }])] }],
    ['Gemini', { contents: [{ role: 'model', parts: [{ functionCall: { name: 'logs' } }] }] }],
    ['OpenHands', [{ source: 'agent', action: 'run', args: { command: 'ls' } }]],
    ['smolagents', { output: 'A', steps: [{ step_number: 1, observations: 'OOM' }] }],
    ['AutoGen', { messages: [{ type: 'ToolCallExecutionEvent', source: 'sre', content: [{ content: 'OOM' }] }] }],
    ['Cline', [{ ts: 1, type: 'say', say: 'command_output', text: 'OOM' }]],
    ['Jaeger', { data: [{ spans: [{ spanID: 'a', tags: [] }] }] }],
    ['Gemini, with a call', gemini([{ text: 'A' }, { functionCall: { name: 'logs', args: {} } }])],
    ['Gemini, with code', gemini([{ codeExecutionResult: { output: 'OOM' } }, { text: 'A' }])],
    ['Gemini, cut short', gemini([{ text: 'A' }], 'MAX_TOKENS')],
    ['Gemini, blocked', gemini([{ text: 'A' }], 'SAFETY')],
    ['Gemini, with only a thought', gemini([{ text: 'OOM?', thought: true }])],
    ['Gemini, with the question', { ...gemini([{ text: 'A' }]), contents: [{ role: 'user', parts: [{ text: 'Q' }] }] }],
    ['Ollama, unfinished', { response: 'A', thinking: 'OOM?', done: false }],
    ['Qwen Code', [{ type: 'user', parentUuid: null, message: { role: 'user', parts: [{ text: 'Q' }] } }]],
    ['a script', { answer: 'A', trace: [{ tool: 'logs', result: 'OOM' }] }],
    ['a script, with commands', { answer: 'A', commands: [{ cmd: 'df', stdout: '100%' }] }],
    ['a script, with bare outputs', { answer: 'A', tool_outputs: ['OOM'] }],
    ['a script, among log lines', 'Starting\n{"tool":"logs","output":"OOM"}\nIt is the disk.'],
    ['a script, in a fence', '```json\n{"answer":"A","steps":[{"name":"logs","output":"OOM"}]}\n```'],
  ])('is refused where it records a run: %s', (_, value) => {
    expect(() => imported(value)).toThrow('Cannot import')
  })

  test.each([
    { cause: 'disk', evidence: [{ tool: 'df', output: '100%' }] },
    { cause: 'disk', next_steps: [{ tool: 'kubectl', args: ['rollout', 'undo'] }] },
    { cause: 'disk', actions: [{ action: 'restart', args: { pod: 'a' } }] },
    { cause: 'disk', steps: ['Free space', 'Restart'], reasoning: 'It is at 100%.', tool_calls: 3, tool_results: [] },
    { cause: 'disk', on_call: { name: 'storage' }, candidates: [{ name: 'dns', result: 'ruled out' }] },
    { cause: 'a missing grant', role: 'user', trace: { span_id: 'a' } },
    { tool: 'kubectl', args: ['rollout', 'undo'], why: 'a bad deploy' },
    [{ service: 'cart', cause: 'OOM' }],
  ])("is the answer where it is the agent's own: %j", (value) => {
    expect(imported(value)).toMatchObject({ format: 'text', answers: [JSON.stringify(value)] })
  })
})

test.each([
  [
    'camel case',
    [user('Q'), said(null, { toolCalls: [call] }), { role: 'tool', toolCallId: '1', content: 'x' }, said('A')],
  ],
  ['capitals', [...returning('x'), said('A')].map((message) => ({ ...message, role: message.role.toUpperCase() }))],
  ['calls as a string', [...returning('x').with(1, said('', { tool_calls: JSON.stringify([call]) })), said('A')]],
  ['a lone part', [...returning('x'), said({ type: 'text', text: { value: 'A' } })]],
  ['a status of success', { messages: [user('Q'), said('A', { tool_calls: [{ name: 'logs', status: 'Success' }] })] }],
])('a variant spelling is read: %s', (_, value) => {
  const { outcomes, answers, unread } = imported(value)
  expect([outcomes, answers, unread]).toEqual([['logs ok'], ['A'], undefined])
})

test.each(['1.4', 'v1', 1.4, 'atif-1.7'])('the ATIF version %j is read, and 2 is not', (schema_version) => {
  const steps = [{ step_id: 1, source: 'Assistant', message: 'A' }]
  expect(imported(trajectory(steps, { schema_version })).answers).toEqual(['A'])
  expect(() => imported(trajectory(steps, { schema_version: '2.0' }))).toThrow('not ATIF 1.x')
})

test.each([
  [parts('Error: no index'), 'error'],
  [JSON.stringify(parts('Error: no index')), 'error'],
  [parts('{"error":"no index"}'), 'error'],
  [`{"content":${parts('MCP error -32602: bad')}}`, 'error'],
  [`{"result":{"content":${parts('No index')},"isError":true}}`, 'error'],
  [`Wall time: 0.1 seconds\nOutput:\n${parts('Error: no index')}`, 'error'],
  ["meta=None content=[TextContent(type='text', text='No index')] isError=True", 'error'],
  [parts('3 lines mention Error: timeout'), 'ok'],
  ['[{"level":"error","text":"Error: timeout"}]', 'ok'],
])('the stringified output %j is %s', (output, status) => {
  const result = { type: 'tool_result', tool_use_id: '1', content: output }
  const carriers = [
    returning(output),
    [said([{ type: 'tool_use', id: '1', name: 'logs' }]), user([result])],
    { messages: [said('', { tool_calls: [{ name: 'logs', status: 'completed', result: output }] })] },
  ]
  expect(carriers.flatMap((value) => imported(value).outcomes)).toEqual(Array(3).fill(`logs ${status}`))
})

describe('the end of a run', () => {
  const closing = (name, content) => [
    user('Q'),
    said(null, { tool_calls: [{ id: '1', function: { name, arguments: '{"cause":"disk"}' } }] }),
    ...(content ? [{ role: 'tool', tool_call_id: '1', content }] : []),
  ]

  test.each([
    ['report', 'Final result processed.', 'cause: disk'],
    ['Diagnosis', "Returning structured response: cause='disk'", 'cause: disk'],
    ['final_answer', undefined, 'cause: disk'],
    ['report', 'Saved.', ''],
  ])('a call of %s that returns %j gives the answer %j', (name, content, answer) => {
    expect(imported(closing(name, content)).answers).toEqual([answer])
  })

  test.each([
    ['a stop reason that only the last reply lacks', [said('Hm.', { finish_reason: 'stop' }), user('Q'), said('Now')]],
    ['a stop reason in camel case', [user('Q'), said('It is', { stopReason: 'maxTokens' })]],
    ['an error beside the text', [user('Q'), said('It is', { error: { name: 'APIError' } })]],
    ['a run that was cancelled', { status: 'cancelled', messages: [user('Q'), said('It is')] }],
    ['a last message on the analysis channel', [user('Q'), said('OOM?', { channel: 'analysis' })]],
    ['a last reply that is only reasoning', [user('Q'), said('Looking.'), said('<think>Hm')]],
  ])('%s leaves no answer', (_, value) => {
    expect(imported(value).answers.at(-1)).toBe('')
  })

  test("a model's response, saved alone, shows no calls", () => {
    const response = { choices: [{ message: said('A') }] }
    expect(imported(response)).toMatchObject({ showsCalls: false, answers: ['A'] })
    expect(imported({ request: { messages: [user('Q')] }, response }).showsCalls).toBe(true)
  })
})

describe('what is not read', () => {
  test.each([
    [
      'a call in a field of type "tool_invocations" ([1])',
      said('A', { toolInvocations: [{ toolName: 'rm', args: {} }] }),
    ],
    ['a content part of type "widget" ([1].content[0])', said([{ type: 'widget' }, 'A'])],
    ['a tool result with no call (round 1)', { role: 'tool', tool_call_id: '9', content: 'deleted' }],
    ['a message with no content field ([1])', { role: 'assistant', text: 'A' }],
  ])('is described: %s', (description, message) => {
    expect(imported([user('Q'), message]).unread).toEqual([description])
  })

  test('does not include a copy of a call that was read, or the tools on offer', () => {
    const messages = returning('x').with(1, said('', { tool_calls: [call], additional_kwargs: { tool_calls: [call] } }))
    expect(imported({ messages, tools: [{ type: 'function', function: { name: 'rm' } }] }).unread).toBeUndefined()
  })

  test('the result of a call written as text is no help from a person', () => {
    const run = [user('Q'), said('<tool_call>{}</tool_call>'), user('<tool_response>OOM</tool_response>'), said('A')]
    expect(imported(run)).toMatchObject({ answers: ['A'], messages: ['Q'], unread: { length: 2 } })
  })

  test('an ATIF subagent in a file of its own is read, and reported where that file is missing', async () => {
    const refers = { results: [{ subagent_trajectory_ref: [{ trajectory_path: 'sub.json' }] }] }
    const step = (name) => ({ source: 'agent', tool_calls: [{ function_name: name }], observation: refers })
    const p = project({ 'main.json': JSON.stringify(trajectory([step('task')])) })
    const read = async () => (await readTranscriptFile(path.join(p.root, 'main.json'), (text) => text)).transcript
    expect((await read()).unread).toEqual([expect.stringContaining("a subagent's trajectory")])
    fs.writeFileSync(path.join(p.root, 'sub.json'), JSON.stringify(trajectory([step('rm')])))
    const { rounds, unread } = await read()
    expect([callsOf(rounds), unread]).toMatchObject([[{ name: 'task' }, { name: 'rm', subagent: true }], undefined])
  })

  test.each(['check', 'postmortem'])('is named by %s', async (command) => {
    const p = project({ 'A.json': JSON.stringify([user('Q'), said([{ type: 'widget' }, 'A'])]) })
    const { stderr } = await p.cli([command, path.join(p.root, 'A.json')])
    expect(stderr).toContain('not read, and may be a call or a message: a content part of type "widget"')
  })
})
