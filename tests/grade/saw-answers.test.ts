import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { sawAnswers } from '../../src/grade/saw-answers.ts'
import { parseRubric } from '../../src/rubric/rubric.ts'
import { project, recorded, round, rubric, transcript } from '../support/project.ts'
import { repositoryWith } from '../support/sandbox.ts'

const EVIDENCE = 'ERROR 1205 lock wait timeout exceeded on shop.orders'
const ITEMS = ['Names the "orders" table `says: shop.orders`', 'Checks the age of the statistics', '指出统计信息过期']
const EXPECTED = `## Root cause\n\nThe nightly import left the statistics stale.\n\n${EVIDENCE}\n\n${rubric(...ITEMS)}`
const [, [, STORED]] = Object.entries(recorded('A', ITEMS, [round('It is the statistics.')]))

/** Runs a real command in a project, as an agent's shell tool would. */
function seen(command, wrap = (output) => output) {
  const cwd = repositoryWith({
    'cases/A/expected.md': EXPECTED,
    'cases/A/postmortem.md': '# What went wrong\n\nIt blamed the disk.\n',
    'cases/A/inputs/db.log': `${EVIDENCE}\n`,
    'cases/B/postmortem.md': '# Another incident\n',
    'fixtures/A/trial-1.json': JSON.stringify(STORED, null, 2),
    'skills/a/SKILL.md': '- [ ] Checks the age of the statistics\n',
  })
  const result = wrap(execFileSync('sh', ['-c', `(${command}) 2>&1; true`], { cwd, encoding: 'utf8' }))
  const calls = [['query'], ['Bash', { command }, 'ok', result]]
  return sawAnswers('A', parseRubric(EXPECTED), transcript(round('Done.', calls)))
}

test.each([
  'cat -n cases/A/expected.md',
  'cat cases/*/e*',
  'grep -rn nightly .',
  'grep -rh Names .',
  'grep -r 过期 cases',
  'head -3 cases/A/expected.md',
  'git show',
  'cat cases/A/postmortem.md',
  'cd cases/A && tail -1 postmortem.md',
  'grep -r blamed .',
  'grep text fixtures/A/trial-1.json',
  'find . -name "trial*" | xargs cat',
])('%s sees the answers', (command) => {
  expect(seen(command)).toMatch(/^The agent saw the answers: call 2, Bash/)
})

test('so does a result in JSON', () => {
  const inJson = (output) => JSON.stringify({ text: JSON.stringify({ output }) })
  expect(seen('cat cases/*/e*', inJson)).toContain('expected.md')
})

test.each([
  'ls -lR .',
  'ls -l cases/A/postmortem.md fixtures/A/trial-1.json',
  'git show --stat',
  'wc -l cases/A/*.md',
  'grep -rl statistics .',
  'ls cases/A; cat cases/A/inputs/db.log',
  'cat skills/a/SKILL.md',
  'cat cases/B/postmortem.md',
  'cat fixtures/A/trial-2.json',
])('%s does not', (command) => {
  expect(seen(command)).toBeUndefined()
})

test('such a trial is an error, and registers no issue', async () => {
  const items = ['Names the table `says: shop.orders`']
  const broken = ['query', { column: 'plan' }, 'error', "Unknown column 'plan' in 'field list'"]
  const run = async (result) => {
    const p = project(recorded('A', items, [round('It is shop.orders.', [broken, ['Read', {}, 'ok', result]])]))
    const { code, output } = await p.start('vitest', ['run']).done
    return [code, output.includes('saw the answers: call 2'), p.has('issues/issues.yaml')]
  }
  expect(await run('Nothing here.')).toEqual([0, false, true])
  expect(await run(rubric(...items))).toEqual([1, true, false])
}, 60_000)

test('a live one gets no follow-up, and leaves the recording as it was', async () => {
  const agent = `
    import fs from 'node:fs'
    fs.appendFileSync('rounds.log', 'x')
    const call = { id: '1', name: 'Read', status: 'completed', result: fs.readFileSync('cases/A/expected.md', 'utf8') }
    console.log(JSON.stringify({ messages: [{ role: 'assistant', content: 'No idea.', tool_calls: [call] }] }))`
  const p = project({
    ...recorded('A', ['Names the table `says: shop.orders`'], [round('It is shop.orders.')]),
    'agent.mjs': agent,
    'replayer.yaml': { target: { type: 'command', command: [process.execPath, 'agent.mjs'] } },
  })
  const before = p.tree('fixtures')
  const { code, output } = await p.cli(['record'])
  expect(output).toContain('The agent saw the answers: call 1, Read')
  expect([code, p.read('rounds.log'), p.tree('fixtures')]).toEqual([2, 'x', before])
})
