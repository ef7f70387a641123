import fs from 'node:fs'
import { expect, test } from 'vitest'
import { commandJudge } from '../../src/judge/prompted/command-judge.ts'
import { createRedactor } from '../../src/system/redact/redact.ts'
import { verdicts } from '../support/model.ts'
import { put, round, temporaryFolder, transcript } from '../support/project.ts'

const QUOTE = 'The statistics are stale.'
const GOOD = verdicts(['met', QUOTE])
const node = (script) => [process.execPath, '-e', script]
const printing = (value) => node(`console.log(${JSON.stringify(JSON.stringify(value))})`)
const TELL_FOLDER = `console.log(${JSON.stringify(GOOD)}.replace('Because.', process.cwd()))`

function run(command, timeout = 20) {
  const root = temporaryFolder()
  put(root, { 'judge.mjs': TELL_FOLDER })
  const usage = { calls: 0, inputTokens: 0, outputTokens: 0 }
  const context = {
    root,
    env: { PATH: process.env.PATH },
    redact: createRedactor({ secrets: ['tangerine-77'] }),
    usage,
  }
  const judge = commandJudge({ type: 'command', command, timeout, maxInputChars: 200_000 }, context)
  return { root, usage, done: judge(['Identifies stale statistics'], transcript(round(QUOTE))) }
}

test('a command may echo the prompt before its verdicts', async () => {
  const { done } = run(node(`console.log(fs.readFileSync(0, 'utf8'), ${JSON.stringify(GOOD)})`))
  expect(await done).toMatchObject([{ result: 'met', quote: QUOTE }])
})

test('a command that names a project file runs in the project', async () => {
  const { done, root } = run([process.execPath, 'judge.mjs'])
  expect(await done).toMatchObject([{ reason: root }])
})

test('any other runs in a folder of its own, which is then removed', async () => {
  const [{ reason }] = await run(node(TELL_FOLDER)).done
  expect([reason.includes('replayer-judge-'), fs.existsSync(reason)]).toEqual([true, false])
})

test("Claude Code's envelope is opened, and its tokens are counted", async () => {
  const used = { input_tokens: 3, cache_read_input_tokens: 4, output_tokens: 5 }
  const { done, usage } = run(printing({ type: 'result', subtype: 'success', result: GOOD, usage: used }))
  expect(await done).toMatchObject([{ result: 'met' }])
  expect(usage).toEqual({ calls: 1, inputTokens: 7, outputTokens: 5 })
})

test.each([
  ['is missing', ['replayer-no-such-judge'], 'was not found'],
  ['fails after its verdicts', node(`${TELL_FOLDER}; process.exitCode = 3`), 'exited with code 3'],
  ['fails with a secret', node('console.error("bad tangerine-77"); process.exit(1)'), 'bad [REDACTED]'],
  ['reports an error', printing({ type: 'result', is_error: true, result: GOOD }), 'reported an error'],
  ['only echoes', node('process.stdin.pipe(process.stdout)'), 'no verdicts'],
  ['prints bytes', node('process.stdout.write(Buffer.from([200, 200]))'), 'UTF-8'],
  ['hangs', node('setInterval(() => {}, 1000)'), 'did not finish', 0.2],
])('a command that %s is an error', async (_name, command, words, timeout = 20) => {
  await expect(run(command, timeout).done).rejects.toMatchObject({
    name: 'ReplayerError',
    message: expect.stringContaining(words),
  })
})
