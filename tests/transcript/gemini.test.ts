import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { sessionsOf } from '../../src/transcript/sessions/gemini.ts'
import { skillsLoadedIn } from '../../src/transcript/skill-loads.ts'
import { breaksOff } from '../../src/transcript/transcript.ts'
import { capture, copyOfScene, linesOf } from './captures.ts'

const Q = 'Why is it slow?'
const HINT = 'Look at the statistics.'
const A = 'Stale statistics.'
const SH = 'run_shell_command'

describe.each(['session', 'stream'])('a %s of Gemini CLI', (kind) => {
  const scene = (name) => capture(`gemini/${name}/${kind}`)

  test.each([
    ['tools', [`${Q} [${SH}:error read_file ${SH}:error write_file:error activate_skill activate_skill:error] ${A}`]],
    ['resume', [`${Q} [${SH}] A lock.`, `${HINT} [${SH}:error] ${A}`]],
    ['compression', [`${Q} [${SH}] A lock.`, `${HINT} [${SH}] ${A}`]],
    ['skill', [`/triage INC-7 [activate_skill] ${A}`]],
    ['api-error', [`${Q} [${SH}]`]],
    ['turn-limit', [`${Q} [${SH}]`]],
    ['killed', [`${Q} [${SH}]`]],
  ])('%s', (name, story) => {
    const read = scene(name)
    expect([read.story, read.unread]).toEqual([story, undefined])
  })

  test('loads only the skill that was found', () => expect(skillsLoadedIn(scene('tools'))).toEqual(['plans']))

  test('counts each reply once over a resume', () =>
    expect(scene('resume').usage).toEqual({ inputTokens: 400, outputTokens: 40, seconds: expect.any(Number) }))
})

test('a stream that is cut at any line has no answer', () => {
  const lines = linesOf('gemini-stream-json')
  expect(lines.slice(1).map((_, end) => breaksOff(capture(lines.slice(0, end + 1))))).not.toContain(false)
})

test('the lone result of `-o json` is an answer that shows no calls, unless it has an error', () => {
  const [result] = linesOf('gemini/json/stream')
  expect(capture([result])).toMatchObject({ story: [`[] ${A}`], showsCalls: false, usage: { inputTokens: 200 } })
  expect(breaksOff(capture([{ ...result, error: { type: 'INVALID_STREAM' } }]))).toBe(true)
})

test("a subagent's calls and tokens come from its own session, and are missed without it", () => {
  expect(capture('gemini/subagent/session')).toMatchObject({
    story: [`${Q} [invoke_agent ^${SH} ^complete_task] ${A}`],
    usage: { inputTokens: 400 },
  })
  for (const kind of ['session', 'stream'])
    expect(capture(linesOf(`gemini/subagent/${kind}`)).unread).toEqual([expect.stringContaining('a subagent')])
})

test('an attached skill is injected, and its text is no part of the prompt', () =>
  expect(capture('gemini/mention/session')).toMatchObject({
    story: [`Follow @.agents/skills/triage/SKILL.md [] ${A}`],
    skillsInjected: ['triage'],
  }))

test('a rewind takes back words and keeps calls', () => {
  expect(capture('gemini/rollback/session').story).toEqual([`${Q} [] A lock.`, `${HINT} [] ${A}`])
  const lines = linesOf('gemini/resume/session')
  const { id } = lines.findLast(({ content }) => content?.[0]?.text === HINT)
  expect(capture([...lines, { $rewindTo: id }]).story).toEqual([`${Q} [${SH}:error ${SH}] A lock.`])
})

test('a session saved as one object, with its messages as a resume rewrites them, reads the same', () => {
  const [header, ...lines] = linesOf('gemini/resume/session')
  const messages = new Map(lines.filter(({ id }) => id).map((message) => [message.id, message]))
  for (const update of lines.flatMap(({ $patch }) => $patch?.updates ?? []))
    Object.assign(messages.get(update.id), update)
  expect(capture([{ ...header, messages: [...messages.values()] }]).rounds).toEqual(capture([header, ...lines]).rounds)
})

test('a reply that stopped at the token limit is no answer, where the session shows it', () => {
  const lines = linesOf('gemini/token-limit/session')
  const reply = lines.findLast(({ type }) => type === 'gemini')
  const notice = { id: 'n', type: 'info', content: '⚠️  Response truncated due to token limits.' }
  for (const sign of [notice, { ...reply, tokens: { output: 536, thoughts: 65_000 } }])
    expect(breaksOff(capture([...lines, sign]))).toBe(true)
})

test("a project's sessions are listed newest first, without another's or a subagent's", () => {
  const home = fs.realpathSync(copyOfScene('gemini/json'))
  const save = (file, time, text = '') => {
    const target = path.join(home, '.gemini/tmp', file)
    fs.mkdirSync(path.dirname(target), { recursive: true })
    fs.writeFileSync(target, text)
    fs.utimesSync(target, time, time)
  }
  expect(sessionsOf(home, { HOME: home })).toEqual([])
  save('shop/.project_root', 1, `${home}-other`)
  save('shop/chats/session-other.jsonl', 9)
  save('shop-1/.project_root', 1, home)
  save('shop-1/chats/session-new.jsonl', 3)
  save('shop-1/chats/parent/agent.jsonl', 4)
  save(`${createHash('sha256').update(home).digest('hex')}/chats/session-old.json`, 2)
  expect(sessionsOf(home, { HOME: home }).map(({ file }) => path.basename(file))).toEqual([
    'session-new.jsonl',
    'session-old.json',
  ])
})
