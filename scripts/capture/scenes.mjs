// What the scripted model does in each capture. The incident is illustrative.
//
// A scene's `replies` are given in order, and so are those of its `subagent`, which is known by its task. A reply may be
// a function of the running client. `play` drives the client, and by default asks the question once.
import { setTimeout as sleep } from 'node:timers/promises'

export const QUESTION = 'Why is it slow?'
export const TASK = 'Read the plan.'
const ANSWER = 'Stale statistics.'
const HINT = 'Look at the statistics.'

const skill = (name, body) => `---\nname: ${name}\ndescription: For ${name}\n---\n\n${body}\n`
export const FILES = {
  'plan.txt': 'TableFullScan\n',
  ...Object.fromEntries(
    ['.claude', '.agents'].flatMap((folder) => [
      [`${folder}/skills/triage/SKILL.md`, skill('triage', 'Start with the slow log.')],
      [`${folder}/skills/plans/SKILL.md`, skill('plans', 'Compare the plans.')],
    ]),
  ),
  '.claude/skills/forked/SKILL.md': skill('forked', TASK).replace('description', 'context: fork\ndescription'),
  '.claude/agents/planner.md': skill('planner', 'You read plans.').replace(
    'description',
    'skills: [plans]\ndescription',
  ),
}

const call = (...one) => ({ calls: [one] })
const slowly = (reply) => () => sleep(2500, reply)
const refusal = { status: 400, error: 'The scripted model refuses.' }
const killed = (reply) => (client) => {
  sleep(2500).then(client.kill)
  return reply
}

const bash = (command, more) => call('Bash', { command, ...more })
const query = (column) => call('mcp__db__slowquery', { column })
const agent = (more) => call('Agent', { description: 'Plan', prompt: TASK, subagent_type: 'general-purpose', ...more })

const claudeCode = {
  '': { replies: [{ thinking: 'A lock?', text: 'Let me look.', ...query('plan') }, query('decoded_plan'), ANSWER] },
  tools: {
    replies: [
      { calls: [...bash('cat plan.txt').calls, ['Read', { file_path: 'missing.txt' }]] },
      bash('cat missing.txt'),
      call('Write', { file_path: 'notes.md', content: 'Slow.' }),
      ANSWER,
    ],
  },
  skill: { replies: [call('Skill', { skill: 'plans' }), ANSWER], play: ({ ask }) => ask('/triage INC-7') },
  mention: { replies: [ANSWER], play: ({ ask }) => ask('Follow @.claude/skills/triage/SKILL.md') },
  'unknown-skill': { replies: [ANSWER], play: ({ ask }) => ask('/triag INC-7') },
  'forked-skill': {
    replies: [call('Skill', { skill: 'forked' }), ANSWER],
    subagent: [bash('cat plan.txt'), 'It scans the table.', bash('wc plan.txt'), 'One line.'],
    async play({ ask }) {
      await ask(QUESTION)
      await ask('/forked')
    },
  },
  resume: {
    replies: ['A lock.', bash('cat plan.txt'), ANSWER],
    async play({ ask }) {
      for (const prompt of [QUESTION, '/cost', HINT]) await ask(prompt)
    },
  },
  usage: {
    replies: [{ text: 'Let me ask.', ...agent({ run_in_background: false }) }, 'A lock.', ANSWER],
    subagent: [bash('cat plan.txt'), 'It scans the table.'],
    async play({ ask }) {
      for (const prompt of [QUESTION, HINT]) await ask(prompt)
    },
  },
  rewind: {
    replies: ['A lock.', bash('rm plan.txt'), 'I removed the plan.', ANSWER],
    async play({ ask }) {
      const { uuid } = (await ask(QUESTION)).findLast(({ type }) => type === 'assistant')
      await ask('Fix it.')
      await ask(HINT, '--resume-session-at', uuid)
    },
  },
  subagent: {
    replies: [agent({ subagent_type: 'planner', run_in_background: false }), ANSWER],
    subagent: [bash('cat missing.txt'), bash('cat plan.txt'), 'It scans the table.'],
  },
  'background-subagent': {
    replies: [agent({ run_in_background: true }), ANSWER, 'My conclusion stands.'],
    subagent: [slowly(bash('cat plan.txt')), 'It scans the table.'],
  },
  'wake-up': {
    replies: [
      bash('sleep 2; exit 3', { run_in_background: true }),
      ANSWER,
      bash('cat plan.txt'),
      'My conclusion stands.',
    ],
    play: ({ talk }) => talk(QUESTION, 2),
  },
  'stop-hook': {
    files: {
      '.claude/settings.json': JSON.stringify({
        hooks: {
          Stop: [{ hooks: [{ type: 'command', command: 'test -e seen || { touch seen; echo Check. >&2; exit 2; }' }] }],
        },
      }),
    },
    replies: [ANSWER, bash('cat plan.txt'), 'My conclusion stands.'],
  },
  'large-result': { replies: [bash('yes "slow query on shop.orders, again" | head -1000; cat plan.txt'), ANSWER] },
  compaction: {
    replies: [
      'A lock.',
      '<summary>A lock.</summary>',
      bash('rm plan.txt'),
      'Done.',
      '<summary>Done.</summary>',
      ANSWER,
    ],
    async play({ ask }) {
      for (const prompt of [QUESTION, '/compact', 'Fix it.', '/compact', HINT]) await ask(prompt)
    },
  },
  hint: {
    replies: [
      ({ type }) => {
        type(HINT)
        return bash('sleep 1')
      },
      bash('cat plan.txt'),
      ANSWER,
    ],
    play: ({ talk }) => talk(QUESTION, 1),
  },
  question: {
    replies: [
      call('AskUserQuestion', {
        questions: [
          {
            question: 'Where to look?',
            header: 'Cause',
            multiSelect: false,
            options: ['Locks', 'Disks'].map((label) => ({ label, description: label })),
          },
        ],
      }),
      call('Write', { file_path: 'notes.md', content: 'Slow.' }),
      ANSWER,
    ],
    play: ({ talk }) =>
      talk(QUESTION, 1, ({ tool_name, input }) =>
        tool_name === 'Write'
          ? { behavior: 'deny', message: 'Write nothing.' }
          : { behavior: 'allow', updatedInput: { ...input, answers: { 'Where to look?': HINT } } },
      ),
  },
  structured: {
    replies: [call('StructuredOutput', { cause: 'stale statistics' }), 'Done.'],
    play: ({ ask }) => ask(QUESTION, '--json-schema', '{"type":"object","properties":{"cause":{"type":"string"}}}'),
  },
  'token-limit': { replies: [{ text: 'The cause is stale', cut: true }, 'statistics.'] },
  'api-error': { replies: [{ text: 'Let me look.', ...bash('cat plan.txt') }, refusal, refusal, refusal] },
  'turn-limit': {
    replies: [{ text: 'Let me look.', ...bash('cat plan.txt') }],
    play: ({ ask }) => ask(QUESTION, '--max-turns', '1'),
  },
  killed: { replies: [bash('cat plan.txt'), killed({ text: 'Now the statistics.', stall: true })] },
}

