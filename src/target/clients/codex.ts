import fs from 'node:fs'
import path from 'node:path'
import type { McpServer } from '../../sandbox/toolset.ts'
import { filesBelow } from '../../system/files/walk.ts'
import { userMessageEntries } from '../../transcript/reading/codex-event.ts'
import { type Fields, fieldsOf, textOf, unpack } from '../../transcript/reading/rows.ts'
import type { Json, Transcript } from '../../transcript/transcript.ts'
import type { ClientTrial, Driver, Launch } from './driver.ts'

/** Each of these would give the agent a tool, or reach a service, that `tools` does not list. */
const FEATURES_OFF =
  'apps plugins hooks browser_use computer_use image_generation tool_suggest skill_mcp_dependency_install shell_snapshot daemon_auto_start unbounded_connection_retries'

/** JSON's strings, numbers and lists are TOML's too. */
function toml(value: Json): string {
  if (value === null || typeof value !== 'object' || Array.isArray(value)) return JSON.stringify(value)
  return `{ ${assignments(value).join(', ')} }`
}

function assignments(table: Record<string, Json>): string[] {
  return Object.entries(table).map(([key, value]) => `${JSON.stringify(key)} = ${toml(value)}`)
}

function serverOf(server: McpServer, { sandbox }: ClientTrial): Json {
  const reached: Json =
    'url' in server
      ? { url: server.url, http_headers: server.headers }
      : { ...server, env: { ...sandbox.env, ...server.env } }
  return { ...reached, required: true, startup_timeout_sec: 60, default_tools_approval_mode: 'approve' }
}

function launch(trial: ClientTrial): Launch {
  const { sandbox, tools, model, args, bin, provider, write } = trial
  const home = path.join(sandbox.home, '.codex')
  // A provider that `args` set up has its key among the listed variables.
  const keys = [...args.join(' ').matchAll(/env_key\s*=\s*["']?(\w+)/g)].map(([, name]) => name)
  const network = Object.entries(provider).filter(([name]) => !trial.hidden.includes(name))
  const variables = [...network, ...Object.entries(sandbox.env)].filter(([name]) => !keys.includes(name))
  const settings: Record<string, Json> = {
    approval_policy: 'never',
    sandbox_mode: 'workspace-write',
    // With no network, a listed program could reach nothing.
    sandbox_workspace_write: { network_access: tools.commands.length > 0, exclude_slash_tmp: true },
    // A login shell would put the machine's whole PATH back.
    allow_login_shell: false,
    shell_environment_policy: { inherit: 'none', set: { ...Object.fromEntries(variables), PATH: bin } },
    web_search: 'disabled',
    check_for_update_on_startup: false,
    cli_auth_credentials_store: 'file',
    features: Object.fromEntries(FEATURES_OFF.split(' ').map((name) => [name, false])),
    mcp_servers: Object.fromEntries(Object.entries(tools.mcp).map(([name, server]) => [name, serverOf(server, trial)])),
    ...(tools.briefing && { developer_instructions: tools.briefing }),
    ...(provider.OPENAI_BASE_URL && { openai_base_url: provider.OPENAI_BASE_URL }),
    ...(model && { model }),
  }
  // In a file, since a command line would show the servers' tokens to every user of the machine.
  fs.mkdirSync(home, { recursive: true })
  fs.renameSync(write('config.toml', assignments(settings).join('\n')), path.join(home, 'config.toml'))
  // Codex sets up its helper programs only where its home is outside the temporary folder.
  const TMPDIR = path.join(sandbox.scratch, 'tmp')
  fs.mkdirSync(TMPDIR, { recursive: true })
  return {
    args: (session) => [
      'exec',
      ...args,
      '--json',
      '--skip-git-repo-check',
      ...(session ? ['resume', session] : []),
      '-',
    ],
    env: { CODEX_HOME: home, TMPDIR, CODEX_API_KEY: provider.CODEX_API_KEY ?? provider.OPENAI_API_KEY },
  }
}

/** Only the rollout shows the model's name, and the skills that a `$name` loaded. */
function complete(round: Transcript, { session }: { session?: string }, { sandbox }: ClientTrial): Transcript {
  const folder = path.join(sandbox.home, '.codex', 'sessions')
  const file = filesBelow(folder).find((name) => name.endsWith(`-${session}.jsonl`))
  if (!file) return round
  const lines = fs
    .readFileSync(path.join(folder, file), 'utf8')
    .split('\n')
    .map((line) => fieldsOf(unpack(line)))
  const payloads = (type: string): Fields[] =>
    lines.filter((line) => line.type === type).map(({ payload }) => fieldsOf(payload))
  const skillsInjected = payloads('response_item')
    .filter(({ role }) => role === 'user')
    .flatMap(userMessageEntries)
    .flatMap((entry) => (entry.kind === 'skill' ? entry.name : []))
  return {
    ...round,
    model: textOf(payloads('turn_context').at(-1)?.model),
    ...(skillsInjected.length > 0 && { skillsInjected }),
  }
}

export const driver: Driver = {
  format: 'codex-exec-json',
  skillsFolder: '.agents/skills',
  ownFiles: ['.codex', '.agents', 'AGENTS.md', 'AGENTS.override.md'],
  settingsFiles: /(?:^|\/)\.codex\//,
  unsafeArgs: /--dangerously-[\w-]+|--yolo|danger-full-access/,
  shellTool: /^command_execution$/,
  launch,
  sessionIn: (event) => (event.type === 'thread.started' ? event.thread_id : undefined),
  complete,
}
