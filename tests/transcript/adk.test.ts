// The traces here are illustrative: they follow the shape of Google ADK's spans, and capture no real agent.
import { describe, expect, test } from 'vitest'
import { imported } from './reading.ts'

const ADK = 'gcp.vertex.agent.'
const UNSET = '<not specified>'

/** Spans are timed in the order that they are written, and exported as they end. */
function trace(...roots) {
  const spans = []
  let clock = 0
  const visit = ({ name, attributes = {}, children = [], status }, parentSpanId) => {
    const start = ++clock
    for (const child of children) visit(child, `${start}`)
    spans.push({
      traceId: 't',
      spanId: `${start}`,
      parentSpanId,
      name,
      status,
      startTimeUnixNano: `${start}`,
      endTimeUnixNano: `${++clock}`,
      attributes: Object.entries(attributes).map(([key, value]) => ({
        key,
        value: { stringValue: typeof value === 'string' ? value : JSON.stringify(value) },
      })),
    })
  }
  for (const root of roots) visit(root)
  return imported({ resourceSpans: [{ scopeSpans: [{ spans }] }] })
}
const agent = (...children) => ({
  name: 'invoke_agent',
  attributes: { 'gen_ai.operation.name': 'invoke_agent' },
  children,
})
const rawLlm = (request, response, ...children) => ({
  name: 'call_llm',
  attributes: { 'gen_ai.request.model': 'example', [`${ADK}llm_request`]: request, [`${ADK}llm_response`]: response },
  children,
})
const llm = (contents, content, ...children) => rawLlm({ contents }, { content, finish_reason: 'STOP' }, ...children)
let made = 0
const tool = (name, response, { id = `adk-${++made}`, ...more } = {}) => ({
  name: `execute_tool ${name}`,
  attributes: {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': name,
    'gen_ai.tool.call.id': id,
    [`${ADK}llm_request`]: {},
    [`${ADK}llm_response`]: {},
    [`${ADK}tool_call_args`]: { host: 'db' },
    [`${ADK}tool_response`]: response,
  },
  ...more,
})
const content = (role, parts) => ({
  role,
  parts: parts.map((part) => (typeof part === 'string' ? { text: part } : part)),
})
const user = (...parts) => content('user', parts)
const model = (...parts) => content('model', parts)
const call = (name, more = {}) => ({ function_call: { name, args: { host: 'db' }, ...more } })
const returned = (name, response) => ({ function_response: { name, response } })
const thought = { text: 'Perhaps a leak.', thought: true }

const Q = user('Q')
const full = { used: 100 }
const asks = model(thought, 'Checking.', call('disk'))
const history = [Q, asks, user(returned('disk', full))]
const answer = llm(history, model(thought, 'A'))
const round = {
  message: 'Q',
  steps: [
    { type: 'remark', text: 'Checking.' },
    { type: 'call', name: 'disk', arguments: { host: 'db' }, status: 'ok', result: '{"used":100}' },
  ],
  answer: { text: 'A' },
}

