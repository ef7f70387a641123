import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { mayBeTool } from '../../src/rubric/calls/tool-name.ts'
import { capture, copyOfScene, linesOf, pathOf } from './captures.ts'

const Q = 'Why is it slow?'
const A = 'Stale statistics.'
const HINT = 'Look at the statistics.'
const SHELL = 'exec exec_command'
const QUERY = 'mcp__db__slowquery'

const rollout = (scene) => linesOf(`codex/${scene}/session`)
const event = (payload) => ({ type: 'event_msg', payload })
/** As versions wrote it that had no labels on messages and no event for a command. */
const older = (lines) =>
  lines
    .filter(({ payload }) => payload.type !== 'item_completed')
    .map(({ type, payload: { history_mode, internal_chat_message_metadata_passthrough, ...payload } }) => ({
      type,
      payload,
    }))

const SCENES = {
  mcp: [[`${Q} [exec:error ${QUERY}:error exec ${QUERY}] ${A}`], [`[${QUERY}:error ${QUERY}] ${A}`]],
  script: [
    [
      `${Q} [exec:error exec_command exec_command:error exec apply_patch exec:error apply_patch:error exec:error exec_command:error exec] ${A}`,
    ],
    [`[command_execution command_execution:error file_change] ${A}`],
  ],
  'slow-script': [
    [`${Q} [exec:error exec_command:error wait exec exec_command:stuck] ${A}`],
    [`[command_execution:error command_execution:stuck] ${A}`],
  ],
  direct: [
    [`${Q} [exec_command exec_command:error apply_patch] ${A}`],
    [`[command_execution command_execution:error file_change] ${A}`],
  ],
  skill: [[`$triage INC-7 [${SHELL}] ${A}`], [`[command_execution] ${A}`]],
  resume: [
    [`${Q} [] A lock.`, `${HINT} [${SHELL}] ${A}`],
    ['[] A lock.', `[command_execution] ${A}`],
  ],
  fork: [[`${Q} [${SHELL}] A lock.`], ['[command_execution] A lock.', `[] ${A}`]],
  subagent: [[`${Q} [spawn_agent wait_agent ^exec ^exec_command] ${A}`], [`[spawn_agent wait] ${A}`]],
  compaction: [[`${Q} [${SHELL}] ${A}`], [`[command_execution] ${A}`]],
  hint: [[expect.stringMatching(/^Why is it slow\? \[exec.*\]$/), `${HINT} [${SHELL}] ${A}`]],
  'api-error': [[`${Q} [${SHELL}]`], ['[command_execution]']],
  'token-limit': [[`${Q} []`], ['[]']],
  killed: [[`${Q} [${SHELL}]`], ['[command_execution]']],
}

describe('captures', () => {
  test('each is tested', () => {
    expect([...Object.keys(SCENES), 'usage'].sort()).toEqual(fs.readdirSync(pathOf('codex')).sort())
  })

  test.each(Object.keys(SCENES))('%s', (scene) => {
    const [saved, streamed] = SCENES[scene]
    const { story, unread } = capture(`codex/${scene}/session`)
    expect([story, unread]).toEqual([saved, undefined])
    if (!streamed) return
    const stream = capture(`codex/${scene}/stream`)
    expect([stream.story, stream.unread?.length]).toEqual([streamed, scene === 'subagent' ? 1 : undefined])
  })

  test("a script's calls have their own arguments and results, also those that were refused", () => {
    expect(capture('codex/script/session').calls.filter(({ name }) => name !== 'exec')).toMatchObject([
      { arguments: { cmd: 'cat plan.txt' }, result: 'TableFullScan\n' },
      { arguments: { cmd: 'cat missing.txt' }, result: expect.stringContaining('No such file') },
      { arguments: { changes: [{ path: '/shop/plan.txt', type: 'delete' }] } },
      { arguments: '*** Begin Patch\n*** Delete File: plan.txt\n*** End Patch' },
      { arguments: { cmd: 'rm notes.md' }, result: expect.stringContaining('reject command') },
    ])
  })

  test.each(['session', 'stream'])('a ban on apply_patch sees the patch in the %s, and no other call', (file) => {
    const { calls } = capture(`codex/direct/${file}`)
    expect(calls.map(({ name }) => mayBeTool(name, 'apply_patch'))).toEqual([false, false, true])
  })

  test('a skill that $name loads is injected', () => {
    expect(capture('codex/skill/session').skillsInjected).toEqual(['triage'])
  })

  test('a fork begins with the rollout that it came from', () => {
    const name = fs.readdirSync(pathOf('codex/fork')).find((file) => file.startsWith('rollout-'))
    const folder = copyOfScene('codex/fork')
    fs.renameSync(`${folder}/session.jsonl`, `${folder}/rollout-${rollout('fork')[0].payload.id}.jsonl`)
    const fork = `${folder}/${name.replace('.jsonl', '')}`
    expect(capture(fork).story).toEqual([`${Q} [${SHELL}] A lock.`, `${HINT} [] ${A}`])
    expect(capture(linesOf(fork)).unread).toEqual([expect.stringContaining('begins in a rollout')])
  })

  test("a rollout without its subagent's is not read whole", () => {
    expect(capture(rollout('subagent')).unread).toEqual([expect.stringContaining('a subagent whose rollout')])
  })
})

