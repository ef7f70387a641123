// The items here are illustrative: they follow the Responses API's shape, and capture no real agent.
import { describe, expect, test } from 'vitest'
import { imported } from './reading.ts'

const question = { role: 'user', content: 'Why do writes fail?' }
const said = (text, more = {}) => ({
  type: 'message',
  role: 'assistant',
  status: 'completed',
  content: [{ type: 'output_text', text, annotations: [] }],
  ...more,
})
const answer = said('The disk is full.')
const thought = { type: 'reasoning', id: 'r', summary: [{ type: 'summary_text', text: 'Perhaps a leak.' }] }
const call = (name, more = {}) => ({ type: 'function_call', call_id: name, name, arguments: '{"host":"db"}', ...more })
const output = (call_id, output, more = {}) => ({ type: 'function_call_output', call_id, output, ...more })
const response = (output, more = {}) => ({ object: 'response', status: 'completed', error: null, output, ...more })
const work = [question, thought, said('Checking.'), call('disk'), output('disk', '100%')]

describe('rounds of Responses API items', () => {
  test.each([
    ['a list', [...work, answer]],
    ['a request', { model: 'example', input: [...work, answer] }],
    ['a request with its response', { request: { input: work }, response: response([thought, answer]) }],
    ['a compacted list', [{ type: 'compaction', encrypted_content: 'x' }, ...work, answer]],
  ])('%s gives the question, the steps and the answer, and no reasoning', (_, value) => {
    const { format, rounds } = imported(value)
    expect(format).toBe('openai-chat')
    expect(rounds).toEqual([
      {
        message: question.content,
        steps: [
          { type: 'remark', text: 'Checking.' },
          { type: 'call', name: 'disk', arguments: { host: 'db' }, status: 'ok', result: '100%' },
        ],
        answer: { text: 'The disk is full.' },
      },
    ])
  })

  test('input that is a string is the question', () => {
    expect(imported({ request: { model: 'example', input: 'Q' }, response: response([answer]) })).toMatchObject({
      model: 'example',
      messages: ['Q'],
      answers: ['The disk is full.'],
    })
  })

  test('each question starts a round', () => {
    expect(imported([...work, answer, question, said('Still full.')]).answers).toEqual([
      'The disk is full.',
      'Still full.',
    ])
  })

  test.each([
    ['a typed message', said('A leak?', { phase: 'commentary' })],
    ['a message with no type', { role: 'assistant', content: 'A leak?', phase: 'commentary' }],
  ])('commentary in %s is never the answer', (_, remark) => {
    expect(imported([question, remark]).answers).toEqual([''])
    expect(imported([question, remark, answer]).answers).toEqual(['The disk is full.'])
  })

  test("a closing tool's arguments are the answer", () => {
    expect(imported([question, call('final_result', { status: 'completed' })]).answers).toEqual(['host: db'])
  })

  test.each([
    ['a list that ends on a call', work.slice(0, -1)],
    ['a list that ends on a result', work],
    ['a list of calls alone', [thought, call('disk')]],
    ['a lone hosted call', [{ type: 'web_search_call', id: 'w', status: 'completed' }]],
    ['an incomplete message', [question, said('The disk', { status: 'incomplete' })]],
    ['a message in progress', [question, said('The disk', { status: 'in_progress' })]],
    ['a refusal', [question, said('', { content: [{ type: 'refusal', refusal: 'No.' }] })]],
    ['an incomplete closing call', [question, call('final_result', { arguments: '{"ho', status: 'incomplete' })]],
    ['an incomplete response', response([answer], { status: 'incomplete' })],
    ['a cancelled response', response([answer], { status: 'cancelled' })],
    ['a failed response', response([answer], { status: 'failed', error: { code: 'server_error' } })],
  ])('%s has no answer', (_, value) => {
    expect(imported(value)).toMatchObject({ format: 'openai-chat', answers: [''] })
  })

  test('a list of reasoning alone has no rounds, and is no plain answer', () => {
    expect(imported([thought])).toMatchObject({ format: 'openai-chat', rounds: [] })
  })

  test.each([{ type: 'reasoning', steps: ['a'] }, [{ type: 'phone_call', id: '1', status: 'completed' }]])(
    'the answer %j is not taken for an item',
    (value) => {
      expect(imported(value).format).toBe('text')
    },
  )

  test('a reference to a stored item is refused, since it may hide a call', () => {
    expect(() => imported([question, { type: 'item_reference', id: 'fc' }, answer])).toThrow('[1]')
  })
})