describe('rounds of an ADK trace', () => {
  const inner = { name: 'generate_content', attributes: { 'gen_ai.operation.name': 'generate_content' } }

  test.each([
    ['under the model call', [llm([Q], asks, inner, tool('disk', full)), answer]],
    ['beside the model call', [llm([Q], asks), tool('disk', full), answer]],
    ['lost', [llm([Q], asks), answer]],
    ['lost with the first model call', [answer]],
  ])("a call counts once and thoughts are dropped when the tool's span is %s", (_, spans) => {
    const { format, model, rounds } = trace(agent(...spans))
    expect([format, model]).toEqual(['otel-genai', 'example'])
    expect(rounds).toEqual([round])
  })

  test('keys in camel case are read alike', () => {
    const asks = model('Checking.', { functionCall: { name: 'disk', args: { host: 'db' } } })
    const result = user({ functionResponse: { name: 'disk', response: full } })
    expect(trace(llm([Q], asks), llm([Q, asks, result], model('A'))).rounds).toEqual([round])
  })

  test('each question starts a round, even a repeated one', () => {
    const again = llm([...history, model('A'), Q], model('B'))
    expect(trace(agent(llm([Q], asks, tool('disk', full)), answer), agent(again))).toMatchObject({
      answers: ['A', 'B'],
      outcomes: ['disk ok'],
    })
  })

  test('a model span inside call_llm is not read as a second reply', () => {
    const messages = (role, text) => [{ role, parts: [{ type: 'text', content: text }] }]
    const attributes = {
      'gen_ai.input.messages': messages('user', 'Q'),
      'gen_ai.output.messages': messages('assistant', 'A'),
    }
    expect(trace(llm([Q], model('A'), { name: 'generate_content', attributes })).rounds).toEqual([
      { message: 'Q', steps: [], answer: { text: 'A' } },
    ])
  })

  test.each([{ thought: true }, { thought_signature: 'c2ln' }, { thoughtSignature: 'c2ln' }])(
    'the part %j is dropped',
    (part) => {
      expect(trace(llm([Q], model('A', part))).answers).toEqual(['A'])
    },
  )

  test.each([
    { finish_reason: 'MAX_TOKENS' },
    { finishReason: 'MAX_TOKENS' },
    { finish_reason: 'SAFETY' },
    { finish_reason: 'SPII' },
    { finish_reason: 'LANGUAGE' },
    { finish_reason: 'OTHER' },
    { partial: true },
    { interrupted: true },
    { error_code: 'UNAVAILABLE' },
    { errorCode: 'UNAVAILABLE' },
  ])('a reply with %j is no answer', (flags) => {
    expect(trace(rawLlm({ contents: [Q] }, { content: model('The disk'), ...flags })).answers).toEqual([''])
  })

  test.each([
    ['a call', [llm([Q], asks)]],
    ['a result', [llm([Q], asks, tool('disk', full))]],
    ['thoughts', [llm([Q], model(thought))]],
    ['a blocked reply', [rawLlm({ contents: [Q] }, { error_code: 'SAFETY' })]],
    ['a model call that raised', [answer, { name: 'call_llm', status: { code: 2 } }]],
    ['a model call whose attributes were shortened', [answer, rawLlm('{"contents":[{"ro', '{"content":{"pa')]],
  ])('a trace that ends on %s has no answer', (_, spans) => {
    expect(trace(...spans).answers).toEqual([''])
  })

  test('a part of an unknown kind is refused, even beside a signature', () => {
    expect(() => trace(llm([Q], model('A', { thought_signature: 'c2ln', tool_call: {} })))).toThrow('parts[1]')
  })

  test('a trace with capture turned off is refused', () => {
    expect(() => trace(agent(rawLlm({}, {}, tool('disk', {}))))).toThrow('message capture')
  })
})