describe('derived from captures', () => {
  test.each(['skill', 'resume', 'compaction'])('an older rollout of %s reads the same', (scene) => {
    expect(capture(older(rollout(scene))).story).toEqual(SCENES[scene][0])
  })

  test.each([
    ['const r = await tools.exec_command({ cmd: "ls" }); text(r.output ?? "")', 'ok'],
    ['if (load("x")) await tools.exec_command({ cmd: "ls" })', 'stuck'],
  ])('in an older rollout, the command of %j is %s', (source, status) => {
    const lines = older(rollout('resume'))
    lines.find(({ payload }) => payload.name === 'exec').payload.input = source
    expect(capture(lines).calls[1]).toMatchObject({ arguments: { cmd: 'ls' }, status })
  })

  test('a turn that was rolled back keeps its calls', () => {
    const again = rollout('token-limit').slice(1, -1)
    const lines = [...rollout('resume'), event({ type: 'thread_rolled_back', num_turns: 1 }), ...again]
    expect(capture([...lines, event({ type: 'task_complete' })]).story[1]).toBe(`${Q} [${SHELL}] The cause is stale`)
  })

  test('a hint before the first reply is help', () => {
    const lines = rollout('hint').filter(
      ({ payload }) => !/^custom_tool|CommandExec/.test(payload.item?.type ?? payload.type),
    )
    expect(capture(lines).story).toEqual([`${Q} []`, `${HINT} [] ${A}`])
  })

  test('a turn that Codex starts itself goes on with the round', () => {
    const lines = rollout('resume').map((line) =>
      JSON.parse(JSON.stringify(line).replaceAll(HINT, '<goal_context>Go on</goal_context>')),
    )
    expect(capture(older(lines)).story).toEqual([`${Q} [${SHELL}] A lock. ${A}`])
  })

  /** The `resume` scene with another script, for which Codex reports nothing. */
  function running(source, state) {
    const lines = rollout('resume').filter(({ payload }) => payload.item?.type !== 'CommandExecution')
    lines.find(({ payload }) => payload.name === 'exec').payload.input = source
    lines.find(({ payload }) => payload.output).payload.output = `Script ${state}\nOutput:\n`
    const { calls, unread } = capture(lines)
    return [
      ...calls.slice(1).map((call) => `${call.name} ${JSON.stringify(call.arguments)} ${call.status}`),
      ...(unread ? ['unread'] : []),
    ]
  }

  test.each([
    ['await tools.exec_command({ cmd: "rm \\"a, b\\"", })', 'failed', ['exec_command {"cmd":"rm \\"a, b\\""} error']],
    ["try { await tools.exec_command({'cmd': `rm a`}) } catch {}", 'completed', ['exec_command {"cmd":"rm a"} stuck']],
    [
      'await tools.write_stdin({ session_id: r.id, chars: "" })',
      'completed',
      ['write_stdin {"session_id":"r.id","chars":""} ok'],
    ],
    ['await tools.exec_command({ cmd })', 'failed', ['exec_command {"cmd":"cmd"} error', 'unread']],
    ['await tools.exec_command({ cmd: "r" + "m" })', 'terminated', [expect.stringContaining('error'), 'unread']],
    ['const { apply_patch: run } = tools; await run(text)', 'failed', ['unread']],
    ['await tools[name]({})', 'failed', ['unread']],
    ['// No tools\ntext("tools")', 'completed', []],
  ])('the script %j, %s, made %j', (source, state, made) => {
    expect(running(source, state)).toEqual(made)
  })

  test.each([
    ['codex-rollout', { type: 'response_item', payload: { type: 'browser_step' } }],
    ['codex-rollout', event({ type: 'item_completed', item: { type: 'RemoteRun', command: 'reboot' } })],
    ['codex-rollout', { type: 'side_turn', payload: { text: 'Disk' } }],
    ['codex-exec-json', { type: 'item.completed', item: { type: 'remote_run', command: 'reboot' } }],
  ])('%s notes the unknown line %j', (name, line) => {
    expect(capture(linesOf(name)).unread).toBeUndefined()
    expect(capture([...linesOf(name), line]).unread).toHaveLength(1)
  })
})
