import { listed, textOf } from '../../transcript/reading/rows.ts'
import type { Transcript } from '../../transcript/transcript.ts'
import type { ClientTrial, Driver, Launch } from './driver.ts'
import { quoted } from './programs.ts'

/** None of these writes a file or reaches the web. A subagent has no more than its parent. */
const BUILT_IN = 'Bash,Read,Glob,Grep,Skill,Agent,TodoWrite,ListMcpResourcesTool,ReadMcpResourceTool'

function launch({ tools, model, args, programs, bin, hidden, write }: ClientTrial): Launch {
  const servers = Object.entries(tools.mcp).map(([name, server]) => [
    name,
    { type: 'url' in server ? 'http' : 'stdio', ...server },
  ])
  const allowed = [
    ...programs.map((name) => `Bash(${name} *)`),
    ...Object.keys(tools.mcp).map((name) => `mcp__${name}`),
  ]
  const fixed = [
    ...['-p', '--output-format', 'stream-json', '--verbose', '--setting-sources', 'project'],
    ...['--tools', BUILT_IN, '--allowedTools', 'Skill', ...allowed],
    ...['--mcp-config', write('mcp.json', JSON.stringify({ mcpServers: Object.fromEntries(servers) }))],
    ...['--strict-mcp-config', '--permission-mode', 'dontAsk'],
    ...(tools.briefing ? ['--append-system-prompt', tools.briefing] : []),
    ...(model ? ['--model', model] : []),
  ]
  return {
    args: (session) => [...fixed, ...(session ? ['--resume', session] : []), ...args],
    env: {
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
      // It runs before each of the agent's commands.
      CLAUDE_ENV_FILE: write(
        'shell.sh',
        [`export PATH=${quoted(bin)}`, ...hidden.map((name) => `unset ${name}`)].join('\n'),
      ),
    },
  }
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
  faultIn({ events }, { tools }): string | undefined {
    const servers = listed(events.find(({ subtype }) => subtype === 'init') ?? {}, 'mcp_servers')
    const idle = servers.find(({ name, status }) => (textOf(name) ?? '') in tools.mcp && status !== 'connected')
    return idle && `the MCP server ${textOf(idle.name)} did not start (${textOf(idle.status)}).`
  },
  // A message that opens with `/name` loads that skill, and the stream shows nothing of it.
  complete(round, { message, skills }): Transcript {
    const name = /^\/(\S+)/.exec(message)?.[1] ?? ''
    return skills.includes(name) ? { ...round, skillsInjected: [...(round.skillsInjected ?? []), name] } : round
  },
}
