// The trajectories here are illustrative: they follow ATIF's shape, and capture no real agent.
import { describe, expect, test } from 'vitest'
import { imported } from './reading.ts'

const trajectory = (trajectory_id, steps, subagent_trajectories = []) => ({
  schema_version: 'ATIF-v1.7',
  trajectory_id,
  agent: { name: trajectory_id, version: '1', model_name: `${trajectory_id}-model` },
  steps: steps.map((step, i) => ({ step_id: i + 1, ...step })),
  subagent_trajectories,
})
const main = (steps, ...subagents) => imported(trajectory('main', steps, subagents))
const user = (message) => ({ source: 'user', message })
const said = (message) => ({ source: 'agent', message, reasoning_content: 'Perhaps a leak.' })
// Ids are unique only within a trajectory, so every call here has the same one unless a test says otherwise.
const calls = (function_name, result, tool_call_id = '1') => ({
  ...said(''),
  tool_calls: [{ tool_call_id, function_name, arguments: { host: 'db' } }],
  ...(result && { observation: { results: [{ source_call_id: tool_call_id, ...result }] } }),
})
const refs = (...ids) => ({ subagent_trajectory_ref: ids.map((trajectory_id) => ({ trajectory_id })) })
const delegates = (...ids) => calls('task', { content: 'Report', ...refs(...ids) })
const helper = trajectory('helper', [user('Look at the disk.'), calls('disk', { content: '100%' }), said('A leak.')])

describe('an ATIF trajectory with embedded subagents', () => {
  test("keeps a subagent's calls where it was called, and none of its words", () => {
    const steps = [
      user('Q'),
      { ...delegates('helper'), message: 'Asking.' },
      calls('logs', { content: 'ENOSPC' }),
      said('A'),
    ]
    const { format, model, rounds } = main(steps, helper)
    const call = (name, result) => ({ type: 'call', name, arguments: { host: 'db' }, status: 'ok', result })
    expect([format, model]).toEqual(['atif', 'main-model'])
    expect(rounds).toEqual([
      {
        message: 'Q',
        steps: [
          { type: 'remark', text: 'Asking.' },
          call('task', 'Report'),
          { ...call('disk', '100%'), subagent: true },
          call('logs', 'ENOSPC'),
        ],
        answer: { text: 'A' },
      },
    ])
  })

  test('puts the calls in the round that refers to them, once', () => {
    const { rounds } = main(
      [user('Q'), delegates('helper'), said('A'), user('Again'), delegates('helper'), said('B')],
      helper,
    )
    expect(rounds.map(({ steps }) => steps.map(({ name }) => name))).toEqual([['task', 'disk'], ['task']])
  })

  test("keeps the calls of a subagent's subagent", () => {
    const middle = trajectory('middle', [delegates('helper'), calls('logs', { content: 'Error: gone' })], [helper])
    expect(main([user('Q'), delegates('middle'), said('A')], middle).outcomes).toEqual([
      'task ok',
      'task ok',
      'disk ok',
      'logs error',
    ])
  })

  test('keeps the calls of a subagent that nothing refers to, and the answer', () => {
    expect(main([user('Q'), said('A')], helper)).toMatchObject({ answers: ['A'], outcomes: ['disk ok'] })
  })

  test('imports when a subagent is in another file', () => {
    const elsewhere = calls('task', { subagent_trajectory_ref: [{ trajectory_path: 'helper.json' }] })
    expect(main([user('Q'), elsewhere, said('A')])).toMatchObject({ answers: ['A'], outcomes: ['task ok'] })
  })

  test('starts no round for a subagent that the system ran before the question', () => {
    const setup = { source: 'system', message: 'Setting up', observation: { results: [refs('helper')] } }
    expect(main([setup, user('Q'), said('A')], helper)).toMatchObject({ answers: ['A'], outcomes: ['disk ok'] })
  })

  test.each([
    ['its closing text', helper],
    ['its closing tool', trajectory('helper', [calls('finish')])],
  ])('has no answer when it ends on a subagent and %s', (_, subagent) => {
    expect(main([user('Q'), delegates('helper')], subagent).answers).toEqual([''])
  })

  test('has no answer when it ends on a handover that names no call', () => {
    const handover = { ...said('Asking.'), observation: { results: [refs('helper')] } }
    expect(main([user('Q'), handover], helper).answers).toEqual([''])
  })

  test('keeps its answer when only a subagent was cut short', () => {
    const cut = { ...trajectory('helper', [calls('disk')]), continued_trajectory_ref: 'next.json' }
    expect(main([user('Q'), said('A')], cut)).toMatchObject({ answers: ['A'], outcomes: ['disk stuck'] })
  })

  test("does not give a subagent's result to the parent's call of the same id", () => {
    expect(main([user('Q'), calls('task')], helper).outcomes).toEqual(['task stuck', 'disk ok'])
  })

  test("does not give a subagent's result to a sibling's call of the same id", () => {
    const hung = trajectory('hung', [calls('logs')])
    expect(main([user('Q'), delegates('hung', 'helper')], hung, helper).outcomes).toEqual([
      'task ok',
      'logs stuck',
      'disk ok',
    ])
  })

  test("does not give the parent's result to a subagent's call, with or without an id", () => {
    const hung = trajectory('hung', [calls('logs')])
    for (const source_call_id of ['1', null]) {
      const steps = [user('Q'), delegates('hung'), calls('disk', { source_call_id, content: '100%' })]
      expect(main(steps, hung).outcomes).toEqual(['task ok', 'logs stuck', 'disk ok'])
    }
  })

  test('counts once a call that a subagent was given as copied context', () => {
    const own = calls('logs', { content: 'ENOSPC' }, '0')
    const copies = [own, calls('earlier', { content: 'x' })].map((step) => ({ ...step, is_copied_context: true }))
    expect(main([user('Q'), own, delegates('helper')], trajectory('helper', copies)).outcomes).toEqual([
      'logs ok',
      'task ok',
      'earlier ok',
    ])
  })

  test('treats sidechain steps as a subagent, with a result that comes in a later step', () => {
    const result = { ...user(''), observation: { results: [{ source_call_id: '1', content: '100%' }] } }
    const side = [user('Look.'), calls('disk'), result, said('A leak.')].map((step) => ({
      ...step,
      extra: { is_sidechain: true },
    }))
    expect(main([user('Q'), said('A'), ...side])).toMatchObject({ answers: ['A'], outcomes: ['disk ok'] })
  })

  test('is refused when a subagent is damaged, with the place', () => {
    expect(() => main([user('Q'), said('A')], trajectory('helper', [calls('')]))).toThrow(
      'subagent_trajectories[0].steps[0].tool_calls[0].function_name',
    )
  })
})