describe('calls among Responses API items', () => {
  const callsIn = (...items) => imported([question, ...items, answer]).calls

  test('results are matched by id, in any order', () => {
    const items = [
      call('a'),
      call('b'),
      call('c'),
      output('b', 'Error: down'),
      output('a', [{ type: 'input_text', text: 'up' }]),
    ]
    expect(callsIn(...items).map(({ status, result }) => [status, result])).toEqual([
      ['ok', 'up'],
      ['error', 'Error: down'],
      ['stuck', undefined],
    ])
  })

  test.each(['in_progress', 'incomplete'])('an output that is %s is no result', (status) => {
    expect(callsIn(call('a'), output('a', 'u', { status }))).toMatchObject([{ status: 'stuck' }])
  })

  test.each([
    [{ type: 'custom_tool_call', call_id: '1', name: 'sql', input: 'DROP TABLE t' }, 'sql', 'DROP TABLE t'],
    [{ type: 'apply_patch_call', call_id: '1', operation: { path: 'a.conf' } }, 'apply_patch', { path: 'a.conf' }],
    [{ type: 'web_search_call', id: '1', action: { query: 'ENOSPC' } }, 'web_search', { query: 'ENOSPC' }],
    [{ type: 'file_search_call', id: '1', queries: ['disk'] }, 'file_search', { queries: ['disk'] }],
    [{ type: 'code_interpreter_call', id: '1', code: 'print(1)' }, 'code_interpreter', { code: 'print(1)' }],
    [{ type: 'computer_call', call_id: '1', actions: [{ type: 'wait' }] }, 'computer', { actions: [{ type: 'wait' }] }],
  ])('%j keeps its arguments', (item, name, given) => {
    expect(callsIn(item).map((call) => [call.name, call.arguments])).toEqual([[name, given]])
  })

  test.each([
    [{ type: 'file_search_call', status: 'completed', results: [{ text: 'Runbook' }] }, 'ok', 'Runbook'],
    [{ type: 'code_interpreter_call', status: 'completed', outputs: [{ type: 'logs', logs: '42' }] }, 'ok', '42'],
    [{ type: 'mcp_call', name: 'disk', output: '100%', error: null }, 'ok', '100%'],
    [{ type: 'mcp_call', name: 'disk', output: null, error: 'No route' }, 'error', 'No route'],
    [{ type: 'web_search_call', status: 'failed' }, 'error', ''],
  ])('the hosted call %j holds its own result', (item, status, result) => {
    expect(callsIn({ id: '1', ...item })).toMatchObject([{ status, result: expect.stringContaining(result) }])
  })

  test('a hosted call that is still running is stuck', () => {
    expect(callsIn({ type: 'web_search_call', id: '1', status: 'searching' })).toMatchObject([{ status: 'stuck' }])
  })

  test.each([
    ['completed', 'ok'],
    ['failed', 'error'],
  ])('a patch whose output is %s is %s', (given, status) => {
    const patch = { type: 'apply_patch_call', call_id: '1', status: 'completed', operation: {} }
    expect(callsIn(patch, { type: 'apply_patch_call_output', call_id: '1', status: given })).toMatchObject([{ status }])
  })

  test.each([
    [{ type: 'exit', exit_code: 0 }, 'ok'],
    [{ type: 'exit', exit_code: 1 }, 'error'],
    [{ type: 'timeout' }, 'error'],
  ])('a shell call whose second command ends in %j is %s', (outcome, status) => {
    const chunks = [
      { stdout: 'one', stderr: '', outcome: { type: 'exit', exit_code: 0 } },
      { stdout: '', stderr: 'two', outcome },
    ]
    expect(
      callsIn(
        { type: 'shell_call', call_id: '1', action: { commands: ['df', 'du'] } },
        { type: 'shell_call_output', call_id: '1', output: chunks },
      ),
    ).toMatchObject([{ name: 'shell', status, result: expect.stringMatching(/one.*two/s) }])
  })

  describe('that need approval', () => {
    const tool = { server_label: 'db', name: 'drop', arguments: '{"table":"t"}' }
    const asked = { type: 'mcp_approval_request', id: 'ask', ...tool }
    const decided = (approve) => ({ type: 'mcp_approval_response', approval_request_id: 'ask', approve })
    const ran = { type: 'mcp_call', id: 'run', approval_request_id: 'ask', ...tool, output: 'Dropped' }

    test('one that waits is stuck, and the text before it is no answer', () => {
      expect(imported([question, said('I will drop it.'), asked])).toMatchObject({
        answers: [''],
        outcomes: ['mcp__db__drop stuck'],
      })
    })

    test('one that is denied is a failed attempt', () => {
      expect(callsIn(asked, decided(false))).toMatchObject([{ arguments: { table: 't' }, status: 'error' }])
    })

    test.each([
      ['with', [asked, decided(true), ran]],
      ['without', [decided(true), ran]],
    ])('one that is approved counts once, %s its request in the file', (_, items) => {
      expect(callsIn(...items)).toMatchObject([{ name: 'mcp__db__drop', status: 'ok', result: 'Dropped' }])
    })
  })
})
