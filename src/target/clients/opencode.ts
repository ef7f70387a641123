import fs from 'node:fs'
import path from 'node:path'
import { ReplayerError } from '../../system/errors.ts'
import { findProgram } from '../../system/process/programs.ts'
import { errorIn, serverPrefix, withServerNames } from '../../transcript/reading/opencode-part.ts'
import { type Fields, fieldsOf, unpack } from '../../transcript/reading/rows.ts'
import { callsOf, type Json, type Transcript } from '../../transcript/transcript.ts'
import type { ClientTrial, Driver, Launch } from './driver.ts'
import { quoted } from './programs.ts'

const SKILLS = '.opencode/skills'
const SWITCHED_OFF = 'AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD PROJECT_CONFIG EXTERNAL_SKILLS CLAUDE_CODE'.split(' ')
/** None of these writes a file or reaches the web. `invalid` tells the model of a tool that is not there. */
const BUILT_IN = ['read', 'glob', 'grep', 'list', 'task', 'todowrite', 'invalid', 'doom_loop']
const RESTRICTED = /^\S*bash: .*: restricted\b/m

function required(name: string, why: string, { sandbox }: ClientTrial): string {
  const file = findProgram(name, sandbox.env)
  if (file) return file
  throw new ReplayerError(`OpenCode needs ${name} on PATH, ${why}`)
}

/**
 * OpenCode's rules miss a redirection after a pipe or a group, so commands run in a restricted bash, which refuses
 * all that write. It would refuse /dev/null too, so outside quotes that becomes a descriptor which is already open.
 */
function restrictedShell(trial: ClientTrial): string {
  const [bash, sed] = ['bash', 'sed'].map((name) => quoted(required(name, 'to run commands. Install it.', trial)))
  const unquoted = String.raw`^(([^'"\\]|\\.|'[^']*'|"([^"\\]|\\.)*")*)`
  const edits = [
    ':a',
    `s#${unquoted}&> */dev/null#\\1 >\\&9 2>\\&9#`,
    'ta',
    `s#${unquoted}> */dev/null#\\1>\\&9#`,
    'ta',
  ]
  const file = trial.write(
    'bash',
    [
      '#!/bin/sh',
      'for command; do :; done',
      `command=$(printf '%s\\n' "$command" | ${sed} -E ${edits.map((edit) => `-e ${quoted(edit)}`).join(' ')}) || exit`,
      ...trial.hidden.map((name) => `unset ${name}`),
      `PATH=${quoted(trial.bin)} exec ${bash} --noprofile --norc -r -c "$command" 9>/dev/null\n`,
    ].join('\n'),
  )
  fs.chmodSync(file, 0o700)
  return file
}

/** At every start it installs its plugin library in its settings folder, unless that seems to be there. */
function forestallInstall(home: string): void {
  const folder = path.join(home, '.config/opencode')
  fs.mkdirSync(path.join(folder, 'node_modules'), { recursive: true })
  const lock = { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } }
  fs.writeFileSync(path.join(folder, 'package-lock.json'), JSON.stringify(lock))
}

/** The last rule that fits decides. None asks, since a question that nobody answers ends the run. */
function permissions({ programs, tools }: ClientTrial): Json {
  const allowing = (names: string[]): Record<string, string> => Object.fromEntries(names.map((name) => [name, 'allow']))
  return {
    '*': 'deny',
    ...allowing([...BUILT_IN, ...Object.keys(tools.mcp).map((name) => `${serverPrefix(name)}*`)]),
    skill: { '*': 'allow', 'customize-opencode': 'deny' },
    bash: { '*': 'deny', ...allowing(programs.map((name) => `${name} *`)) },
    external_directory: 'deny',
  }
}

