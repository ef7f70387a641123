// What Claude Code and Codex are given and kept from, beyond the contract of every client.
import fs from 'node:fs'
import http from 'node:http'
import path from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { put } from '../support/project.ts'
import { CLIENTS, calling, KEY, team } from './clients.ts'

const TOKEN = 'made-up-server-token'

/** An MCP server over HTTP that answers only with its token. */
async function remoteServer() {
  const results = {
    initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'r', version: '1' } },
    'tools/list': { tools: [{ name: 'query', description: 'Reads a metric', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: 'used=1.00' }] },
  }
  const server = http.createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(403).end()
    if (request.method !== 'POST') return response.writeHead(405).end()
    const { id, method } = JSON.parse(Buffer.concat(await request.toArray()).toString())
    if (id === undefined) return response.writeHead(202).end()
    const outcome = results[method]
      ? { result: results[method] }
      : { error: { code: -32601, message: 'No such method' } }
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }))
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}/mcp`
}

describe.each(['claude-code', 'codex'])('%s', (type) => {
  const client = CLIENTS[type]

  test("a named skill counts and widens nothing, a server gets its token, and no tool gets the provider's key", async () => {
    const url = await remoteServer()
    const calls = [
      client.mcp('remote', 'query', {}),
      client.shell('showenv'),
      client.shell('wipetool now'),
      client.shell('sort -o sorted.txt db.mjs'),
      client.shell('fetcher'),
    ]
    const p = await team(type, calling(calls, 'Nothing.'), {
      settings: { tools: { commands: ['showenv', 'fetcher'], mcp: { remote: { url, tokenEnv: 'REMOTE_TOKEN' } } } },
      files: {
        'cases/A/prompt.md': `${client.mention('crashloop')} Why does the worker crash?`,
        'skills/storage/crashloop/SKILL.md':
          '---\nname: crashloop\ndescription: Crashes.\nallowed-tools: Bash\n---\nRead the disk.\n',
      },
    })
    p.env.REMOTE_TOKEN = TOKEN
    fs.chmodSync(
      p.outside(
        'bin/showenv',
        '#!/bin/sh\nenv; cat /proc/[0-9]*/cmdline | tr "\\0" " " | grep -c server-toke[n]; echo shown\n',
      ),
      0o755,
    )
    fs.chmodSync(
      p.outside(
        'bin/fetcher',
        `#!/usr/bin/env node\nfetch('${url}').then(({ status }) => console.log('reached', status))`,
      ),
      0o755,
    )
    const run = await p.cli(['record'])
    expect(run.code, run.output).toBe(1)
    expect(run.output).toMatch(/refused .*wipetool.*sort -o.*\n.*under "tools"/)
    const { results } = p.model.seen.at(-1)
    expect(results.join('\n')).toMatch(/used=1\.00[\s\S]*\n0\nshown[\s\S]*reached 403/)
    for (const text of [KEY, TOKEN, 'all wiped']) expect(results.join()).not.toContain(text)
    expect(JSON.parse(p.read('fixtures/A/trial-1.json')).transcript.skillsInjected).toEqual(['crashloop'])
    expect(p.read('issues/issues.yaml')).not.toContain('TOOLING')
  })
})

test.each([
  ['a turn limit', ['--max-turns', '1'], /Claude Code failed: Reached maximum number of turns/],
  [
    'a listed tool that is denied',
    ['--disallowedTools', 'Bash(disktool *)'],
    /Claude Code failed: it denied Bash\(command="disktool status"\)/,
  ],
  ['a listed server that is denied', ['--disallowedTools', 'mcp__db'], /Claude Code failed: .*mcp__db/],
])('%s is an error, and no issue', async (_, args, said) => {
  const { shell, mcp } = CLIENTS['claude-code']
  const p = await team(
    'claude-code',
    calling([shell('disktool status'), mcp('db', 'slowquery', { column: 'decoded_plan' })]),
    { args },
  )
  expect((await p.cli(['record'])).output).toMatch(said)
  expect([p.tree('fixtures'), p.tree('issues')]).toEqual([{}, {}])
})

test("Claude Code's subagent has no more than its parent", async () => {
  const { shell } = CLIENTS['claude-code']
  const task = {
    description: 'Look',
    prompt: 'Delegated work.',
    subagent_type: 'general-purpose',
    run_in_background: false,
  }
  const [parent, child] = [
    calling([['Agent', task]]),
    calling([shell('disktool status'), shell('wipetool now')], 'Done.'),
  ]
  const p = await team('claude-code', (asked) =>
    (asked.messages.join().includes('Delegated work.') ? child : parent)(asked),
  )
  const run = await p.cli(['record'])
  expect(run.code, run.output).toBe(0)
  expect(run.output).toMatch(/refused .*wipetool/)
  expect(p.sent()).toContain('no space left')
})

const LOGINS = {
  'claude-code': {
    file: '.claude/.credentials.json',
    content: {
      claudeAiOauth: {
        accessToken: 'made-up-access',
        refreshToken: 'made-up-refresh',
        expiresAt: 4e12,
        scopes: ['user:inference'],
      },
    },
  },
  codex: { file: '.codex/auth.json', content: { auth_mode: 'apikey', OPENAI_API_KEY: 'made-up-access' } },
}

test.each(Object.entries(LOGINS))(
  "%s signs in with the user's login, whose token is never stored",
  async (type, { file, content }) => {
    const p = await team(type, () => 'The volume is full. made-up-access')
    delete p.env.ANTHROPIC_API_KEY
    p.write({ 'replayer.yaml': p.read('replayer.yaml').replace(/env_key=[^,]*/, 'requires_openai_auth=true') })
    if (type === 'claude-code')
      expect((await p.cli(['record'])).output).toMatch(/Not logged in[\s\S]*claude setup-token/)
    put(p.home, { [file]: content })
    const run = await p.cli(['record'])
    expect(run.code, run.output).toBe(0)
    expect(p.model.seen.at(-1).headers.authorization).toBe('Bearer made-up-access')
    expect(JSON.stringify(p.tree())).not.toContain('made-up-access')
    expect(JSON.parse(fs.readFileSync(path.join(p.home, file), 'utf8'))).toEqual(content)
  },
)

test('a `/name` that Claude Code will not run is an error, and loads no skill', async () => {
  const p = await team('claude-code', calling([]), {
    items: ['`loads skill: crashloop`'],
    files: {
      'cases/A/prompt.md': '/crashloop Why does the worker crash?',
      'skills/storage/crashloop/SKILL.md':
        '---\nname: crashloop\ndescription: Crashes\nuser-invocable: false\n---\nLook.',
    },
  })
  const { code, output } = await p.cli(['record'])
  expect(output).toContain('it answered without asking a model')
  expect(code).not.toBe(0)
})

test("all of a run is understood on Codex's own provider, which saves more than any other", async () => {
  const p = await team('codex', calling([CLIENTS.codex.shell('disktool status')]), {
    items: ['`says: volume is full`', '`never calls: $ wipetool`', '`at most: 1 call`'],
    settings: { target: { type: 'codex' } },
  })
  Object.assign(p.env, { OPENAI_BASE_URL: `${p.model.url}/v1`, CODEX_API_KEY: KEY })
  expect((await p.cli(['record'])).stdout).toContain('A: 3 pass')
})
