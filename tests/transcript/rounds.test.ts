import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { buildTranscript, delegated } from '../../src/transcript/reading/rounds.ts'
import { sideFiles } from '../../src/transcript/reading/side-files.ts'
import { unread } from '../../src/transcript/reading/unread.ts'
import { answerText, callsOf } from '../../src/transcript/transcript.ts'

const user = { kind: 'user', text: 'Why?' }
const wake = { kind: 'wake' }
const says = (text) => ({ kind: 'text', text })
const call = (id) => ({ kind: 'call', id, name: 'logs', arguments: {} })
const result = (id, failed = false) => ({ kind: 'result', id, text: `of ${id}`, failed })
const answers = (...entries) => buildTranscript(entries).rounds.map(answerText)
const calls = (...entries) => callsOf(buildTranscript(entries).rounds)

describe('a wake-up', () => {
  test.each([
    ['keeps the conclusion', [call('a'), result('a'), says('It stands.')], 'DNS.\n\nIt stands.'],
    ['keeps it when nothing follows', [], 'DNS.'],
    ['keeps it when the agent ends with no words', [call('a'), result('a'), says('')], 'DNS.'],
    ['leaves no answer when the agent then breaks off', [call('a'), result('a')], ''],
    ['leaves no answer when the model then fails', [{ kind: 'cut' }], ''],
  ])('%s', (_, after, answer) => {
    expect(answers(user, says('DNS.'), wake, ...after)).toEqual([answer])
  })

  test('does not make a conclusion of a remark', () => {
    expect(answers(user, says('Maybe DNS.'), call('a'), result('a'), wake, says('Disk.'))).toEqual(['Disk.'])
  })
})

test('help ends the round unanswered, and a call that was under way still gets its result', () => {
  const entries = [user, call('a'), says('Hm.'), { kind: 'help', text: 'Try DNS.' }, result('a'), says('DNS.')]
  expect(answers(...entries)).toEqual(['', 'DNS.'])
  expect(calls(...entries)).toMatchObject([{ status: 'ok' }])
})

test('a result may come before its call, but a repeated one does not settle the next call with that id', () => {
  expect(calls(user, result('a', true), call('a'))).toMatchObject([{ status: 'error', result: 'of a' }])
  expect(calls(user, call('a'), result('a'), result('a'), call('a')).map(({ status }) => status)).toEqual([
    'ok',
    'stuck',
  ])
})

test("a subagent's calls are marked, and its skills and unread parts are kept", () => {
  const inner = [call('b'), says('Mine.'), { kind: 'skill', name: 'tls' }, unread('a line', 'line 4', 'hook_call')]
  const transcript = buildTranscript([user, call('a'), ...delegated(inner)])
  expect(callsOf(transcript.rounds).map(({ subagent }) => subagent)).toEqual([undefined, true])
  expect(transcript).toMatchObject({ skillsInjected: ['tls'], unread: ['a line of type "hook_call" (line 4)'] })
})

test('each unread kind is described once, and a type that is no name is not repeated', () => {
  const entries = [
    unread('a line', 'line 1', 'x_call'),
    unread('a line', 'line 5', 'x_call'),
    unread('a part', '', 'sk-4f9a77'),
  ]
  expect(buildTranscript(entries).unread).toEqual([
    'a line of type "x_call" (line 1 and 1 more)',
    'a part (the top level)',
  ])
})

test('side files are read from the folder of the imported file, and from nowhere else', () => {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'side-'))
  onTestFinished(() => fs.rmSync(root, { recursive: true }))
  fs.mkdirSync(path.join(root, 'runs/s1/agents'), { recursive: true })
  const files = {
    private: 'x',
    'runs/s1.jsonl': '{}',
    'runs/s1/agents/a.jsonl': '{}\n{}',
    'runs/s1/cut.jsonl': '{}\n{',
  }
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(root, name), text)
  fs.symlinkSync(path.join(root, 'private'), path.join(root, 'runs/s1/link'))
  const beside = sideFiles(path.join(root, 'runs/s1.jsonl'), 1000)
  expect(beside.list(beside.stem)).toEqual(['s1/agents/a.jsonl', 's1/cut.jsonl'])
  expect(beside.rows('s1/agents/a.jsonl')[1].at).toBe('s1/agents/a.jsonl line 2')
  expect(() => beside.rows('s1/cut.jsonl')).toThrow('in s1/cut.jsonl, its JSON is cut short')
  expect(['../private', 's1/link', 'none'].map(beside.text)).toEqual([undefined, undefined, undefined])
})
