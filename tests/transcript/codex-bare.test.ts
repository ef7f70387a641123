// The rollouts here are illustrative: they follow the format's shape, and capture no real agent.
import { describe, expect, test } from 'vitest'
import { imported } from './reading.ts'

const header = { id: 'a1', timestamp: '2025-06-01T08:00:00.000Z', instructions: 'Be brief.' }
const state = { record_type: 'state' }
const user = (text) => ({ type: 'message', role: 'user', content: [{ type: 'input_text', text }] })
const said = (text) => ({ type: 'message', id: null, role: 'assistant', content: [{ type: 'output_text', text }] })
const thought = { type: 'reasoning', id: 'r', summary: [{ type: 'summary_text', text: 'Perhaps a leak.' }] }
const shell = (call_id) => ({ type: 'function_call', name: 'shell', arguments: '{"command":["df"]}', call_id })
const output = (call_id, output) => ({ type: 'function_call_output', call_id, output })
const exited = (exit_code, output = '') => JSON.stringify({ output, metadata: { exit_code } })
const jsonl = (rows) => rows.map((row) => JSON.stringify(row)).join('\n')
const rollout = (...rows) => imported(jsonl([header, ...rows]))

const run = [
  user('<environment_context>/srv</environment_context>'),
  user('Why do writes fail?'),
  thought,
  said('Checking the disk.'),
  shell('1'),
  output('1', exited(0, '/data 100%')),
  thought,
  said('The disk is full.'),
]

describe('a Codex rollout of bare items', () => {
  test.each([
    ['state rows', [header, state, ...run, state]],
    ['only a header', [header, ...run]],
    ['a header that has no instructions', [{ id: header.id, timestamp: header.timestamp }, ...run]],
  ])('is detected with %s', (_, rows) => {
    expect(imported(jsonl(rows))).toMatchObject({ format: 'codex-rollout', answers: ['The disk is full.'] })
  })

  test('is not seen in an answer that has the fields of a header', () => {
    expect(imported(header).format).toBe('text')
  })

  test('keeps remarks and calls as steps, and drops reasoning and context', () => {
    expect(rollout(state, ...run).rounds).toEqual([
      {
        message: 'Why do writes fail?',
        steps: [
          { type: 'remark', text: 'Checking the disk.' },
          {
            type: 'call',
            name: 'shell',
            arguments: { command: ['df'] },
            status: 'ok',
            result: exited(0, '/data 100%'),
          },
        ],
        answer: { text: 'The disk is full.' },
      },
    ])
  })

  test('has a round for each question', () => {
    expect(rollout(...run, state, user('Since when?'), said('Monday.'))).toMatchObject({
      messages: ['Why do writes fail?', 'Since when?'],
      answers: ['The disk is full.', 'Monday.'],
    })
  })

  test.each([
    ['the question', 2],
    ['the first reasoning', 3],
    ['a call', 5],
    ['a result', 6],
    ['the last reasoning', 7],
  ])('has no answer when it ends after %s', (_, length) => {
    expect(rollout(...run.slice(0, length)).answers).toEqual([''])
  })

  test('is refused when it ends inside a line', () => {
    expect(() => imported(jsonl([header, ...run]).slice(0, -9))).toThrow('line 9')
  })

  test.each([
    [exited(1), 'error'],
    [{ content: 'No.', success: false }, 'error'],
    ['aborted', 'error'],
    ['exec command rejected by user', 'error'],
    ['retry failed: denied', 'error'],
    ['command timed out after 10 milliseconds', 'error'],
    ['unsupported custom tool call: edit', 'error'],
    ['err: "the server is gone"', 'error'],
    ['{"content":[],"isError":true}', 'error'],
    [exited(0, 'retry failed: denied'), 'ok'],
  ])('reads the output %j as %s', (given, status) => {
    expect(rollout(state, user('Q'), shell('1'), output('1', given)).outcomes).toEqual([`shell ${status}`])
  })

  test.each([
    ['call_id', { id: null, call_id: '1' }],
    ['id', { id: '1', call_id: null }],
  ])('gives a local shell call that is known by its %s the status of its output', (_, ids) => {
    const call = { type: 'local_shell_call', ...ids, status: 'completed', action: { type: 'exec', command: ['df'] } }
    expect(rollout(state, user('Q'), call).outcomes).toEqual(['local_shell stuck'])
    expect(rollout(state, user('Q'), call, output('1', exited(2))).calls).toMatchObject([
      { arguments: { command: ['df'] }, status: 'error', result: exited(2) },
    ])
  })
})
