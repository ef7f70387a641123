// How each client is driven. `start(args, onEvent)` runs it, and `onEvent` gets each JSON line that it prints.
import { randomUUID } from 'node:crypto'
import { fileURLToPath } from 'node:url'

const MCP = { command: 'node', args: [fileURLToPath(new URL('../../tests/support/mcp-server.mjs', import.meta.url))] }
const KEY = 'made-up-key'

function claudeCode(start) {
  const session = randomUUID()
  let client
  const run = (args, onEvent) => {
    client = start(
      [
        ...['-p', '--output-format', 'stream-json', '--verbose', '--setting-sources', 'project'],
        ...['--allowedTools', 'Bash', 'Skill', 'Agent', 'mcp__db'],
        ...['--strict-mcp-config', '--mcp-config', JSON.stringify({ mcpServers: { db: MCP } })],
        ...[client ? '--resume' : '--session-id', session],
        ...args,
      ],
      onEvent,
    )
  }
  const type = (content) => client.send({ type: 'user', message: { role: 'user', content } })
  return {
    type,
    kill: () => client.kill(),
    ask(prompt, ...args) {
      run(['--permission-mode', 'dontAsk', ...args])
      return client.end(prompt)
    },
    /** Keeps the client open until it has given `results` results. `permit` stands for the person at its prompts. */
    talk(prompt, results, permit) {
      const asking = permit ? ['default', '--permission-prompt-tool', 'stdio'] : ['dontAsk']
      run(
        ['--input-format', 'stream-json', '--replay-user-messages', '--permission-mode', ...asking],
        ({ type, request_id, request }) => {
          if (type === 'result' && --results === 0) client.end()
          if (type !== 'control_request') return
          client.send({
            type: 'control_response',
            response: { subtype: 'success', request_id, response: permit(request) },
          })
        },
      )
      type(prompt)
      return client.ended
    },
  }
}

function codex(start, url) {
  const provider = `name="scripted",base_url="${url}/v1",env_key="SCRIPTED_KEY",wire_api="responses",stream_max_retries=0`
  const settings = [
    'model_provider=scripted',
    `model_providers.scripted={${provider}}`,
    `mcp_servers.db={command="node",args=${JSON.stringify(MCP.args)},default_tools_approval_mode="approve"}`,
    'approval_policy=never',
    'sandbox_mode=workspace-write',
    'allow_login_shell=false',
  ].flatMap((setting) => ['-c', setting])
  let client
  let threadId
  let turnId
  let requests = 0
  const request = (method, params) => client.send({ id: ++requests, method, params })
  const input = (text) => [{ type: 'text', text }]
  const exec = (verb, prompt, args) => {
    client = start(['exec', ...verb, '--json', '--skip-git-repo-check', ...settings, ...args, '-'], (event) => {
      threadId ??= event.thread_id
    })
    return client.end(prompt)
  }
  return {
    type: (text) => request('turn/steer', { threadId, expectedTurnId: turnId, input: input(text) }),
    kill: () => client.kill(),
    ask: (prompt, ...args) => exec(threadId ? ['resume', threadId] : [], prompt, args),
    fork: (prompt) => exec(['fork', threadId], prompt, []),
    /** Only the app server takes a message in mid-turn. What it prints is no transcript. */
    async talk(prompt) {
      client = start(['app-server', ...settings], ({ id, method, result, params }) => {
        if (id === 1) request('thread/start', {})
        if (id === 2) {
          threadId = result.thread.id
          request('turn/start', { threadId, input: input(prompt) })
        }
        if (method === 'turn/started') turnId = params.turn.id
        if (method === 'turn/completed') client.end()
      })
      request('initialize', { clientInfo: { name: 'capture', version: '1' } })
      ;(await client.ended).length = 0
    },
  }
}

export const CLIENTS = {
  'claude-code': {
    program: 'claude',
    env: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' }),
    drive: claudeCode,
    saves: '.claude/projects',
    formats: ['claude-code-stream-json', 'claude-code-session'],
  },
  codex: {
    program: 'codex',
    env: () => ({ SCRIPTED_KEY: KEY }),
    drive: codex,
    saves: '.codex/sessions',
    formats: ['codex-exec-json', 'codex-rollout'],
  },
}
