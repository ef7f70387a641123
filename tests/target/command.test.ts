import fs from 'node:fs'
import { expect, test, vi } from 'vitest'
import { project, rubric } from '../support/project.ts'

const withAgent = (script, settings = {}) =>
  project({
    'agent.sh': script,
    'replayer.yaml': { target: { type: 'command', command: ['sh', 'agent.sh'] }, followUps: 0, ...settings },
    'cases/A/expected.md': rubric('`says: A 1 0 Diagnose A`'),
  })

/** A killed child that nobody has reaped yet is not running either. */
function isRunning(pid) {
  const stat = `/proc/${pid}/stat`
  try {
    return process.kill(pid, 0) && !(fs.existsSync(stat) && fs.readFileSync(stat, 'utf8').includes(') Z '))
  } catch {
    return false
  }
}

test('a command gets the message and its place, and the children it leaves are ended', async () => {
  const p = withAgent('sleep 600 & echo $! > child; echo "$REPLAYER_CASE $REPLAYER_TRIAL $REPLAYER_ROUND $(cat)"')
  expect((await p.start('replayer', ['record']).done).code).toBe(0)
  await vi.waitFor(() => expect(isRunning(Number(p.read('child')))).toBe(false))
})

test.for([
  ['echo "A 1 0 Diagnose A"; echo "no quota" >&2; exit 3', /exited with code 3: no quota/],
  ['yes', /printed more than/],
  ['true', /it is empty/],
  ['echo "API Error: 529 Overloaded"', /Its last text is an error of the model or its client: API Error: 529/],
  [`echo '{"messages": [{"role": "assistant", "content": "A 1 0 Diagnose A'`, /Cannot import/],
  ['trap "" TERM; sleep 600', /Timed out/, 1],
])('`%s` is an error that names its cause', async ([script, cause, timeout = 60]) => {
  const p = withAgent(script, { timeout })
  expect(await p.cli(['record'])).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) })
  expect(p.has('fixtures')).toBe(false)
})

test('Ctrl-C ends the command', async () => {
  const p = withAgent('echo $$ > child; sleep 600')
  const run = p.start('replayer', ['record'])
  await vi.waitFor(() => expect(p.read('child')).toMatch(/\d\n/), { timeout: 30_000 })
  run.child.kill('SIGINT')
  expect((await run.done).code).toBe(130)
  expect(isRunning(Number(p.read('child')))).toBe(false)
})

test('a changed command makes its recording stale', async () => {
  const p = withAgent('echo "A 1 0 Diagnose A"')
  await p.cli(['record'])
  p.write({ 'replayer.yaml': { target: { type: 'command', command: ['bash', 'agent.sh'] } } })
  const run = await p.replay()
  expect(run.outcomes('A')).toEqual(['stale'])
  expect(run.messages).toMatch(/the target's command changed[\s\S]*npx replayer record A/)
})
