import fs from 'node:fs'
import path from 'node:path'
import type { McpServer } from '../../sandbox/toolset.ts'
import { ReplayerError } from '../../system/errors.ts'
import { filesBelow, statOf } from '../../system/files/walk.ts'
import { textsOf } from '../../transcript/reading/client-lines.ts'
import { fieldsOf, unpack } from '../../transcript/reading/rows.ts'
import type { Json, Transcript } from '../../transcript/transcript.ts'
import type { ClientTrial, Driver, Launch, RoundFacts } from './driver.ts'

/** None of these writes a file or reaches the web. A subagent has no more than its parent. */
const BUILT_IN =
  'activate_skill read_file read_many_files list_directory glob grep_search write_todos update_topic invoke_agent complete_task list_mcp_resources read_mcp_resource'

const HARMLESS = '>&[12]|>/dev/null|> /dev/null'
/**
 * The rest of a command, as JSON spells it, whose only redirections join or drop its outputs.
 * The client drops a rule with `?`, `*` or `+` inside a group.
 */
const WRITES_NOTHING = String.raw`([^"\\<>]|\\.|(${HARMLESS})([ ;|&]|\\n))*(${HARMLESS}|)"`

const [LOG, EVENTS] = ['gemini.log', 'gemini-events.json']

/** The client tries each command of a chain or pipe on these rules. It refuses every redirection that none allows. */
function policy({ programs, tools }: ClientTrial): string {
  const names = [...programs, 'cd']
  const shell = { toolName: 'run_shell_command', decision: 'allow' }
  const anyName = names.map((name) => name.replace(/[^\w-]/g, '\\$&')).join('|')
  const rules: Record<string, Json>[] = [
    { toolName: '*', decision: 'deny', priority: 100 },
    { toolName: BUILT_IN.split(' '), decision: 'allow', priority: 200 },
    ...Object.keys(tools.mcp).map((mcpName) => ({ toolName: '*', mcpName, decision: 'allow', priority: 200 })),
    { ...shell, commandPrefix: names, priority: 200 },
    { ...shell, commandRegex: `(${anyName}) ${WRITES_NOTHING}`, allowRedirection: true, priority: 300 },
  ]
  const lines = rules.flatMap((rule) => [
    '[[rule]]',
    ...Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}`),
  ])
  return lines.join('\n')
}

/** The client keeps from a server any variable that looks secret, unless it is named here, and expands each `$`. */
function serverOf(server: McpServer, { sandbox }: ClientTrial): Json {
  if ('url' in server) return { ...server, type: 'http' }
  const { PATH: _, ...variables } = { ...sandbox.env, ...server.env }
  const env = Object.entries(variables).map(([name, value]) => [name, value.replaceAll('$', '\\$')])
  return { ...server, env: Object.fromEntries(env) }
}

function authType({ GOOGLE_GENAI_USE_VERTEXAI, GEMINI_API_KEY }: Record<string, string>): string {
  if (GOOGLE_GENAI_USE_VERTEXAI === 'true') return 'vertex-ai'
  return GEMINI_API_KEY ? 'gemini-api-key' : 'oauth-personal'
}

function launch(trial: ClientTrial): Launch {
  const { sandbox, tools, model, args, provider, hidden, write } = trial
  const settings = {
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    // Only to this file. Nothing else says why the model stopped.
    telemetry: { enabled: true, target: 'local', outfile: path.join(sandbox.scratch, EVENTS), logPrompts: false },
    security: { auth: { selectedType: authType(provider) } },
    advanced: { ignoreLocalEnv: true },
    hooksConfig: { enabled: false },
    mcpServers: Object.fromEntries(Object.entries(tools.mcp).map(([name, server]) => [name, serverOf(server, trial)])),
  }
  const home = path.join(sandbox.home, '.gemini')
  fs.mkdirSync(path.join(home, 'policies'), { recursive: true })
  fs.renameSync(write('settings.json', JSON.stringify(settings)), path.join(home, 'settings.json'))
  fs.writeFileSync(path.join(home, 'policies', 'tools.toml'), policy(trial))
  if (tools.briefing) fs.writeFileSync(path.join(home, 'GEMINI.md'), tools.briefing)
  return {
    args: (session) => [
      ...['--output-format', 'stream-json'],
      ...(model ? ['--model', model] : []),
      ...(session ? ['--resume', session] : []),
      ...args,
    ],
    env: {
      // In a folder that it does not trust, it loads no skill and starts no server.
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      GEMINI_CLI_NO_RELAUNCH: 'true',
      GEMINI_DEBUG_LOG_FILE: path.join(sandbox.scratch, LOG),
      NO_BROWSER: 'true',
      // It runs before each of the agent's commands.
      BASH_ENV: write('shell.sh', `unset BASH_ENV ${hidden.join(' ')}`),
    },
  }
}

function faultIn(_: unknown, { sandbox }: ClientTrial): string | undefined {
  const [log = '', events = ''] = [LOG, EVENTS]
    .map((name) => path.join(sandbox.scratch, name))
    .map((file) => (statOf(file) ? fs.readFileSync(file, 'utf8') : ''))
  const idle = /\[MCP error\] (.*)/.exec(log)?.[1]
  if (idle) return idle
  const reply = events
    .split(/^(?=\{$)/m)
    .map((text) => fieldsOf(fieldsOf(unpack(text)).attributes))
    .findLast((event) => event['event.name'] === 'gemini_cli.api_response' && event.role === 'main')
  // There is one for each piece of the reply.
  const reason = textsOf(reply?.finish_reasons).find((one) => one !== 'stop')
  return reason && `the model's reply was cut short (finish reason: ${reason}).`
}

/** The stream lacks exit codes, the files that were read and subagents' calls, and keeps a reply that was retried. */
function complete(round: Transcript, { session = '', read }: RoundFacts, { sandbox }: ClientTrial): Transcript {
  const folder = path.join(sandbox.home, '.gemini', 'tmp')
  const name = filesBelow(folder).find((one) => one.endsWith(`-${session.slice(0, 8)}.jsonl`))
  if (!name) throw new ReplayerError('Gemini CLI saved no session. Check that the temporary folder has room.')
  const saved = read(path.join(folder, name), 'gemini-session')
  // Only the stream shows that the client stopped the run, and it may then have taken the round back.
  return round.rounds.at(-1)?.answer ? { ...saved, rounds: saved.rounds.slice(-1), usage: round.usage } : round
}

export const driver: Driver = {
  format: 'gemini-stream-json',
  skillsFolder: '.agents/skills',
  ownFiles: ['.gemini', '.agents', 'GEMINI.md'],
  // A subagent's file can name servers of its own.
  settingsFiles: /(?:^|\/)\.gemini\/(?:settings\.json$|\.env$|(?:policies|extensions|agents)\/)/,
  unsafeArgs: /(?:^| )-[a-z]*y[a-z]*(?= |$)|\byolo\b|\bauto_edit\b/,
  shellTool: /^run_shell_command$/,
  launch,
  sessionIn: (event) => (event.type === 'init' ? event.session_id : undefined),
  faultIn,
  complete,
}
