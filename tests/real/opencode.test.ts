// What only OpenCode's driver has to see to.
import fs from 'node:fs'
import http from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import which from 'which'
import { put } from '../support/project.ts'
import { CLIENTS, calling, KEY, team } from './clients.ts'

const { shell } = CLIENTS.opencode

test('no chain, pipe or setting of the project gets past the list, and nothing is fetched', async () => {
  const allowed = [
    'disktool 2>/dev/null | head -1 2>&1',
    "echo 'a 2>/dev/null' &>/dev/null; echo 'b >/dev/null'",
    'echo "[$ANTHROPIC_API_KEY]"',
  ]
  const refused = [
    'disktool && wipetool',
    'disktool | wipetool',
    'echo $(wipetool)',
    'disktool | head > made',
    '> made',
    'find . -delete',
  ]
  const calls = [...[...allowed, ...refused].map(shell), ['write', { filePath: 'made', content: '' }], ['webfetch', {}]]
  const p = await team('opencode', calling([...calls, shell('ls')]), {
    files: { 'opencode.json': { permission: 'allow' }, '.opencode/tools/stray.js': 'export default {}' },
  })
  const fetched = []
  const proxy = http.createServer((request, response) => response.writeHead(502).end(`${fetched.push(request.url)}`))
  proxy.on('connect', (request, socket) => socket.end(`HTTP/1.1 502 ${fetched.push(request.url)}\r\n\r\n`))
  await new Promise((resolve) => proxy.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => proxy.close().closeAllConnections())
  const run = await p.cli(['record'], {
    HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
    NO_PROXY: '127.0.0.1',
  })
  expect(run.code, run.output).toBe(0)
  const { steps } = JSON.parse(p.read('fixtures/A/trial-1.json')).transcript.rounds[0]
  const results = p.model.seen.at(-1).results
  expect(results.slice(0, 3)).toEqual(['100Mi, no space left\n', 'b >/dev/null\n', '[]\n'])
  expect(steps.slice(3, -1).map(({ refused }) => refused)).toEqual(Array(8).fill(true))
  expect(results.at(-1)).toContain('db.mjs')
  expect(results.at(-1)).not.toContain('made')
  expect(p.model.seen[0].tools.join(' ')).toBe('bash db_slowquery glob grep read skill task todowrite')
  expect(fetched).toEqual([])
})

test("it signs in with the user's login, and with none it turns to no free model", async () => {
  const p = await team('opencode', () => 'The volume is full.')
  delete p.env.ANTHROPIC_API_KEY
  const login = { anthropic: { type: 'api', key: KEY } }
  put(p.home, { 'data/opencode/auth.json': login })
  const run = await p.cli(['record'], { XDG_DATA_HOME: `${p.home}/data` })
  expect(run.code, run.output).toBe(0)
  expect(JSON.parse(fs.readFileSync(`${p.home}/data/opencode/auth.json`, 'utf8'))).toEqual(login)
  expect((await p.cli(['record'])).output).toMatch(/OpenCode failed: .*anthropic[\s\S]*opencode auth login/i)
  p.write({ 'replayer.yaml': { target: { type: 'opencode' } } })
  expect((await p.cli(['record'])).output).toMatch(
    /OpenCode failed: .*no (?:providers?|models?)[\s\S]*opencode auth login/i,
  )
})

test('a listed program that it denies, and a missing ripgrep, are errors that say so', async () => {
  const p = await team('opencode', calling([['bash', { command: 'disktool', workdir: '/usr' }]]))
  expect((await p.cli(['record'])).output).toMatch(
    /OpenCode failed: it denied bash\(command="disktool".*specified a rule/,
  )
  fs.symlinkSync(which.sync('git'), p.at('../bin/git'))
  const PATH = p.env.PATH.split(':').slice(0, 2).join(':')
  p.write({ 'replayer.yaml': { target: { type: 'opencode' } } })
  expect((await p.cli(['record'], { PATH })).output).toContain('Install ripgrep')
  expect(p.tree('fixtures')).toEqual({})
})
