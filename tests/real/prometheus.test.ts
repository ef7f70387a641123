// A real Prometheus, against the same questions on its snapshot.
import { execFileSync, spawn } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { freePort } from '../support/cluster.mjs'
import { project, rubric } from '../support/project.ts'
import { serve } from '../support/server.ts'

const NOW = Math.floor(Date.now() / 1000) - 600
const UNTIL = new Date(NOW * 1000).toISOString()
const SERIES = {
  'errors_total{namespace="shop",pod="a"}': (index) => index * index,
  'errors_total{namespace="shop",pod="b"}': (index) => (index % 300) * 7,
  'errors_total{namespace="mail",pod="c"}': (index) => index,
  'job:ratio:5m{note="a \\"quoted\\" \\\\ 库\\nline"}': (index) => ['NaN', '+Inf', '1e-9', '0.1'][index % 4],
  'latency_bucket{le="0.1"}': (index) => index,
  'latency_bucket{le="+Inf"}': (index) => index * 3,
  'up{dsn="postgres://app:first-made-up-pass@db/x"}': () => 1,
  'up{dsn="postgres://app:other-made-up-pass@db/x"}': () => 0,
}
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-test-'))
let [live, url] = []

beforeAll(async () => {
  const lines = Object.entries(SERIES).flatMap(([name, at]) =>
    Array.from(
      { length: 760 },
      (_, index) => `${name} ${at(index)} ${NOW - 15 * (720 - index) + (index % 7) * 0.013}\n`,
    ),
  )
  fs.writeFileSync(path.join(folder, 'samples'), `${lines.join('')}# EOF\n`)
  execFileSync('promtool', ['tsdb', 'create-blocks-from', 'openmetrics', 'samples', 'data'], { cwd: folder })
  url = `http://127.0.0.1:${await freePort()}`
  // The limit makes a freeze ask for its window in parts.
  const flags = [
    '--config.file=/dev/null',
    '--storage.tsdb.path=data',
    '--query.max-samples=1200',
    `--web.listen-address=${url.slice(7)}`,
  ]
  live = spawn('prometheus', flags, { cwd: folder, stdio: 'ignore' })
  await vi.waitFor(async () => expect((await fetch(`${url}/-/ready`)).ok).toBe(true), 60_000)
})
afterAll(() => {
  live.kill('SIGKILL')
  fs.rmSync(folder, { recursive: true, force: true })
})

const ASKING = `for (const route of JSON.parse(process.argv[2])) console.log((await (await fetch(process.env.PROMETHEUS_URL + route)).text()).trim())`
const query = (text, more = '') => `/api/v1/query?query=${encodeURIComponent(text)}${more}`
const range = (text, from, to = NOW) =>
  `/api/v1/query_range?query=${encodeURIComponent(text)}&start=${from}&end=${to}&step=300`

async function frozen(flags = [], files = {}) {
  const p = project({ 'ask.mjs': ASKING, 'cases/A/expected.md': rubric('`says: success`'), ...files })
  const run = await p.cli(['freeze', 'A', '--prometheus', url, '--until', UNTIL, ...flags])
  expect(run.code, run.output).toBe(0)
  const ask = async (routes) => {
    const { stdout, stderr } = await p.start('replayer', ['thaw', 'A', '--', 'node', 'ask.mjs', JSON.stringify(routes)])
      .done
    return Object.assign(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
      { stderr },
    )
  }
  return Object.assign(p, { ask })
}

test('queries and lookups give on the snapshot what they gave at the freeze', async () => {
  const instants = [
    'errors_total{pod="a"}[2h]',
    'job:ratio:5m[10m]',
    'sum by (namespace) (rate(errors_total[5m]))',
    'histogram_quantile(0.2, rate(latency_bucket[5m]))',
    'errors_total offset 1h',
    `errors_total @ ${NOW - 900}`,
    'max_over_time(irate(errors_total{pod="b"}[1m])[30m:1m])',
    'count(up)',
    'time()',
    'absent(nothing)',
    'nothing',
    'sum(',
  ]
  const bounds = `start=${NOW - 7200}&end=${NOW}`
  const others = [
    range('increase(errors_total{pod="b"}[5m])', NOW - 7200),
    `/api/v1/labels?${bounds}`,
    `/api/v1/label/pod/values?${bounds}`,
    `/api/v1/series?match[]=errors_total&${bounds}`,
  ]
  const then = await Promise.all(
    [...instants.map((text) => query(text, `&time=${NOW}`)), ...others].map(async (route) =>
      (await fetch(url + route)).json(),
    ),
  )
  const p = await frozen()
  expect(then.filter(({ status }) => status === 'success')).toHaveLength(then.length - 1)
  expect([...(await p.ask([...instants.map((text) => query(text)), ...others]))]).toEqual(then)
  expect(JSON.stringify(p.tree('fixtures'))).not.toContain('made-up-pass')
  expect((await p.cli(['redact'])).output).toContain('Nothing stored holds text')
})

