import { describe, expect, test } from 'vitest'
import { dataSources } from '../../src/grade/data-sources.ts'
import { type Call, type Json, plainAnswer, type Step, type Transcript } from '../../src/transcript/transcript.ts'
import { type DetectOptions, detect } from '../../src/triage/detectors/detect.ts'

// Every transcript here is illustrative.
const ok = (name: string, result = 'ok', args: Json = {}): Call => ({
  type: 'call',
  name,
  arguments: args,
  status: 'ok',
  result,
})
const failed = (name: string, result: string, args: Json = {}): Call => ({ ...ok(name, result, args), status: 'error' })
const run = (steps: Step[], text?: string): Transcript => ({
  showsCalls: true,
  rounds: [{ message: 'Diagnose it', steps, ...(text && { answer: { text } }) }],
})
const findings = (transcript: Transcript, options: Partial<DetectOptions> = {}) =>
  detect(transcript, { off: [], required: [], scripted: false, ...options })
const origins = (...args: Parameters<typeof findings>) => findings(...args).map(({ origin }) => origin)
const only = (call: Call) => {
  const all = findings(run([call]))
  expect(all).toHaveLength(1)
  return all[0]
}

describe('failed calls', () => {
  test('one fault is one finding that cites every call, the skill and the exact error', () => {
    const gone = (id: string) => failed('tickets', `HTTP 410: v2 is gone (request ${id})`)
    const steps = [ok('load_skill', '', { name: 'triage' }), gone('9c1d77aa'), gone('12345678'), ok('tickets')]
    expect(findings(run(steps, 'Done.'))).toMatchObject([
      {
        origin: 'D1',
        title: 'tickets fails: HTTP 410: v2 is gone',
        cites: 'calls 2 and 3',
        skill: 'triage',
        plan: { observed: 'HTTP 410: v2 is gone (request 9c1d77aa)' },
      },
    ])
  })

  test.each([
    ['timed out after 500 ms', 'timed out after 1m30.5s'],
    ['dial tcp 10.0.0.4:4000: connection refused', 'dial tcp db.internal:3306: connection refused'],
    ['pod api-7d9f8b6c5d-x2vqp is not ready', 'pod api-5c6b7d8f9-bcdfg is not ready'],
    ['2026-01-02T03:04:05Z failed after 1 retry', '2026-11-12 13:14:15 failed after 404 retries'],
    ['job 0b1c2d3e-aaaa-4bbb-8ccc-0123456789ab failed', 'job ffffffff-1111-4222-8333-abcdefabcdef failed'],
    ['HTTP 404 for https://a.example/issue/OPS-1?x=1', 'HTTP 404 for https://b.example/issue/DB-22?x=b'],
    ['{"error":"busy","request_id":"abc"}', '{"request_id":"xyz","error":"busy"}'],
    ['HTTP 500, trace_id=QwErTy', 'HTTP 500, trace_id=zzTop9'],
    ['查询超时，耗时30秒', '查询超时，耗时1500毫秒'],
  ])('%s is the same fault as %s', (a, b) => {
    expect(only(failed('t', a))?.fingerprint).toBe(only(failed('t', b))?.fingerprint)
  })

  test.each([
    ['HTTP 410', 'HTTP 403'],
    ['failed (status 502, took 3s)', 'failed (status 503, took 3s)'],
    ["Unknown column 'p95'", "Unknown column 'p99'"],
    ["Unknown column 'col_1'", "Unknown column 'col_2'"],
    ['ERROR 1105', 'ERROR 9005'],
    ['Traceback (most recent call last):\n  x\nKeyError: a', 'Traceback (most recent call last):\n  x\nTypeError: b'],
  ])('%s is another fault than %s', (a, b) => {
    expect(only(failed('t', a))?.fingerprint).not.toBe(only(failed('t', b))?.fingerprint)
  })

  test.each([
    ['HTTP 401', 'D1', /credential/],
    ['403 Forbidden', 'D1', /may not use/],
    ['HTTP 404', 'D1', /does not exist/],
    ['status 429', 'D1', /rate limit/],
    ['HTTP 500', 'D1', /service behind/],
    ['context deadline exceeded', 'D1', /time limit/],
    ["HTTP 500: Unknown column 'plan'", 'D2', /column/],
    ['字段 plan 不存在', 'D2', /column/],
    ['File does not exist.', 'D2', /path/],
    ['', 'D1', /no known kind/],
  ])('the error "%s" is %s, with a cause of its own', (error, origin, cause) => {
    expect(only(failed('t', error))).toMatchObject({ origin, plan: { cause: expect.stringMatching(cause) } })
  })

  test.each([
    ['kubectl logs api | grep "a|error"', 'Exit code 1'],
    ['kubectl get pods; grep x log', 'Exit code 1\nNAME STATUS\napi Error'],
    ['diff a b', '< error: HTTP 500'],
    ['cd app && npm test', 'Error: expected 1'],
    ["/bin/bash -lc 'ls /opt/x'", 'ls: /opt/x: No such file or directory'],
  ])('the exit code of %s is no fault', (command, result) => {
    expect(origins(run([failed('Bash', result, { command })], 'Done.'))).toEqual([])
  })

  test('a script that fails in a shell is named', () => {
    const call = failed('Bash', 'Exit code 1\nHTTP 410: gone', { command: 'cd x && python3 scripts/jira.py OPS-1' })
    expect(only(call)?.title).toBe('jira.py fails: HTTP 410: gone')
  })

  test.each([
    ['The import failed, and filled the disk.', ['D1', 'D4']],
    ['The disk is full. Jira was unavailable.', ['D1']],
    ['磁盘已满。无法查询历史工单。', ['D1']],
  ])('a lasting failure followed by "%s" gives %j', (answer, expected) => {
    expect(origins(run([ok('metrics'), failed('jira_search', 'HTTP 410')], answer))).toEqual(expected)
  })

  test('a stuck call is found in a transcript that breaks off', () => {
    expect(only({ type: 'call', name: 'logs', arguments: {}, status: 'stuck' })).toMatchObject({
      origin: 'D5',
      severity: 'P1-high',
    })
  })
})

