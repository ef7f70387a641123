import { type Fields, listed, textOf } from '../../transcript/reading/rows.ts'
import type { Transcript } from '../../transcript/transcript.ts'
import type { ClientTrial, Driver, Launch } from './driver.ts'
import { quoted } from './programs.ts'

/** None of these writes a file or reaches the web. A subagent has no more than its parent. */
const BUILT_IN = 'Bash,Read,Glob,Grep,Skill,Agent,TodoWrite,ListMcpResourcesTool,ReadMcpResourceTool'

/** The keys of front matter with which a skill, a command or a subagent could run more than `tools` lists. */
const GRANTS =
  /^["']?(?:allowed-tools|hooks|permissionMode|mcpServers)["']?[ \t]*:.*\r?\n(?:(?:[ \t#].*|-[ \t].*)?\r?\n)*/gm

function launch({ sandbox, tools, model, args, programs, bin, hidden, write }: ClientTrial): Launch {
  // A server inherits the client's variables.
  const inherited = { ...Object.fromEntries(hidden.map((name) => [name, ''])), PATH: sandbox.env.PATH }
  const servers = Object.entries(tools.mcp).map(([name, server]) => [
    name,
    'url' in server ? { type: 'http', ...server } : { type: 'stdio', ...server, env: { ...inherited, ...server.env } },
  ])
  const allowed = [
    ...programs.map((name) => `Bash(${name} *)`),
    ...Object.keys(tools.mcp).map((name) => `mcp__${name}`),
  ]
  const fixed = [
    ...['-p', '--output-format', 'stream-json', '--verbose', '--setting-sources', 'project'],
    ...['--tools', BUILT_IN, '--allowedTools', 'Skill', ...allowed],
    ...['--mcp-config', write('mcp.json', JSON.stringify({ mcpServers: Object.fromEntries(servers) }))],
    ...['--settings', '{"disableAllHooks":true}', '--strict-mcp-config', '--permission-mode', 'dontAsk'],
    ...(tools.briefing ? ['--append-system-prompt', tools.briefing] : []),
    ...(model ? ['--model', model] : []),
  ]
  return {
    args: (session) => [...fixed, ...(session ? ['--resume', session] : []), ...args],
    env: {
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
      // It retries even a refused key, by default for minutes.
      CLAUDE_CODE_MAX_RETRIES: sandbox.env.CLAUDE_CODE_MAX_RETRIES ?? '6',
      // Or it would begin without a server that is slow to start.
      MCP_CONNECTION_NONBLOCKING: 'false',
      MCP_CONNECT_TIMEOUT_MS: '60000',
      MCP_TIMEOUT: '60000',
      // It runs before each of the agent's commands.
      CLAUDE_ENV_FILE: write(
        'shell.sh',
        [`export PATH=${quoted(bin)}`, ...hidden.map((name) => `unset ${name}`)].join('\n'),
      ),
    },
  }
}

function faultIn({ events }: { events: Fields[] }, { tools }: ClientTrial): string | undefined {
  const start = events.find(({ subtype }) => subtype === 'init') ?? {}
  const servers = listed(start, 'mcp_servers')
  const idle = servers.find(({ name, status }) => (textOf(name) ?? '') in tools.mcp && status !== 'connected')
  if (idle) return `the MCP server ${textOf(idle.name)} did not start (${textOf(idle.status)}).`
  // Asked for a tool that it was told to withhold, it answers as it does to a misspelt one.
  const [offered, results] = [
    JSON.stringify(start.tools ?? []),
    JSON.stringify(events.filter(({ type }) => type === 'user')),
  ]
  const withheld = Object.keys(tools.mcp)
    .map((name) => `mcp__${name}__`)
    .find((prefix) => !offered.includes(prefix) && results.includes(`No such tool available: ${prefix}`))
  if (withheld) return `it offered no tool of a listed server: "No such tool available: ${withheld}…"`
  // It answers a `/name` that it will not run by itself, and calls that a success.
  const end = events.findLast(({ type }) => type === 'result')
  if (end?.subtype === 'success' && JSON.stringify(end.modelUsage) === '{}')
    return `it answered without asking a model: "${textOf(end.result) ?? ''}" Reword the prompt.`
  // It was stopped while it waited to try again.
  const last = events.findLast(({ type }) => type)
  return last?.subtype === 'api_retry'
    ? `it was still retrying after ${last.error_status ?? 'no reply'} (${textOf(last.error)}).`
    : undefined
}

export const driver: Driver = {
  format: 'claude-code-stream-json',
  skillsFolder: '.claude/skills',
  ownFiles: ['.claude', '.mcp.json', 'CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md'],
  settingsFiles: /(?:^|\/)\.claude\/settings(?:\.local)?\.json$/,
  unsafeArgs: /--(?:allow-)?dangerously-skip-permissions|\bbypassPermissions\b|--permission-mode[ =]auto\b/,
  shellTool: /^Bash$/,
  launch,
  sessionIn: (event) => (event.subtype === 'init' ? event.session_id : undefined),
  adaptGuide: (text) => text.replace(/^\uFEFF?---.*\r?\n[\s\S]*?\n---/, (header) => header.replace(GRANTS, '')),
  faultIn,
  // A message that opens with `/name` loads that skill, and the stream shows nothing of it.
  complete(round, { message, skills }): Transcript {
    const name = /^\/(\S+)/.exec(message)?.[1] ?? ''
    return skills.includes(name) ? { ...round, skillsInjected: [...(round.skillsInjected ?? []), name] } : round
  },
}
