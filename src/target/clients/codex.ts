import fs from 'node:fs'
import path from 'node:path'
import type { McpServer } from '../../sandbox/toolset.ts'
import { ReplayerError } from '../../system/errors.ts'
import { filesBelow } from '../../system/files/walk.ts'
import { callsOf, flatten, type Json, type Step, type Transcript } from '../../transcript/transcript.ts'
import type { ClientTrial, Driver, Launch, RoundFacts } from './driver.ts'

/** Each of these would give the agent a tool, or reach a service, that `tools` does not list. */
const FEATURES_OFF =
  'apps plugins hooks browser_use computer_use image_generation tool_suggest skill_mcp_dependency_install shell_snapshot daemon_auto_start unbounded_connection_retries'

const BROKEN_SANDBOX = /^(?:bwrap|sandbox-exec): .*/m

/** JSON's strings, numbers and lists are TOML's too. */
function toml(value: Json): string {
  if (value === null || typeof value !== 'object' || Array.isArray(value)) return JSON.stringify(value)
  return `{ ${assignments(value).join(', ')} }`
}

function assignments(table: Record<string, Json>): string[] {
  return Object.entries(table).map(([key, value]) => `${JSON.stringify(key)} = ${toml(value)}`)
}

function serverOf(server: McpServer, env: Record<string, string>): Json {
  const reached: Json =
    'url' in server ? { url: server.url, http_headers: server.headers } : { ...server, env: { ...env, ...server.env } }
  return { ...reached, required: true, startup_timeout_sec: 60, default_tools_approval_mode: 'approve' }
}

function launch(trial: ClientTrial): Launch {
  const { sandbox, tools, model, args, bin, provider, write } = trial
  const home = path.join(sandbox.home, '.codex')
  // A provider that `args` set up has its key among the listed variables.
  const keys = [...args.join(' ').matchAll(/env_key\s*=\s*["']?(\w+)/g)].map(([, name]) => name)
  const network = Object.entries(provider).filter(([name]) => !trial.hidden.includes(name))
  const variables = [...network, ...Object.entries(sandbox.env)].filter(([name]) => !keys.includes(name))
  const env = Object.fromEntries(variables)
  const settings: Record<string, Json> = {
    approval_policy: 'never',
    // Its own sandbox cannot start inside bubblewrap, which already keeps it from writing elsewhere.
    sandbox_mode: sandbox.isConfined ? 'danger-full-access' : 'workspace-write',
    // With no network, a listed program could reach nothing.
    sandbox_workspace_write: { network_access: tools.commands.length > 0, exclude_slash_tmp: true },
    // A login shell would put the machine's whole PATH back.
    allow_login_shell: false,
    shell_environment_policy: { inherit: 'none', set: { ...env, PATH: bin } },
    web_search: 'disabled',
    check_for_update_on_startup: false,
    cli_auth_credentials_store: 'file',
    features: Object.fromEntries(FEATURES_OFF.split(' ').map((name) => [name, false])),
    mcp_servers: Object.fromEntries(Object.entries(tools.mcp).map(([name, server]) => [name, serverOf(server, env)])),
    ...(tools.briefing && { developer_instructions: tools.briefing }),
    ...(provider.OPENAI_BASE_URL && { openai_base_url: provider.OPENAI_BASE_URL }),
    ...(model && { model }),
  }
  // In a file, since a command line would show the servers' tokens to every user of the machine.
  fs.mkdirSync(home, { recursive: true })
  fs.renameSync(write('config.toml', assignments(settings).join('\n')), path.join(home, 'config.toml'))
  return {
    args: (session) => [
      'exec',
      ...args,
      '--json',
      '--skip-git-repo-check',
      ...(session ? ['resume', session] : []),
      '-',
    ],
    env: { CODEX_HOME: home },
  }
}

/**
 * Codex's default model wraps its calls in a script. The calls stand for it, so that they count as any client's do.
 * One that Codex reports no end of was stopped by Codex, and has the script's output as its error.
 */
function withoutScripts(steps: readonly Step[]): Step[] {
  const calls = steps.filter((step) => step.type === 'call')
  const needless = new Set<Step>()
  for (const [at, script] of calls.entries()) {
    if (script.name !== 'exec' || script.status === 'stuck') continue
    const source = flatten(script.arguments)
    const after = calls.slice(at + 1)
    const end = after.findIndex(({ name }) => !source.includes(`.${name.replace(/\W/g, '_')}(`))
    const made = end < 0 ? after : after.slice(0, end)
    for (const call of made)
      if (call.status === 'stuck') Object.assign(call, { status: 'error', result: script.result })
    if (made.length && (script.status === 'ok' || made.some(({ status }) => status === 'error'))) needless.add(script)
  }
  return steps.filter((step) => !needless.has(step))
}

/** The stream leaves out the model's name, what a `$name` loaded, subagents, and commands that Codex stopped. */
function complete(streamed: Transcript, { session, round, read }: RoundFacts, { sandbox }: ClientTrial): Transcript {
  const folder = path.join(sandbox.home, '.codex', 'sessions')
  const file = filesBelow(folder).find((name) => name.endsWith(`-${session}.jsonl`))
  if (!file)
    throw new ReplayerError(
      'Codex saved no rollout, and its stream may lack calls. Take --ephemeral out of "target.args".',
    )
  const saved = read(path.join(folder, file), 'codex-rollout')
  const rounds = saved.rounds.slice(round).map((one) => ({ ...one, steps: withoutScripts(one.steps) }))
  const broken = callsOf(rounds)
    .map(({ result = '' }) => BROKEN_SANDBOX.exec(result)?.[0])
    .find(Boolean)
  if (broken) {
    const remedy = 'It needs user namespaces on Linux, and cannot run inside another sandbox on macOS.'
    throw new ReplayerError(`Codex failed: its own sandbox does not start here (${broken}). ${remedy}`)
  }
  return { ...saved, rounds, usage: streamed.usage ?? saved.usage, usageOf: session }
}

export const driver: Driver = {
  format: 'codex-exec-json',
  skillsFolder: '.agents/skills',
  ownFiles: ['.codex', '.agents', 'AGENTS.md', 'AGENTS.override.md'],
  settingsFiles: /(?:^|\/)\.codex\//,
  unsafeArgs: /--dangerously-[\w-]+|--yolo|danger-full-access/,
  shellTool: /^(?:exec_command|shell(?:_command)?|command_execution)$/,
  launch,
  sessionIn: (event) => (event.type === 'thread.started' ? event.thread_id : undefined),
  complete,
}
