// OpenCode's driver, scenes and what is kept of them. It saves sessions in SQLite, so each is exported.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { QUESTION, TASK } from './scenes.mjs'

const here = (file) => fileURLToPath(new URL(file, import.meta.url))
const ANSWER = 'Stale statistics.'
const HINT = 'Look at the statistics.'

function drive(start) {
  let client
  let session
  return {
    kill: () => client.kill(),
    ask(prompt, ...args) {
      const resume = session ? ['-s', session] : ['--title', 'capture']
      client = start(['run', '--pure', '--format', 'json', ...resume, ...args], (event) => {
        session ??= event.sessionID
      })
      return client.end(prompt)
    },
  }
}

const PROMPTS = [
  /(?<=^The user has specified a rule which prevents you from using this specific tool call\.).*/s,
  /(?<=^Continue if you have next steps|^The previous request exceeded).*/s,
]

function keep({ root, stream, name, program, options }) {
  const cut = (_, value) =>
    typeof value === 'string'
      ? PROMPTS.reduce((text, prompt) => text.replace(prompt, '[cut]'), value)
          .replaceAll(root, '')
          .replaceAll(root.slice(1), '')
      : value
  const write = (file, values) => {
    const target = here(`../../tests/samples/transcripts/${file}`)
    fs.mkdirSync(path.dirname(target), { recursive: true })
    fs.writeFileSync(target, values.map((value) => `${JSON.stringify(value, cut)}\n`).join(''))
  }
  const exported = (id) => JSON.parse(execFileSync(program, ['export', '--pure', id], { ...options, stdio: 'pipe' }))
  const session = exported(stream[0].sessionID)
  write(name ? `opencode/${name}/stream.jsonl` : 'opencode-run-json.jsonl', stream)
  write(name ? `opencode/${name}/session.json` : 'opencode-session.json', [session])
  for (const { tool, state } of session.messages.flatMap(({ parts }) => parts))
    if (tool === 'task')
      write(`opencode/${name}/${state.metadata.sessionId}.json`, [exported(state.metadata.sessionId)])
}

export const client = {
  program: 'opencode',
  env: (url) => ({
    ANTHROPIC_BASE_URL: `${url}/v1`,
    ANTHROPIC_API_KEY: 'made-up-key',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: 'anthropic/claude-sonnet-4-5',
      mcp: { db: { type: 'local', command: ['node', here('../../tests/support/mcp-server.mjs')] } },
      permission: { bash: { 'rm *': 'deny', 'mv *': 'ask' } },
      agent: { brief: { mode: 'primary', steps: 2 } },
    }),
  }),
  drive,
  saves: '.local/share/opencode',
  keep,
}

const call = (...one) => ({ calls: [one] })
const bash = (command, more) => call('bash', { command, description: 'Look', ...more })
const query = (column) => call('db_slowquery', { column })
const twice = (first, ...args) =>
  async function play({ ask }) {
    await ask(first, ...args)
    await ask(HINT)
  }

export const scenes = {
  '': { replies: [{ thinking: 'A lock?', text: 'Let me look.', ...query('plan') }, query('decoded_plan'), ANSWER] },
  tools: {
    replies: [
      { calls: [...bash('cat plan.txt').calls, ['read', { filePath: 'missing.txt' }]] },
      bash('cat missing.txt'),
      bash('rm plan.txt'),
      bash('sleep 5', { timeout: 100 }),
      call('no_such_tool', {}),
      call('skill', { name: 'plans' }),
      call('skill', { name: 'plants' }),
      ANSWER,
    ],
  },
  subagent: {
    replies: [call('task', { description: 'Plan', prompt: TASK, subagent_type: 'general' }), ANSWER],
    subagent: [bash('cat plan.txt'), 'It scans the table.'],
  },
  rounds: { replies: ['A lock.', bash('cat plan.txt'), ANSWER], play: twice('INC-7', '--command', 'triage') },
  'step-limit': {
    replies: [bash('cat plan.txt'), 'The maximum number of steps has been reached. It may be a lock.'],
    play: ({ ask }) => ask(QUESTION, '--agent', 'brief'),
  },
  rejected: { replies: [{ text: ANSWER, ...bash('mv plan.txt old.txt') }] },
  refused: {
    replies: [
      { text: ANSWER, ...bash('cat plan.txt') },
      { status: 400, error: 'The scripted model refuses.' },
    ],
  },
  'token-limit': { replies: [{ text: 'Stale stat', cut: true }] },
  compaction: {
    replies: [
      bash('cat plan.txt'),
      { status: 400, error: 'prompt is too long: 300000 tokens > 200000 maximum' },
      'Summary: a lock.',
      ANSWER,
    ],
  },
  'late-compaction': {
    replies: [
      'A lock.',
      { status: 400, error: 'prompt is too long: 300000 tokens > 200000 maximum' },
      'Summary: a lock.',
      ANSWER,
    ],
    play: twice(QUESTION),
  },
  killed: {
    replies: [
      bash('cat plan.txt'),
      (running) => {
        sleep(2500).then(running.kill)
        return { text: ANSWER, stall: true }
      },
    ],
  },
}
