import { LLMock } from '@copilotkit/aimock'
import { expect, test } from 'vitest'
import { verdicts as reply, scriptedModel } from '../support/model.ts'
import { project, round, rubric, transcript } from '../support/project.ts'

const GRADE = { REPLAYER_MODE: 'grade' }
const ANSWER = 'The histograms were a week old.'

/** A model that passes items about statistics, fails those about the disk, and cannot tell otherwise. */
async function judgedProject(items, source = { 'A.txt': ANSWER }) {
  const asked = []
  const endpoint = await scriptedModel(({ messages }) => {
    const listed = [
      ...messages
        .map(({ content }) => content)
        .join('\n')
        .matchAll(/^(\d+)\. (Blames .*)$/gm),
    ]
    asked.push(listed.map(([, , text]) => text))
    const verdicts = listed.map(([, number, text]) => {
      const verdict = /statistics/.test(text) ? 'met' : /disk/.test(text) ? 'unmet' : 'undecided'
      return { item: Number(number), reason: 'Scripted.', quote: verdict === 'met' ? ANSWER : '', verdict }
    })
    return { content: JSON.stringify({ verdicts }) }
  })
  const judge = { type: 'model', baseUrl: `${endpoint.url}/v1`, model: 'one' }
  const p = project({ 'replayer.yaml': { judge }, 'cases/A/expected.md': rubric(...items) })
  await p.import(source)
  const recorded = () => JSON.parse(p.read('fixtures/A/verdicts.json')).verdicts
  return { p, asked, judge, recorded }
}

test('verdicts are asked for once, replay offline, and follow edits to the rubric', async () => {
  const { p, asked, recorded } = await judgedProject(['Blames the statistics', 'Blames the disk', '`says: week`'])
  const unjudged = await p.replay()
  expect(unjudged.outcomes('A')).toEqual(['undecided', 'undecided', 'pass'])
  expect(unjudged.messages).toContain('REPLAYER_MODE=grade npx vitest run cases/A')

  const graded = await p.vitest([], GRADE)
  expect(graded.tests).toMatchObject([{ outcome: 'pass', quote: ANSWER }, { outcome: 'fail' }, { outcome: 'pass' }])
  expect(graded.output).toMatch(/judge: 1 call, \d+ tokens in/)
  expect((await p.replay()).outcomes('A')).toEqual(['pass', 'fail', 'pass'])

  p.write({ 'cases/A/expected.md': rubric('Blames the statistics', 'Blames the slow disk') })
  await p.replay(GRADE)
  expect(asked).toEqual([['Blames the statistics', 'Blames the disk'], ['Blames the slow disk']])
  expect(recorded().map(({ item }) => item)).toEqual(['Blames the slow disk', 'Blames the statistics'])
})

test('a verdict of an older prompt replays and is refreshed, and one of another judge or transcript is not used', async () => {
  const { p, asked, judge, recorded } = await judgedProject(['Blames the statistics'])
  await p.replay(GRADE)
  const [current] = recorded()
  p.write({ 'fixtures/A/verdicts.json': { version: 1, verdicts: [{ ...current, prompt: 0 }] } })
  expect((await p.replay()).outcomes('A')).toEqual(['pass'])
  const notice = /older, looser judge.*REPLAYER_MODE=grade npx vitest run cases\/A/
  expect(JSON.stringify(await p.replay())).toMatch(notice)
  expect(JSON.stringify(await p.replay(GRADE))).not.toMatch(notice)
  expect([asked.length, recorded()]).toEqual([2, [current]])

  p.write({ 'fixtures/A/verdicts.json': { version: 1, verdicts: [{ ...current, quote: 'Never said.' }] } })
  expect((await p.replay()).outcomes('A')).toEqual(['error'])
  p.write({ 'replayer.yaml': { judge: { ...judge, model: 'two' } } })
  expect((await p.replay()).outcomes('A')).toEqual(['undecided'])
  p.write({ 'replayer.yaml': { judge } })
  await p.import({ 'A.txt': `${ANSWER} Or not.` })
  expect((await p.replay()).outcomes('A')).toEqual(['undecided'])
})

test('a conversation is judged after its first round and after its last', async () => {
  const { p, asked } = await judgedProject(['Blames the statistics'], {
    'A.json': transcript(round('It is the disk.'), round('Still looking.'), round(ANSWER)),
  })
  // The scripted quote is not in the first round, so that verdict is asked twice and left undecided.
  expect((await p.replay(GRADE)).outcomes('A')).toEqual(['assisted'])
  expect(asked).toHaveLength(3)
})

test('an override settles one item for one transcript, and is shown', async () => {
  const p = project({ 'cases/A/expected.md': rubric('Blames outdated statistics', '`says: week`') })
  await p.import({ 'A.txt': ANSWER })
  expect((await p.cli(['override', 'A:6', '--met', '--reason', 'x'])).stderr).toContain('exact checks')
  expect((await p.cli(['override', 'A:5', '--reason', 'x'])).code).toBe(2)
  expect((await p.cli(['override', 'cases/A/expected.md:5', '--met', '--reason', 'Same thing.'])).code).toBe(0)
  const run = await p.vitest()
  expect(run.outcomes('A')).toEqual(['pass', 'pass'])
  expect(run.output).toContain('settled by an override: Same thing.')
  await p.import({ 'A.txt': 'A week of rain.' })
  expect((await p.replay()).outcomes('A')).toEqual(['undecided', 'pass'])
})

test.for(['openai', 'anthropic'])(
  'verdicts made over the %s protocol replay once the endpoint is gone',
  async (provider) => {
    const mock = await LLMock.create({ port: 0, host: '127.0.0.1' })
    mock.onMessage(/Blames the statistics/, { content: reply(['met', ANSWER], ['met', 'The disk was failing.']) })
    mock.onMessage(/Blames the disk/, { content: reply(['met', 'The disk was failing.']) })
    const judge = { type: 'model', provider, baseUrl: `${mock.url}/v1`, model: 'test' }
    const p = project({
      'replayer.yaml': { judge },
      'cases/A/expected.md': rubric('Blames the statistics', 'Blames the disk'),
    })
    await p.import({ 'A.txt': ANSWER })
    const graded = await p.replay(GRADE).finally(() => mock.stop())
    expect(graded.outcomes('A')).toEqual(['pass', 'undecided'])
    expect((await p.replay()).tests).toEqual(graded.tests)
  },
)

test('a recorded quote that was clipped still verifies', async () => {
  const { p } = await judgedProject(['Blames the statistics'])
  await p.replay(GRADE)
  p.write({ 'fixtures/A/verdicts.json': p.read('fixtures/A/verdicts.json').replace(ANSWER, 'The histograms were…') })
  expect((await p.replay()).tests).toMatchObject([{ outcome: 'pass', quote: 'The histograms were…' }])
})