test('a time, a series or a route that was not frozen is a miss, and the command that is named adds it', async () => {
  const p = await frozen(['--since', '30m', '--match', '{namespace="shop"}', '--match', 'errors_total{pod=~"a|b"}'])
  const misses = [
    query('errors_total{pod="c"}'),
    query('up'),
    query('errors_total{namespace="shop",dsn="postgres://app:made-up-pass-1@db"}'),
    range('errors_total', NOW - 3600),
    range('errors_total', NOW - 60, NOW + 60),
    query('rate(errors_total[1h])'),
    query('errors_total offset 1h'),
    query('errors_total @ 5'),
    query('max_over_time(errors_total[1d:])'),
    '/api/v1/alerts',
    '/api/v1/targets',
    '/api/v1/admin/tsdb/delete_series',
  ]
  const replies = await p.ask([
    query('count(errors_total)'),
    query('errors_total{namespace="shop",pod="z"}'),
    ...misses,
  ])
  expect(replies[0]).toMatchObject({
    data: { result: [{ value: [NOW, '2'] }] },
    warnings: [expect.stringContaining('only the series of')],
  })
  expect(replies[1]).toEqual({ status: 'success', data: { resultType: 'vector', result: [] } })
  expect(replies.slice(2).map(({ error }) => error?.split(':')[0])).toEqual(misses.map(() => 'not in this snapshot'))
  const [, add] = /add it +npx replayer (.*)/.exec(replies.stderr)
  execFileSync('sh', ['-c', `node node_modules/vitest-replayer/dist/src/cli/main.js ${add}`], { cwd: p.root })
  expect((await p.ask([misses[0]]))[0].data.result[0].value).toEqual([NOW, '719'])
})

test("a trial's curl is led to the samples, and its trials share one Prometheus, which ends with the run", async () => {
  const settings = {
    target: { type: 'command', command: ['sh', 'agent.sh'], format: 'text' },
    tools: { commands: ['curl'] },
    trials: 3,
    followUps: 0,
  }
  const p = await frozen([], {
    'replayer.yaml': settings,
    'agent.sh': `curl -s ${url}/api/v1/query -d 'query=time()'; curl -s http://127.0.0.1:1/other; curl ${url}/-/ready 127.0.0.1:1/other; true`,
  })
  const real = execFileSync('sh', ['-c', 'command -v prometheus'], { encoding: 'utf8' }).trim()
  const counting = p.outside('bin/prometheus', `#!/bin/sh\necho $$ >> ${p.home}/starts\nexec ${real} "$@"\n`)
  fs.chmodSync(counting, 0o755)
  const run = await p.start('replayer', ['record'], { PATH: `${path.dirname(counting)}:${process.env.PATH}` }).done
  expect(run.output).toMatch(/1 pass.*answered 3 of 9 calls/s)
  expect(p.read('fixtures/A/trial-3.json')).toContain(`[${NOW},`)
  const [pid, ...more] = fs.readFileSync(`${p.home}/starts`, 'utf8').trim().split('\n')
  expect(more).toEqual([])
  await expect
    .poll(() => (fs.existsSync(`/proc/${pid}`) ? fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8') : ''))
    .toBe('')
})

test('a token from the environment goes to the server, and to no file', async () => {
  const guard = await serve(async ({ path: route, headers }, response) => {
    if (headers.authorization !== 'Bearer made-up-query-token') return response.json(401, { error: 'who are you' })
    const reply = await fetch(url + route)
    response.json(reply.status, await reply.json())
  })
  const p = project()
  const freeze = (env) => p.cli(['freeze', 'A', '--prometheus', guard.url], env)
  expect(await freeze()).toMatchObject({ code: 2, stderr: expect.stringContaining('PROMETHEUS_TOKEN') })
  expect((await freeze({ PROMETHEUS_TOKEN: 'made-up-query-token' })).stdout).toContain('8 series')
  expect(JSON.stringify(p.tree())).not.toContain('query-token')
})
