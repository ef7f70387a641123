import { expect, test } from 'vitest'
import { evaluateCheck, parseCheck } from '../../src/rubric/check.ts'
import type { Call, Json, Round } from '../../src/transcript/transcript.ts'

const round = (text: string, steps: Call[] = []): Round => ({ message: 'Why?', steps, answer: { text } })
const call = (name: string, args: Json, status: Call['status'] = 'ok'): Call => ({
  type: 'call',
  name,
  arguments: args,
  status,
  result: status === 'error' ? 'Unknown column' : '',
})

function grade(span: string, rounds: Round[], count = rounds.length, showsCalls = true) {
  const parsed = parseCheck(span)
  if (parsed.type !== 'check') throw new Error(JSON.stringify(parsed))
  return evaluateCheck(parsed.check, { rounds, showsCalls }, count)
}

test.each([
  ...['Says：x', 'NEVER  says: x', 'ｓａｙｓ: x', 'calls:a', 'field: /a=1'].map((span) => [span, 'check']),
  ...['days: 3', 'status: running', 'fields: a, b', '\\says: x', 'int: 4', 'tool_calls: []'].map((s) => [s, 'prose']),
  ...[
    ...['sayz: x', 'nevr says: x', 'say: x', 'call: x', 'match: /x/', 'not says: x', 'never_says: x', 'never says x'],
    ...['never contains: x', 'fields: /a = 1', 'knwon: ISS-1', 'known: soon', 'says:', 'says: ""', 'hint:'],
    ...[
      'matches: x',
      'matches: /(/',
      'matches: /x/q',
      'matches: //',
      'calls: a with',
      'calls: a before',
      'calls: a, b',
    ],
    ...['field: a = 1', 'field: /a =', 'field: /a > 1', 'field: /a != 1', 'field: /a = x ± 1', 'field: /a = 1 ± 5s'],
  ].map((span) => [span, 'problem']),
])('`%s` is read as %s', (span, type) => {
  expect(parseCheck(span).type).toBe(type)
})

test.each([
  ['Stale  statistics on t', '**stale**\n_statistics_ on `t`', true],
  ['tikv-1', 'tikv-10', false],
  ['tikv-1', 'tikv-10 and ＴｉＫＶ－１.', true],
  ['orders', 'orders_archive', false],
  ['orders', '__orders__', true],
  ['decoded_plan', '*decoded\\_plan*', true],
  ['decodedplan', 'decoded_plan and other_plan', false],
  ['_tidb_rowid', 'by _tidb_rowid', true],
  ['select * from t', '**SELECT * FROM t**', true],
  ['select from t', 'SELECT * FROM t', false],
  ['count(*)', 'count(*) or count(*)', true],
  ['4.2', '14.2 4.25 4.2.1 1.4.2', false],
  ['4.2', 'It is 4.2.', true],
  ['200', '1,200', false],
  ['统计信息', '是**统计**信息过期', true],
  ['TiKV', '是TiKV节点', true],
  ["“can't”", 'It can’t', true],
])('`says: %s` in %j is %s', (text, answer, holds) => {
  expect(grade(`says: ${text}`, [round(answer)]).result).toBe(holds ? 'met' : 'unmet')
  expect(grade(`never says: ${text}`, [round(answer)]).result).toBe(holds ? 'unmet' : 'met')
})

test('a quote is verbatim, however far into the answer', () => {
  const answer = `${'**ﬁller**   ㍿ `x`\n'.repeat(500)}It is **Stale** stats.\nMore.`
  expect(grade('says: stale stats', [round(answer)]).quote).toBe('It is **Stale** stats.')
})

const CALLS = [
  call('metrics', { filter: { q: 'a before "b"\nc' } }),
  call('slowquery', { column: 'plan' }, 'error'),
  call('Bash', { command: ['kubectl', 'patch'] }),
  call('logs', {}, 'stuck'),
]

