// `import --last` on what the real clients save, and from inside them.
import { execFile } from 'node:child_process'
import path from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { clientModel } from '../support/client-model.ts'
import { project, put, REPO } from '../support/project.ts'
import { CLIENTS, KEY } from './clients.ts'

/** How a person would start each, with its state moved by a variable. `again` carries on the latest session. */
const BY_HAND = {
  'claude-code': (url, state, again) => ({
    command: ['claude', '--allowedTools', 'Bash', ...(again ? ['-c'] : []), '-p'],
    env: { ...CLIENTS['claude-code'].connect(url).env, CLAUDE_CONFIG_DIR: state },
  }),
  codex: (url, state, again) => ({
    command: [
      ...['codex', 'exec', ...(again ? ['resume', '--last'] : []), '--skip-git-repo-check'],
      ...[
        '-c',
        'sandbox_mode=workspace-write',
        '-c',
        'allow_login_shell=false',
        ...CLIENTS.codex.connect(url).target.args,
      ],
    ],
    env: { SCRIPTED_KEY: KEY, CODEX_HOME: state },
  }),
  gemini: (url, state, again) => ({
    command: ['gemini', '--skip-trust', '-m', 'gemini-2.5-pro', ...(again ? ['--resume', 'latest'] : []), '-p'],
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_HOME: state },
    shell: (command) => ['run_shell_command', { command }],
  }),
  opencode: (url, state, again) => ({
    command: ['opencode', 'run', '--pure', '-m', 'anthropic/claude-sonnet-4-5', ...(again ? ['-c'] : ['--title', 't'])],
    env: { ...CLIENTS.opencode.connect(url).env, XDG_DATA_HOME: state, OPENCODE_DISABLE_MODELS_FETCH: '1' },
  }),
}

test.for(Object.keys(BY_HAND))("%s: it is this project's diagnosis, whoever runs the command", async (type) => {
  const IMPORT = `node ${REPO}/dist/src/cli/main.js import --last ${type} --case INSIDE`
  const shell = BY_HAND[type]('').shell ?? CLIENTS[type].shell
  const model = await clientModel(({ messages, results }) =>
    messages.join().includes('Make it a case') && !results.length ? { calls: [shell(IMPORT)] } : 'The volume is full.',
  )
  onTestFinished(model.close)
  const p = project({ 'replayer.yaml': '', 'api/.keep': '', '../project-old/.keep': '' })
  const state = path.join(p.home, 'moved')
  const settings = {
    security: { auth: { selectedType: 'gemini-api-key' } },
    tools: { allowed: ['run_shell_command(node)'] },
  }
  put(state, { '.gemini/settings.json': settings })
  const PATH = [path.join(process.env.REAL_CLIENTS, 'node_modules/.bin'), process.env.PATH].join(path.delimiter)
  const env = { ...BY_HAND[type](model.url, state).env, PATH, HOME: p.home }
  const ask = (folder, prompt, again) => {
    const [program, ...args] = BY_HAND[type](model.url, state, again).command
    const running = promisify(execFile)(program, [...args, prompt], { cwd: p.at(folder), env })
    running.child.stdin.end()
    return running
  }
  const last = () => p.cli(['import', '--last', type, '--case', 'A'], env)
  const messagesOf = (id) =>
    JSON.parse(p.read(`fixtures/${id}/trial-1.json`)).transcript.rounds.map(({ message }) => message)

  expect((await last()).output).toContain('has no saved session')
  await ask('.', 'Why?')
  await ask('.', 'Make it a case', true)
  expect(model.seen.at(-1).results.join()).toContain('Left out 1 round')
  expect(messagesOf('INSIDE')).toEqual(['Why?'])

  await ask('api', 'Slow?')
  await ask('../project-old', 'Elsewhere?')
  await ask('.', 'Make it a case')
  expect((await last()).output).toMatch(/Passed over[\s\S]*Took the .* of \d{4}-\d\d-\d\d \d\d:\d\d, "Slow\?"/)
  expect([messagesOf('A'), messagesOf('INSIDE')]).toEqual([['Slow?'], ['Slow?']])
})