test.each<[string, Call[], string[]]>([
  ['the same result thrice', [ok('schema'), ok('schema'), ok('schema')], ['D3']],
  ['polling', Array(5).fill(ok('get_job', 'pending')), []],
  ['a result that changes', [ok('rows', 'a'), ok('rows', 'a'), ok('rows', 'a'), ok('rows', 'b')], []],
  ['a look after each change', [ok('rows'), ok('apply_patch'), ok('rows'), ok('sleep'), ok('rows')], []],
  ['a placeholder as an argument', [ok('rows', '', { cluster: '{cluster_id}' })], ['D9']],
])('calls that show %s', (_, calls, expected) => {
  expect(origins(run(calls, 'Done.'))).toEqual(expected)
})

test.each([
  ['Root cause: a slow disk.', ['D6']],
  ['慢盘导致了延迟。', ['D6']],
  ['I could not determine the root cause.', []],
  ['Which cluster do you mean?', []],
])('with no evidence, "%s" gives %j', (answer, expected) => {
  expect(origins(run([ok('load_skill', '', { name: 'a' })], answer))).toEqual(expected)
})

const METRICS = ok('metrics', 'node=tikv-10 db=shop table=orders bytes=28991029248 p99=3812ms cpu=0.874 rows=84000312')
test.each([
  ['tikv-10 holds 27 GB of `shop.orders`, with P99 at 3.8 s and CPU at 87%.', []],
  ['导入了 8400 万行。', []],
  ['I recommend a limit of 512 MB on tikv-7.', []],
  ['## Next steps\n- Move it to tikv-7\n```\nkill 99123\n```', []],
  ['The hot node is tikv-1.', ['D7']],
  ['The table is `shop.refunds`.', ['D7']],
  ['Digest 5fe0a1b2c3d4e5f6 is slow.', ['D7']],
  ['内存达到 61.5 GB。', ['D7']],
  ['It is `SELECT a FROM orders WHERE b = ...`', ['D9']],
  ['It is `select a from orders where b in ( ... )`', []],
  ['The cluster {{cluster_name}} is slow.', ['D9']],
  ['Run `kubectl logs <pod-name>`.', []],
])('the answer "%s" gives %j', (answer, expected) => {
  expect(origins(run([METRICS], answer))).toEqual(expected)
})

test("the case's inputs support an identifier", () => {
  expect(origins(run([METRICS], 'The hot node is tikv-1.'), { given: 'TiKV-1 alerts' })).toEqual([])
})

test('skipped sources are one finding, which leaves out one that was tried', () => {
  const required = dataSources({ plan: 'slowquery', logs: 'query_logs', events: 'list_events' })
  expect(
    findings(run([METRICS, failed('slowquery', 'HTTP 500')], 'Done.'), { required, off: ['D1', 'D4'] }),
  ).toMatchObject([{ origin: 'D8', description: 'The agent answered without trying to read logs and events.' }])
})

test('plain text gives no finding about calls', () => {
  expect(origins(plainAnswer('Root cause: tikv-1 used 61 GB.'), { required: dataSources(undefined) })).toEqual([])
})

test.each([
  ["That's wrong, look at the locks.", ['D10']],
  ['You missed the import.', ['D10']],
  ['不对，应该看 TiKV。', ['D10']],
  ['What is wrong with the other node?', []],
  ["No, that's all, thanks.", []],
  ['是不是这个节点的问题？对不对？', []],
])('the message "%s" gives %j, unless it is scripted', (message, expected) => {
  const transcript = run([METRICS], 'Done.')
  transcript.rounds.push({ message, steps: [] })
  expect([origins(transcript), origins(transcript, { scripted: true })]).toEqual([expected, []])
})

test.each(['a', '1', ' ', '(', '`', 'a-', 'a.', '"'])('a megabyte of %j gives bounded findings', (unit) => {
  const text = unit.repeat(1_000_000)
  const all = findings(run([ok('a', text), failed('Bash', text, { command: text }), failed('b', text)], text))
  expect(all.map(({ origin }) => origin)).toContain('D1')
  expect(JSON.stringify(all).length).toBeLessThan(20_000)
})
