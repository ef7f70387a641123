// How Gemini CLI is driven, and its scenes.
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { QUESTION, TASK } from './scenes.mjs'

const ANSWER = 'Stale statistics.'
const HINT = 'Look at the statistics.'
const MCP = { command: 'node', args: [fileURLToPath(new URL('../../tests/support/mcp-server.mjs', import.meta.url))] }

function drive(start) {
  const session = randomUUID()
  let client
  return {
    kill: () => client.kill(),
    ask(prompt, output = 'stream-json') {
      client = start(['-m', 'gemini-2.5-pro', '-o', output, client ? '--resume' : '--session-id', session])
      return client.end(prompt)
    },
  }
}

export const GEMINI = {
  program: 'gemini',
  env: (url) => ({
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: 'made-up-key',
    GEMINI_CLI_TRUST_WORKSPACE: 'true',
    GEMINI_CLI_NO_RELAUNCH: 'true',
  }),
  drive,
  saves: '.gemini/tmp/shop/chats',
  formats: ['gemini-stream-json', 'gemini-session'],
}

const settings = (more) => ({
  '.gemini/settings.json': JSON.stringify({
    security: { auth: { selectedType: 'gemini-api-key' } },
    privacy: { usageStatisticsEnabled: false },
    tools: { allowed: ['activate_skill', 'run_shell_command(cat)'] },
    mcpServers: { db: { ...MCP, trust: true } },
    ...more,
  }),
})
const call = (...one) => ({ calls: [one] })
const shell = (command) => call('run_shell_command', { command })
const query = (column) => call('mcp_db_slowquery', { column })
const twice = async ({ ask }) => {
  for (const prompt of [QUESTION, HINT]) await ask(prompt)
}
const look = { text: 'Let me look.', ...shell('cat plan.txt') }
const SUMMARY = '<state_snapshot>A lock.</state_snapshot>'

const scenes = {
  '': { replies: [{ thinking: 'A lock?', text: 'Let me look.', ...query('plan') }, query('decoded_plan'), ANSWER] },
  tools: {
    replies: [
      { calls: [...shell('cat missing.txt').calls, ['read_file', { file_path: 'plan.txt' }]] },
      shell('rm plan.txt'),
      call('write_file', { file_path: 'notes.md', content: 'Slow.' }),
      call('activate_skill', { name: 'plans' }),
      call('activate_skill', { name: 'plan' }),
      ANSWER,
    ],
  },
  skill: { replies: [call('activate_skill', { name: 'triage' }), ANSWER], play: ({ ask }) => ask('/triage INC-7') },
  mention: { replies: [ANSWER], play: ({ ask }) => ask('Follow @.agents/skills/triage/SKILL.md') },
  resume: { replies: [{ thinking: 'Disks?', ...look }, 'A lock.', shell('cat missing.txt'), ANSWER], play: twice },
  compression: {
    files: { ...settings({ model: { compressionThreshold: 0.05 } }), 'slow.log': 'a slow query, again\n'.repeat(400) },
    replies: [shell('cat slow.log'), 'A lock.', { ...look, tokens: 90_000 }, SUMMARY, SUMMARY, ANSWER],
    play: twice,
  },
  subagent: {
    replies: [call('invoke_agent', { agent_name: 'generalist', prompt: TASK }), ANSWER],
    subagent: [shell('cat plan.txt'), call('complete_task', { result: { response: 'It scans the table.' } })],
  },
  json: { replies: [look, ANSWER], play: ({ ask }) => ask(QUESTION, 'json') },
  'api-error': { replies: [look, { status: 400, error: 'The scripted model refuses.' }] },
  rollback: {
    replies: ['A lock.', { status: 400 }, ANSWER],
    play: async (client) => {
      await twice(client)
      await client.ask(HINT)
    },
  },
  'turn-limit': { files: settings({ model: { maxSessionTurns: 1 } }), replies: [look] },
  'token-limit': { replies: [{ text: 'The cause is stale', cut: true }] },
  killed: {
    replies: [
      shell('cat plan.txt'),
      ({ kill }) => {
        sleep(1500).then(kill)
        return { text: 'A lock.', stall: true }
      },
    ],
  },
}

export const GEMINI_SCENES = Object.fromEntries(
  Object.entries(scenes).map(([name, scene]) => [name, { files: settings(), ...scene }]),
)
