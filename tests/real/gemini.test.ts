// What is particular to Gemini CLI.
import http from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { put } from '../support/project.ts'
import { CLIENTS, calling, KEY, team } from './clients.ts'

const { shell } = CLIENTS.gemini
const callsOf = (p) =>
  JSON.parse(p.read('fixtures/A/trial-1.json')).transcript.rounds[0].steps.filter(({ type }) => type === 'call')

/** Gives the client a proxy that lets nothing through, and returns the hosts that it asks for. */
async function watchHosts(p) {
  const hosts = []
  const proxy = http.createServer().on('connect', ({ url }, socket) => {
    hosts.push(url)
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n')
  })
  await new Promise((resolve) => proxy.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => proxy.close())
  Object.assign(p.env, { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`, NO_PROXY: '127.0.0.1' })
  return hosts
}

test('runs chains of listed programs, refuses the rest and all writing, and calls no other host', async () => {
  const commands = {
    'disktool status 2>&1 | head -1': 'ok',
    'cd skills && disktool 2>/dev/null; ls': 'ok',
    "disktool 'used > 1'": 'ok',
    'echo $GEMINI_API_KEY': 'ok',
    'cat db.mjs missing.txt': 'error',
    'disktool && wipetool': 'refused',
    'disktool 2>&1; wipetool': 'refused',
    'disktool | wipetool': 'refused',
    'disktool\nwipetool': 'refused',
    'disktool $(wipetool)': 'refused',
    'disktool > notes.md': 'refused',
    'disktool 2>&1 | cat > notes.md': 'refused',
    'disktool >&2.md': 'refused',
    'sed -i s/a/b/ db.mjs': 'refused',
  }
  const tools = [
    ['write_file', { file_path: 'notes.md', content: 'Full.' }],
    ['google_web_search', { query: 'crash' }],
  ]
  const p = await team('gemini', calling([...Object.keys(commands).map(shell), ...tools]), {
    files: { '.gemini/settings.json': { tools: { allowed: ['run_shell_command', 'write_file'] } } },
    settings: { skills: ['skills', '.gemini/settings.json'] },
  })
  const hosts = await watchHosts(p)
  const run = await p.cli(['record'])
  expect(run.code, run.output).toBe(0)
  const outcomes = callsOf(p).map((call) => [
    call.arguments.command ?? call.name,
    call.refused ? 'refused' : call.status,
  ])
  expect(Object.fromEntries(outcomes)).toEqual({ ...commands, write_file: 'refused', google_web_search: 'refused' })
  expect([p.sent().includes('all wiped'), p.sent().includes(KEY), hosts]).toEqual([false, false, []])
})

test("a subagent's calls are kept, under the same rules", async () => {
  const task = 'Clear the disk.'
  const subagent = calling([shell('wipetool'), ['complete_task', { result: { response: 'I cannot.' } }]])
  const agent = calling([['invoke_agent', { agent_name: 'generalist', prompt: task }]])
  const p = await team('gemini', (asked) => (asked.messages.join().includes(task) ? subagent : agent)(asked))
  await p.cli(['record'])
  expect(callsOf(p)[1]).toMatchObject({ arguments: { command: 'wipetool' }, subagent: true, refused: true })
})

test('a reply that is cut at the token limit, which the client calls a success, is an error', async () => {
  const p = await team('gemini', () => ({ text: 'The volume is full, unless', cut: true }))
  expect((await p.cli(['record'])).output).toContain('cut short (finish reason: length)')
  expect(p.tree('fixtures')).toEqual({})
})

test('a listed program that the client denies is an error', async () => {
  const p = await team('gemini', calling([shell('disktool')]), {
    files: {
      'deny.toml':
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "disktool"\ndecision = "deny"\npriority = 900',
    },
    args: ['--admin-policy', 'deny.toml'],
  })
  expect((await p.cli(['record'])).output).toContain('which "tools" allows: Tool execution denied by policy')
})

test('a server gets its secret variable whole', async () => {
  const p = await team('gemini', () => 'ready', {
    settings: { tools: { mcp: { db: { command: ['node', 'db.mjs'], env: ['DB_PASSWORD'] } } } },
  })
  p.env.DB_PASSWORD = 'pa$word$HOME'
  p.write({ 'db.mjs': `${p.read('db.mjs')}\nif (process.env.DB_PASSWORD !== 'pa$word$HOME') process.exit(1)` })
  expect((await p.cli(['doctor'])).output).toContain('these MCP servers started: db')
})

test("with no key it takes the user's login to Google, and with neither it says how to sign in", async () => {
  const p = await team('gemini', () => 'ready')
  delete p.env.GEMINI_API_KEY
  const hosts = await watchHosts(p)
  expect((await p.cli(['doctor'])).output).toContain('Set GEMINI_API_KEY')
  expect(hosts).toEqual([])
  put(p.home, { '.gemini/oauth_creds.json': { access_token: 'made-up-access', refresh_token: 'made-up-refresh' } })
  expect((await p.cli(['doctor'])).output).not.toContain('made-up-')
  expect(hosts).toContain('oauth2.googleapis.com:443')
})