test.each([
  ['calls: m*r*s', 'met'],
  ['calls: metric', 'unmet'],
  ['calls: slowquery', 'unmet'],
  ['calls: logs', 'unmet'],
  ['calls: * with kubectl patch', 'met'],
  ['calls: metrics with filter', 'met'],
  ['calls: metrics with "b" c', 'met'],
  ['calls: metrics with "a before" before bash', 'met'],
  ['calls: bash before metrics', 'unmet'],
  ['calls: metrics before metrics', 'unmet'],
  ['never calls: slowquery with column="plan"', 'unmet'],
  ['never calls: slowquery before logs', 'unmet'],
  ['never calls: restart', 'met'],
])('`%s` is %s', (span, result) => {
  expect(grade(span, [round('Done.', CALLS)]).result).toBe(result)
  expect(grade(span, [round('Done.')], 1, false).result).toBe('error')
})

test('a failure shows what was wanted and what came closest', () => {
  expect(grade('calls: slowquery with decoded_plan', [round('Done.', CALLS)])).toEqual({
    result: 'unmet',
    wanted: 'slowquery with decoded_plan',
    closest: 'call 2, slowquery(column="plan"): Unknown column',
  })
  expect(grade('says: tikv-7', [round('Hello.\nOn tikv-10.')]).closest).toBe('On tikv-10.')
})

const JSON_ANSWER = '{"a b": {"c/d": ["disk full"]}, "n": 4.1, "at": "2026-03-08 02:31:00", "ts": 449348000000000001}'

test.each([
  ['/a b/c~1d/0 = disk full', 'met'],
  ['/a b/c~1d/0 = disk', 'unmet'],
  ['/a b/c~1d = ["disk full"]', 'met'],
  ['/a b/c~1d/length', 'unmet'],
  ['/constructor', 'unmet'],
  ['/n', 'met'],
  ['/n = 4.10', 'met'],
  ['/n = 4.2 ± 0.1', 'met'],
  ['/n = 4.2 +- 0.0999', 'unmet'],
  ['/at = 2026-03-08 02:30:00 ± 60s', 'met'],
  ['/at = 2026-03-08 02:29:59 ± 1m', 'unmet'],
  ['/at = 2026-03-08T10:31:00+08:00 ± 0s', 'met'],
  ['/ts = 449348000000000001', 'met'],
  ['/ts = 449348000000000002', 'unmet'],
])('`field: %s` is %s, bare or fenced', (body, result) => {
  for (const text of [JSON_ANSWER, `\`\`\`sql\nSELECT 1\n\`\`\`\nSo:\n\`\`\`json\n${JSON_ANSWER}\n\`\`\`\nDone.`]) {
    expect(grade(`field: ${body}`, [round(text)]).result).toBe(result)
  }
})

test.each([
  ['field: /a = 1', ['{"a":1}', 'Thanks.'], 'met'],
  ['field: /a = 1', ['{"a":1}', '{"a":2}'], 'unmet'],
  ['field: /a = 1', ['{"a":1}', '{"a":2'], 'unmet'],
  ['never field: /a = 1', ['{"a":1}', '{"a":2}'], 'unmet'],
  ['never field: /a = 1', ['{"a":2}'], 'met'],
  ['never field: /a', ['No JSON.'], 'unmet'],
  ['never says: oom', ['OOM', 'No.'], 'unmet'],
  ['never says: oom', [' '], 'error'],
  ['matches: /^b/gy', ['a', 'b'], 'met'],
  ['matches: /B/', ['b'], 'unmet'],
  ['never matches: /(a+)+$/', [`${'a'.repeat(60)}!`], 'error'],
])('`%s` over the answers %j is %s', (span, answers, result) => {
  expect(
    grade(
      span,
      answers.map((text) => round(text)),
    ).result,
  ).toBe(result)
})

test('later rounds do not count until they are asked for', () => {
  const rounds = [round('Unsure.'), { ...round(''), answer: { text: '', data: { cause: 'disk' } } }]
  expect([1, 2].map((count) => grade('field: /cause = disk', rounds, count).result)).toEqual(['unmet', 'met'])
  expect([1, 2].map((count) => grade('says: disk', rounds, count).result)).toEqual(['unmet', 'met'])
})