describe('calls in an ADK trace', () => {
  test.each([
    [{ status: 'error', error_message: 'No host' }, 'error'],
    [{ error: 'No host' }, 'error'],
    [{ content: [], isError: true }, 'error'],
    [{ result: 'Error: no host' }, 'error'],
    [{ result: 'No errors' }, 'ok'],
    [{ result: null }, 'ok'],
  ])('the response %j is %s, in a span or in the next request', (response, status) => {
    const next = llm([Q, asks, user(returned('disk', response))], model('A'))
    expect(trace(llm([Q], asks, tool('disk', response))).outcomes).toEqual([`disk ${status}`])
    expect(trace(llm([Q], asks), next).outcomes).toEqual([`disk ${status}`])
  })

  test('parallel calls get their own results, and the merged span is no call', () => {
    const spans = [tool('disk', full), tool('disk', { error: 'No host' }), tool('(merged tools)', '<not serializable>')]
    expect(trace(llm([Q], model(call('disk'), call('disk')), ...spans)).outcomes).toEqual(['disk ok', 'disk error'])
  })

  test.each([{}, { id: 'given' }])('a tool that raised is one failed call, where the model sent %j', (ids) => {
    const raised = tool('disk', { result: UNSET }, { id: UNSET, status: { code: 2, message: 'No route' } })
    expect(trace(llm([Q], model(call('disk', ids)), raised)).calls).toMatchObject([
      { status: 'error', result: 'No route' },
    ])
  })

  test('a long-running tool that has not responded is stuck', () => {
    expect(trace(llm([Q], asks, tool('disk', { result: UNSET }, { id: UNSET }))).outcomes).toEqual(['disk stuck'])
  })

  test('a call that is marked as a thought is still a call', () => {
    expect(trace(llm([Q], model('Dropping it.', { ...call('drop'), thought: true })))).toMatchObject({
      answers: [''],
      outcomes: ['drop stuck'],
    })
  })

  test.each([
    ['OUTCOME_OK', 'ok'],
    ['OUTCOME_FAILED', 'error'],
    ['OUTCOME_DEADLINE_EXCEEDED', 'error'],
  ])('code that the model ran with %s is a call that is %s', (outcome, status) => {
    const reply = model(
      'Counting.',
      { executable_code: { code: 'print(6)' } },
      { code_execution_result: { outcome, output: '6' } },
      'A',
    )
    expect(trace(llm([Q], reply), llm([Q, reply, user('Again')], model('B')))).toMatchObject({
      answers: ['A', 'B'],
      calls: [{ name: 'code_execution', arguments: { code: 'print(6)' }, status, result: '6' }],
    })
  })
})

describe('several agents in an ADK trace', () => {
  const helper = tool(
    'helper',
    { result: 'A leak.' },
    {
      children: [agent(llm([Q], asks, tool('disk', full)), llm(history, model('A leak.')))],
    },
  )

  test('an agent used as a tool gives its calls, and none of its words', () => {
    const delegates = model(call('helper'))
    const closes = llm([Q, delegates, user(returned('helper', { result: 'A leak.' }))], model('A'))
    const { rounds } = trace(llm([Q], delegates, helper), closes)
    expect(rounds).toMatchObject([
      { message: 'Q', steps: [{ name: 'helper', status: 'ok' }, round.steps[1]], answer: { text: 'A' } },
    ])
    expect(trace(llm([Q], delegates, helper)).answers).toEqual([''])
  })

  test('a tool that both an agent and its subagent call counts once for each', () => {
    const both = model(call('helper'), call('disk'))
    expect(trace(llm([Q], both, helper, tool('disk', { error: 'No host' }))).outcomes).toEqual([
      'helper ok',
      'disk error',
      'disk ok',
    ])
  })

  describe.each([
    ['under', (first, next) => [{ ...first, children: [...first.children, next] }]],
    ['after', (first, next) => [first, next]],
  ])('with the next agent %s the call that transfers to it', (_, arrange) => {
    const first = llm(
      [Q],
      model('Passing it on.', call('transfer_to_agent')),
      tool('transfer_to_agent', { result: null }),
    )
    const told = [Q, user('For context:', '[triage] said: Passing it on.')]

    test('the round goes on, and that agent answers it', () => {
      expect(trace(agent(...arrange(first, agent(llm(told, model('A')))))).rounds).toMatchObject([
        { message: 'Q', steps: [{ text: 'Passing it on.' }, { name: 'transfer_to_agent' }], answer: { text: 'A' } },
      ])
    })

    test('the round has no answer until that agent gives one', () => {
      expect(trace(agent(...arrange(first, agent(llm(told, asks))))).answers).toEqual([''])
    })
  })

  test('of agents in sequence only the last answers, whatever history each is shown', () => {
    const told = (text) => user('For context:', `[earlier] said: ${text}`)
    const spans = [
      llm([Q], model('Draft')),
      llm([told('Draft')], model('Review')),
      llm([Q, told('Draft'), told('Review')], model('A')),
    ]
    expect(trace(...spans.map((span) => agent(span)))).toMatchObject({ messages: ['Q'], answers: ['A'] })
  })

  test("a user's own words that open like ADK's context are a question", () => {
    expect(trace(llm([user('For context: it began on Monday.')], model('A'))).messages).toEqual([
      'For context: it began on Monday.',
    ])
  })
})
