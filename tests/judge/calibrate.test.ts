import { expect, test } from 'vitest'
import { calibrate } from '../../src/judge/calibration.ts'
import { project, rubric } from '../support/project.ts'

test('the figures follow from the confusion table, with undecided counted as not met', () => {
  const many = (count, met, result) => Array(count).fill({ row: 'r', item: 'i', met, result, reason: '' })
  const figures = calibrate([
    ...many(20, true, 'met'),
    ...many(2, true, 'unmet'),
    ...many(3, true, 'undecided'),
    ...many(10, false, 'met'),
    ...many(15, false, 'unmet'),
  ])
  expect(figures.confusion.met).toEqual({ met: 20, unmet: 2, undecided: 3, error: 0 })
  expect([figures.falsePass.rate, figures.falseFail.rate]).toEqual([0.4, 0.08])
  expect(figures.balancedAccuracy).toBeCloseTo(0.7)
  expect(figures.kappa).toBeCloseTo(0.4)
  expect(figures.disagreements[0]).toMatchObject({ met: false, result: 'met' })
})

test('the built-in judge falls into none of the shipped traps', async () => {
  const { stdout, code } = await project().start('replayer', ['calibrate', '--json']).done
  expect(code).toBe(0)
  expect(JSON.parse(stdout)).toMatchObject({ version: 1, judge: 'builtin', rows: 15, falsePass: { count: 0 } })
})

test('a bad row, or a judge that only fails, gives no figures', async () => {
  const p = project({ 'rows.jsonl': '\n{"id":"a","text":"t","items":[{"item":"i","met":"yes"}]}' })
  expect(await p.cli(['calibrate', 'rows.jsonl'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('rows.jsonl:2: items.0.met'),
  })
  p.write({ 'replayer.yaml': { judge: { type: 'command', command: ['no-such-judge'] } } })
  expect(await p.cli(['calibrate'])).toMatchObject({ code: 2, stdout: '' })
  expect((await p.cli(['doctor'])).stdout).toMatch(/problem +The judge .*no-such-judge/)
})

test('doctor warns of rubrics that test nothing, repeat themselves or give the answer away', async () => {
  const p = project({
    'cases/vacuous/expected.md': rubric('`never says: OOM`', 'Does not blame the disk', '`matches: /\\w+/`'),
    'cases/twice/expected.md': rubric('One `says: orders`', 'Two `says: Orders`'),
    'cases/given/expected.md': rubric(
      '`says: tikv-2`',
      'Concludes that the disk of the store is full',
      '`says: quota`',
    ),
    'cases/given/prompt.md': 'Why is tikv-2 slow?',
    'cases/given/inputs/ticket.txt': 'The disk of the store is full.',
  })
  const { stdout } = await p.cli(['doctor'])
  expect(stdout.match(/^warning +cases.*/gm)).toEqual([
    expect.stringMatching(/given\/expected.md:5: .*the prompt/),
    expect.stringMatching(/given\/expected.md:6: .*inputs\/ticket.txt/),
    expect.stringMatching(/twice\/expected.md:6: .*repeats line 5/),
    expect.stringMatching(/vacuous\/expected.md:5: .*irrelevant answer/),
    expect.stringMatching(/vacuous\/expected.md:7: .*the prompt/),
  ])
})

test('init offers the judges that this machine has', async () => {
  const p = project({}, { ANTHROPIC_API_KEY: 'not-a-real-key' })
  expect((await p.cli(['init'])).stdout).toContain('provider: anthropic')
  expect(p.read('replayer.yaml')).toMatch(/^# judge: .*anthropic.*\n(#.*\n)*judge: \{ type: builtin \}/m)
})