const script = (source) => call('exec', source)
const shell = (cmd) => script(`text((await tools.exec_command(${JSON.stringify({ cmd })})).output)`)
const mcp = (column) => script(`text(await tools.mcp__db__slowquery({ column: '${column}' }))`)
const direct = (column) => call('slowquery', { column }, 'mcp__db')
/** This model calls its tools itself. The default one runs them in a script. */
const withoutScripts = ({ ask }) => ask(QUESTION, '-m', 'gpt-5.5')
const PATCH = '*** Begin Patch\n*** Delete File: plan.txt\n*** End Patch'

const codex = {
  '': {
    replies: [{ thinking: 'A lock?', text: 'Let me look.', ...direct('plan') }, direct('decoded_plan'), ANSWER],
    play: withoutScripts,
  },
  mcp: { replies: [mcp('plan'), mcp('decoded_plan'), ANSWER] },
  script: {
    replies: [
      script("for (const name of ['plan', 'missing']) text(await tools.exec_command({ cmd: 'cat ' + name + '.txt' }))"),
      script(`text(await tools.apply_patch(${JSON.stringify(PATCH)}))`),
      script(`text(await tools.apply_patch(${JSON.stringify(PATCH)}))`),
      script("await tools.exec_command({ cmd: 'rm notes.md', sandbox_permissions: 'require_escalated' })"),
      script('text(6 * 7)'),
      ANSWER,
    ],
  },
  'slow-script': {
    replies: [
      script(`// @exec: {"yield_time_ms": 300}\ntext(await tools.exec_command({ cmd: 'sleep 1; exit 3' }))`),
      call('wait', { cell_id: '1' }),
      script("text(await tools.exec_command({ cmd: 'sleep 60', yield_time_ms: 300 }))"),
      ANSWER,
    ],
  },
  direct: {
    replies: [
      call('exec_command', { cmd: 'cat plan.txt' }),
      call('exec_command', { cmd: 'cat missing.txt' }),
      call('apply_patch', PATCH),
      ANSWER,
    ],
    play: withoutScripts,
  },
  skill: { replies: [shell('cat .agents/skills/plans/SKILL.md'), ANSWER], play: ({ ask }) => ask('$triage INC-7') },
  resume: {
    replies: ['A lock.', shell('cat plan.txt'), ANSWER],
    async play({ ask }) {
      for (const prompt of [QUESTION, HINT]) await ask(prompt)
    },
  },
  usage: {
    replies: ['A lock.', shell('cat plan.txt'), ANSWER],
    async play({ ask }) {
      for (const prompt of [QUESTION, HINT]) await ask(prompt)
    },
  },
  fork: {
    replies: [shell('rm plan.txt'), 'A lock.', ANSWER],
    async play({ ask, fork }) {
      await ask(QUESTION)
      await fork(HINT)
    },
  },
  subagent: {
    replies: [
      call('spawn_agent', { task_name: 'plan', message: TASK }, 'collaboration'),
      call('wait_agent', {}, 'collaboration'),
      ANSWER,
    ],
    subagent: [shell('rm plan.txt'), 'It scans the table.'],
  },
  compaction: {
    replies: [{ ...shell('cat plan.txt'), tokens: 90_000 }, 'So far, a lock.', ANSWER],
    play: ({ ask }) => ask(QUESTION, '-c', 'model_auto_compact_token_limit=50000'),
  },
  hint: {
    replies: [
      ({ type }) => {
        sleep(1500, HINT).then(type)
        return shell('sleep 2')
      },
      shell('cat plan.txt'),
      ANSWER,
    ],
    play: ({ talk }) => talk(QUESTION),
  },
  'api-error': { replies: [{ text: 'Let me look.', ...shell('cat plan.txt') }, refusal] },
  'token-limit': { replies: [{ text: 'The cause is stale', cut: true }] },
  killed: { replies: [shell('cat plan.txt'), killed({ text: 'A lock.', stall: true })] },
}

export const SCENES = { 'claude-code': claudeCode, codex }
