import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { browserTest, hasChromium } from '../support/browser.ts'
import { benchOn, folderWith, sandboxTest } from '../support/sandbox.ts'
import { serve } from '../support/server.ts'

const PAGE = `<input id="name"><button onclick="out.textContent = 'Hello, ' + document.querySelector('#name').value">Greet</button>
<p id="out"></p><img src="/missing.png"><script>console.error('a noisy widget')</script>`
const SERVER = `require('http').createServer((request, response) => {
  response.writeHead(request.url === '/' ? 200 : 404, { 'content-type': 'text/html' }).end(require('fs').readFileSync('index.html'))
}).listen(process.argv[2], '127.0.0.1')`
const GREET = [{ fill: '#name', value: 'World' }, { click: 'button' }]
const bothTest = hasChromium ? sandboxTest : browserTest

async function browse(plan, options = {}, page = PAGE) {
  const free = await serve(() => {})
  await free.close()
  const whole = { start: `node server.cjs ${new URL(free.url).port}`, url: free.url, stepSeconds: 2, ...plan }
  const bench = await benchOn(
    { folder: folderWith({ 'index.html': page, 'server.cjs': SERVER, 'plan.json': JSON.stringify(whole) }) },
    options,
  )
  return { bench, ...(await bench.sh('browse plan.json')) }
}

bothTest(
  'a plan whose expectations hold exits 0, with text, errors and a screenshot',
  async () => {
    const steps = [
      { goto: '/' },
      ...GREET,
      { press: 'Tab' },
      { expectText: 'Hello, World' },
      { expectNoText: 'Goodbye' },
      { expectVisible: '#out' },
      { screenshot: 'greeting' },
    ]
    const { bench, exitCode, output } = await browse({ steps })
    expect(output).toMatch(/Text of.*Hello, World.*a noisy widget.*missing.png 404/s)
    expect([exitCode, bench.hasBrowser]).toEqual([0, true])
    expect(fs.readFileSync(path.join(bench.folder, '.repro/greeting.png'), 'latin1').slice(1, 4)).toBe('PNG')
  },
  60_000,
)

for (const [name, plan, exitCode, says] of [
  ['a failed expectation', { steps: [...GREET, { expectNoText: 'Hello' }] }, 1, 'FAILED'],
  ['a click on nothing', { steps: [{ click: '#absent' }] }, 126, 'COULD NOT DO'],
  ['an unknown step', { steps: [{ hover: 'a' }] }, 126, 'is not a plan'],
  ['a goto to a file', { steps: [{ goto: 'file:///sandbox/repo/index.html' }] }, 126, 'must stay on'],
  ['a server that ends', { start: 'exit 3' }, 126, 'before it listened'],
]) {
  bothTest(
    `${name} exits ${exitCode}`,
    async () => {
      expect(await browse(plan)).toMatchObject({ exitCode, output: expect.stringContaining(says) })
    },
    60_000,
  )
}

browserTest(
  'without the sandbox, the browser still loads only from 127.0.0.1 and localhost',
  async () => {
    const other = await serve((_request, response) => response.end())
    // Chromium itself takes every name under .localhost to this same server.
    const page = `<p>Ready</p><img src="${other.url}/allowed"><img src="${other.url.replace('127.0.0.1', 'other.localhost')}/refused">`
    expect(await browse({ steps: [{ expectText: 'Ready' }] }, { unsafe: true }, page)).toMatchObject({
      exitCode: 0,
      output: expect.stringContaining('/refused net::ERR_BLOCKED_BY_CLIENT'),
    })
    expect(other.seen.map(({ path }) => path)).toEqual(['/allowed'])
  },
  60_000,
)

test('without Chromium, browse exits 126', async () => {
  const { bench, exitCode } = await browse({}, { unsafe: true, env: { PATH: '' } })
  expect([exitCode, bench.hasBrowser]).toEqual([126, false])
})
