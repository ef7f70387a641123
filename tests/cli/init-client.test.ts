import fs from 'node:fs'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { findServers } from '../../src/cli/init-servers.ts'
import { project, skill } from '../support/project.ts'

const GUIDE = skill('disk', 'Run df.')

/** Runs `init` with these programs on PATH. Each leaves a file if it is run. */
async function init(programs, files = {}) {
  const p = project(files)
  for (const name of programs) fs.chmodSync(p.outside(`bin/${name}`, `#!/bin/sh\ntouch '${p.at('ran')}'\n`), 0o755)
  const { code, output } = await p.cli(['init'], { PATH: `${p.at('../bin')}:${process.env.PATH}` })
  expect([code, p.has('ran')], output).toEqual([0, false])
  return { p, output, settings: parse(p.read('replayer.yaml')) }
}

test.for([
  [['claude', 'codex'], {}, 'claude-code', 'claude-code'],
  [['claude', 'codex'], { 'AGENTS.md': 'Be brief.' }, 'codex', 'codex'],
  [['claude', 'codex', 'gemini'], { 'AGENTS.md': 'Be brief.', 'GEMINI.md': 'Be brief.' }, 'gemini', 'codex'],
  [['opencode'], { 'CLAUDE.md': 'Be brief.' }, 'opencode', 'builtin'],
])('with %j and %j, the target is %s and the judge %s', async ([programs, files, target, judge]) => {
  const { p, output, settings } = await init(programs, files)
  expect(settings).toMatchObject({ target: { type: target }, judge: { type: judge } })
  expect(output).toContain(`Its target is ${target}`)
  expect((await p.replay()).outcomes('example')).toEqual(['pass', 'pass', 'pass', 'pass'])
})

test('of two copies of a skill, the client’s own is tracked', async () => {
  const files = ['.claude/skills/disk', '.agents/skills/disk', '.agents/skills/net'].map((at) => [
    `${at}/SKILL.md`,
    GUIDE,
  ])
  const { settings } = await init(['claude'], Object.fromEntries(files))
  expect(settings.skills).toEqual(['.claude/skills', '.agents/skills/net'])
})

test('each client’s MCP servers are copied, and none of their secrets', async () => {
  const { p, output, settings } = await init(['claude'], {
    '.mcp.json': {
      mcpServers: {
        db: { command: 'node', args: ['db.mjs', '--port', '5432'], env: { DB_PASSWORD: 'hunter2' } },
        logs: { type: 'http', url: 'https://logs.example/mcp', headers: { Authorization: 'Bearer hunter2' } },
        dsn: { command: 'pg-mcp', args: ['postgres://app:hunter2@db/shop'] },
        flag: { command: 'x', args: ['--api-key', 'hunter2'] },
        query: { url: 'https://x.example/mcp?k=hunter2' },
        header: { url: 'https://x.example/mcp', headers: { 'X-Key': 'hunter2' } },
        'no name': { command: 'x' },
      },
    },
    '.codex/config.toml': `[mcp_servers.db]\ncommand = "other"\n[mcp_servers.wiki]\nurl = "https://wiki.example"\nbearer_token_env_var = "WIKI"\n`,
    '.gemini/settings.json': '{"mcpServers": {"cut": "hunter2',
    'opencode.json': `{ // Servers\n"mcp": {
      "k8s": { "type": "local", "command": ["k8s-mcp", "--read-only"] },
      "traces": { "type": "remote", "url": "https://traces.example", "headers": { "Authorization": "Bearer {env:TRACES}" } },
      "off": { "command": ["x"], "enabled": false }, }}`,
  })
  expect(settings.tools.mcp).toEqual({
    db: { command: ['node', 'db.mjs', '--port', '5432'], env: ['DB_PASSWORD'] },
    logs: { url: 'https://logs.example/mcp', tokenEnv: 'MCP_LOGS_TOKEN' },
    wiki: { url: 'https://wiki.example', tokenEnv: 'WIKI' },
    k8s: { command: ['k8s-mcp', '--read-only'] },
    traces: { url: 'https://traces.example', tokenEnv: 'TRACES' },
  })
  expect(output + p.read('replayer.yaml')).not.toContain('hunter2')
  expect(output.match(/ is left out/g)).toHaveLength(5)
  expect(output).toContain('.gemini/settings.json cannot be read')
})

test('settings that are there stay, and a judge that is not installed is named', async () => {
  const { p, output } = await init(['claude'], { 'replayer.yaml': 'judge: { type: codex }' })
  expect(p.read('replayer.yaml')).toBe('judge: { type: codex }')
  expect(output).toContain('target: { type: claude-code }')
  expect((await p.cli(['doctor'])).stdout).toMatch(/problem .*Codex is not installed/)
})

test('a server whose command or address holds a password of no known shape is left out', () => {
  const command = (line) => ({ command: line.split(' ') })
  const mcpServers = {
    glued: command('mysql-mcp -u root -phorse'),
    apart: command('mysql-mcp -p horse'),
    flag: command('devops-mcp --pat horse'),
    variable: command('docker run -e GRAFANA_SA=horse image'),
    path: { url: 'https://mcp.example.com/s/Zk_x9Qp-7LmN_aB3d-Ee-horse/mcp' },
    port: command('docker run -p 8080:80 -e GRAFANA_SA image'),
    package: command('npx -y -p @acme/mcp@1.2.3 serve --path logs'),
  }
  const { servers } = findServers(project({ '.mcp.json': { mcpServers } }).root, [], (text) => text)
  expect(Object.keys(servers)).toEqual(['port', 'package'])
})