function settingsOf(trial: ClientTrial): Json {
  const { sandbox, tools, model, args, hidden, write } = trial
  const blanked = Object.fromEntries(hidden.map((name) => [name, '']))
  const servers = Object.entries(tools.mcp).map(([name, server]) => [
    name,
    'url' in server
      ? { type: 'remote', ...server, oauth: false }
      : { type: 'local', command: [server.command, ...server.args], environment: { ...blanked, ...server.env } },
  ])
  const guide = ['AGENTS.md', 'CLAUDE.md'].map((name) => path.join(sandbox.folder, name)).find(fs.existsSync)
  return {
    provider: fieldsOf(unpack(sandbox.env.OPENCODE_CONFIG_CONTENT)).provider ?? {},
    // With no key it would quietly send the incident to its maker's free models.
    disabled_providers: /\bopencode\//.test([model, ...args].join(' ')) ? [] : ['opencode'],
    instructions: [...(guide ? [guide] : []), ...(tools.briefing ? [write('briefing.md', tools.briefing)] : [])],
    skills: { paths: [path.join(sandbox.folder, SKILLS)] },
    mcp: Object.fromEntries(servers),
    permission: permissions(trial),
    shell: restrictedShell(trial),
    share: 'disabled',
    snapshot: false,
    lsp: false,
    formatter: false,
  }
}

function launch(trial: ClientTrial): Launch {
  const { sandbox, model, args, write } = trial
  required('rg', 'to load a skill, and would download it. Install ripgrep.', trial)
  forestallInstall(sandbox.home)
  // It would put a file in place of `{file:PATH}`, even in a briefing or an argument.
  const settings = JSON.stringify(settingsOf(trial)).replaceAll('{file:', String.raw`\u007bfile:`)
  const fixed = [
    'run',
    '--pure',
    '--format',
    'json',
    '--print-logs',
    '--log-level',
    'WARN',
    ...(model ? ['--model', model] : []),
  ]
  return {
    // With no title, it asks the model for one.
    args: (session) => [...fixed, ...(session ? ['--session', session] : ['--title', 'replayer']), ...args],
    env: {
      ...Object.fromEntries(SWITCHED_OFF.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
      OPENCODE_CONFIG: write('opencode.json', settings),
      OPENCODE_CONFIG_CONTENT: undefined,
      OPENCODE_CONFIG_DIR: undefined,
      OPENCODE_PERMISSION: undefined,
    },
  }
}

/** Only its log tells of a server that it went on without, and of why it could not begin. */
function faultIn({ events, stderr }: { events: Fields[]; stderr: string }): string | undefined {
  const [, name, status] = /server unavailable.*?\bkey=(\S+).*?\bstatus=(\w+)/.exec(stderr) ?? []
  if (name) return `the MCP server ${name} did not start (${status}).`
  // An error that it got over, such as an overflow, still makes it exit with 1.
  const said = events.map(errorIn).findLast(Boolean)
  const logged = said && /\bref=err_\w+ error="((?:[^"\\]|\\.)*)"/.exec(stderr)?.[1]
  if (!logged) return said
  return logged.startsWith('Provider') ? `${logged} (It finds no model of a provider that lacks credentials.)` : logged
}

export const driver: Driver = {
  format: 'opencode-run-json',
  skillsFolder: SKILLS,
  ownFiles: ['.opencode', 'opencode.json', 'opencode.jsonc', 'AGENTS.md', 'CLAUDE.md', 'CONTEXT.md'],
  settingsFiles: /(?:^|\/)opencode\.jsonc?$/,
  unsafeArgs: /--(?:auto|yolo|dangerously-skip-permissions|attach)\b/,
  shellTool: /^bash$/,
  launch,
  sessionIn: (event) => event.sessionID,
  faultIn,
  complete(round, _, { tools }): Transcript {
    for (const call of callsOf(round.rounds))
      if (call.name === 'bash' && RESTRICTED.test(call.result ?? ''))
        Object.assign(call, { status: 'error', refused: true })
    return withServerNames(round, Object.keys(tools.mcp))
  },
}
