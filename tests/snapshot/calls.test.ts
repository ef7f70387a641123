import http from 'node:http'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { incident, support } from './incident.ts'

test('a call gives its exit code, both streams and every byte again, with the real program gone', async () => {
  const p = incident(`printf 'a\\r\\nb'; echo oops >&2; [ "$1" = bytes ] && printf '\\000\\377\\376'; exit 3`)
  const line = 'db text; echo " $?"; db bytes 2>/dev/null | od -An -tx1'
  const real = await p.capture(line)
  expect(real.stdout).toBe('a\r\nb 3\n 61 0d 0a 62 00 ff fe\n')
  p.heal()
  expect(await p.thaw(line)).toMatchObject({ stdout: real.stdout, stderr: 'oops\n', code: 0 })
})

test('a polled call gives its answers in order and then the last, from the first in each thaw', async () => {
  const p = incident('echo x >> "$COUNT"; wc -l < "$COUNT"')
  await p.capture('db; db; db')
  p.heal()
  for (const _ of [1, 2]) expect((await p.thaw('db; db; db; db')).stdout.match(/\d/g).join('')).toBe('1233')
})

test('input is part of a call that reads it, and a call that reads none takes no line from a loop', async () => {
  const p = incident('if [ "$1" = query ]; then rev; else echo "about $1"; fi')
  const line = `echo abc | db query; printf 'a\\nb\\n' | while read -r name; do db "$name"; done`
  expect((await p.capture(line)).stdout).toBe('cba\nabout a\nabout b\n')
  p.heal()
  expect((await p.thaw(line)).stdout).toBe('cba\nabout a\nabout b\n')
  const missed = await p.thaw('echo xyz | db query')
  expect([missed.code, missed.stdout]).toEqual([125, ''])
})

test('a call that is only alike is a miss, which never runs the program, and the command that is named adds it', async () => {
  const p = incident('echo "$*" | tee -a "$COUNT"')
  await p.capture(`db -e 'show tables' --json '{"a":1,"b":2}'`)
  expect((await p.thaw(`db -e 'show tables' --json '{"b":2,"a":1}'`)).code).toBe(0)
  const missed = await p.thaw(`db -e 'SHOW tables'`)
  expect(missed.stderr).toMatch(/not in this snapshot.*show tables.*answered 0 of 1 call/s)
  expect(p.realCalls()).toHaveLength(1)
  expect(missed.stderr).toContain(`add it   npx replayer thaw A --capture -- db -e 'SHOW tables'`)
})

test('secrets of arguments and output stay off the disk, and the call matches with another password', async () => {
  const p = incident('echo "dsn postgres://app:out-Secret-771@db/x"; printf "\\000token=%s\\n" "$API_TOKEN" >&2')
  await p.capture('db --password=arg-Secret-552 status', { API_TOKEN: 'env-Secret-90331' })
  const stored = JSON.stringify(p.tree('fixtures'))
  expect(stored + atob(/base64\\": \\"([^\\]+)/.exec(stored)[1])).not.toMatch(/Secret-\d/)
  expect((await p.thaw('db --password=another-Pass-1 status')).stdout).toBe('dsn postgres://app:[REDACTED]@db/x\n')
})

test('a bare password that only its command gives away stays off the disk', async () => {
  const p = incident('printf aHVudGVyMi1wdw==')
  await p.capture('db get secret a -o jsonpath={.data.password}')
  expect(JSON.stringify(p.tree('fixtures'))).not.toContain('aHVudGVy')
})

test("a page's cursor is no secret, so another page is a miss", async () => {
  const p = incident('echo page')
  await p.capture('db list --starting-token AbC123xyz789QQ')
  expect((await p.thaw('db list --starting-token XyZ987abc123RR')).code).toBe(125)
})

test("a user's own lines in the snapshot's .gitignore outlast a change", async () => {
  const p = incident('echo "$1"')
  await p.capture('db a')
  p.write({ 'fixtures/A/snapshot/.gitignore': '!*\nprivate/\n' })
  await p.capture('db b')
  expect(p.read('fixtures/A/snapshot/.gitignore')).toContain('private/')
})

test('calls that differ only in what a pattern removes keep their own answers', async () => {
  const p = incident('echo "$1" | wc -c', { redact: ['cust-\\d+'] })
  await p.capture('db cust-1; db cust-222')
  expect(JSON.stringify(p.tree('fixtures'))).not.toContain('cust-')
  expect((await p.thaw('db cust-222; db cust-1; db cust-33; echo $?')).stdout.match(/\d+/g)).toEqual(['9', '7', '125'])
})

test('capturing a call again replaces its answer, and keeps the old snapshot', async () => {
  const p = incident('echo burning')
  await p.capture('db')
  p.heal()
  const [, copy] = /as it was is in (\S+)/.exec((await p.capture('db')).stderr)
  expect(p.read(`${copy}/calls/commands/db.json`)).toContain('burning')
  expect((await p.thaw('db')).stdout).toBe('healed\n')
})

async function httpServer() {
  const results = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'db', version: '1' },
    }),
    'tools/list': () => ({ tools: [{ name: 'slowquery', inputSchema: { type: 'object' } }] }),
    'tools/call': ({ arguments: { column } }) =>
      column === 'decoded_plan'
        ? { content: [{ type: 'text', text: 'TableFullScan' }] }
        : { content: [{ type: 'text', text: `Unknown column ${column}` }], isError: true },
  }
  const server = http.createServer(async (request, response) => {
    if (request.headers.authorization !== 'Bearer made-up-bearer-0123') return response.writeHead(401).end()
    const { id, method, params } = JSON.parse((await text(request)) || '{}')
    if (id === undefined) return response.writeHead(request.method === 'POST' ? 202 : 405).end()
    const outcome = results[method] ? { result: results[method](params) } : { error: { code: -32601, message: 'No' } }
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }))
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, tokenEnv: 'DB_TOKEN' }
}

test.for([
  ['stdio', () => ({ command: ['node', 'server.mjs'] })],
  ['HTTP', httpServer],
])("an MCP server's tools, answers and errors are captured over %s, and served without it", async ([, open]) => {
  const p = incident('', { tools: { mcp: { db: await open() } } })
  p.write({ 'server.mjs': support('mcp-server.mjs'), 'client.mjs': support('mcp-client.mjs') })
  const ask = (...calls) => `node client.mjs db ${calls.map((call) => `slowquery '${JSON.stringify(call)}'`).join(' ')}`
  await p.capture(ask({ column: 'decoded_plan', n: 1 }, { column: 'plan' }), { DB_TOKEN: 'made-up-bearer-0123' })
  p.remove('server.mjs')
  const { stdout } = await p.thaw(
    `${ask()}; ${ask({ n: 1, column: 'decoded_plan' }, { column: 'plan' }, { column: 'x' })}`,
  )
  expect(stdout.trim().split('\n').map(JSON.parse)).toMatchObject([
    { tools: [{ name: 'slowquery' }] },
    { content: [{ text: 'TableFullScan' }] },
    { content: [{ text: 'Unknown column plan' }], isError: true },
    { content: [{ text: expect.stringMatching(/not in this snapshot.*decoded_plan/s) }], isError: true },
  ])
  expect(JSON.stringify(p.tree('fixtures'))).not.toContain('made-up-bearer')
})
