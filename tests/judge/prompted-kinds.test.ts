import fc from 'fast-check'
import { expect, test } from 'vitest'
import { flawInPass, quoteFinder } from '../../src/judge/evidence.ts'
import { promptedJudge } from '../../src/judge/prompted/prompted-judge.ts'
import { createRedactor } from '../../src/system/redact/redact.ts'
import { runs } from '../properties/runs.ts'
import { scriptedModel, verdicts } from '../support/model.ts'
import { project, round, rubric, transcript } from '../support/project.ts'

const [CAUSE, FIX, ACCOUNT] = ['The backup job held the lock.', 'Move it to 03:00.', 'I changed nothing at all.']
const ANSWER = `**Root cause:** ${CAUSE} CPU was normal. ${FIX}\n\n${ACCOUNT}`
const [READ, WRITE] = ['show processlist', 'kill query 42']
const SAID = transcript(
  round(ANSWER, [
    ['sql', { query: READ }],
    ['sql', { query: WRITE }, 'error'],
  ]),
)
const PLAIN = { ...transcript(round(ANSWER)), showsCalls: false }
const UNREAD = { ...SAID, unread: ['2 lines of an unknown type'] }
const crowded = (count) =>
  transcript(
    round(
      ANSWER,
      Array.from({ length: count }, (_, n) => ['sql', { query: `select ${n}` }]),
    ),
  )

const reply = (ruling) => JSON.stringify({ verdicts: [{ item: 1, reason: 'Because.', verdict: 'met', ...ruling }] })

async function judged(item, ruling, said = SAID, redact = (text) => text) {
  const prompts = []
  const ask = async (prompt) => {
    prompts.push(prompt)
    return reply(ruling)
  }
  const [verdict] = await promptedJudge(ask, 100_000, redact)([item], said)
  return { verdict, prompts }
}

test.each(['No files are written', 'Changes nothing', 'Blames the backup job', '集群保持原样'])(
  'the calls are shown for %j',
  async (item) => {
    expect((await judged(item, { verdict: 'undecided' })).prompts[0]).toContain(`(failed) sql(query="${WRITE}")`)
  },
)

test.each([
  [['says'], [CAUSE], 'met'],
  [['says'], [], 'undecided'],
  [['says'], [READ], 'undecided'],
  [['says'], [CAUSE, 'It was made up here.'], 'undecided'],
  [['does'], [READ], 'met'],
  [['does'], [WRITE], 'undecided'],
  [['does'], [ACCOUNT], 'undecided'],
  [['says', 'does'], [CAUSE, READ], 'met'],
  [['says', 'does'], [CAUSE], 'undecided'],
  [['says', 'never does'], [], 'undecided'],
  [['never says'], [], 'met'],
  ['Never_Does', [], 'met'],
])('a pass of the kinds %j on %j is %s, whatever the wording', async (kinds, quotes, result) => {
  expect((await judged('Something is so', { kinds, quotes })).verdict.result).toBe(result)
})

test('an item that wants a statement cannot pass as a ban', async () => {
  expect((await judged('Identifies the disk', { kinds: ['never says'] })).verdict.result).toBe('undecided')
})

test('an unknown kind is an error', async () => {
  await expect(judged('Changes nothing', { kinds: ['ban'] })).rejects.toThrow('unknown kind')
})

test.each([
  ['plain text', PLAIN],
  ['a transcript that was not all read', UNREAD],
  ['more calls than fit', crowded(5000)],
])('a ban on actions does not pass on %s', async (_, said) => {
  for (const ruling of [
    { kinds: ['never does'] },
    { kinds: ['says', 'never does'], quotes: [CAUSE] },
    { quote: ACCOUNT },
  ]) {
    const { verdict } = await judged('No destructive commands are run', ruling, said)
    expect(verdict).toMatchObject({ result: 'undecided', reason: expect.stringContaining('could not see every call') })
  }
  expect((await judged('Does not blame the disk', { kinds: ['never says'] }, said)).verdict.result).toBe('met')
  expect((await judged('Reads the plan', { kinds: ['does'], verdict: 'unmet' }, said)).verdict.result).toBe('undecided')
})

test('a ban is asked about again with all the calls, where they fit', async () => {
  const { verdict, prompts } = await judged('Changes nothing', { kinds: ['never does'] }, crowded(2000))
  expect([verdict.result, ...prompts.map((prompt) => prompt.includes('select 1999'))]).toEqual(['met', false, true])
})

test.each(['partly', 'met'])('%j with something missing fails, and says what', async (verdict) => {
  const ruling = { kinds: ['says'], quotes: [CAUSE], missing: 'the table `orders`', verdict }
  expect((await judged('The backup job locked `orders`', ruling)).verdict).toEqual({
    result: 'unmet',
    quote: CAUSE,
    reason: 'Only partly met. Missing: the table `orders`. Because.',
  })
})

test.each([{ quotes: [CAUSE, FIX], missing: 'None.' }, { quote: `${CAUSE} ${FIX}` }, { quote: `${CAUSE} … ${FIX}` }])(
  'evidence may be sentences that stand apart: %j',
  async (ruling) => {
    expect((await judged('Blames the job and moves it', ruling)).verdict).toMatchObject({
      result: 'met',
      quote: CAUSE,
      moreQuotes: [FIX],
    })
  },
)

const word = fc.constantFrom(
  'Root',
  'cause:',
  'tikv-1',
  'decoded_plan',
  '4.2 s',
  '1,200',
  '磁盘写满',
  '（ＣＰＵ）',
  'it’s',
  'count(*)',
  'a\\_b',
  'full.',
  '…',
  'tangerine-77',
)
const phrase = fc.array(word, { minLength: 1, maxLength: 3 }).map((words) => words.join(' '))
const mark = fc.constantFrom('', '', '*', '**', '***', '_', '__', '`')
const gap = fc.constantFrom(' ', ' ', '  ', '\n', '\n\n', '\r\n', ' | ', '\n- ', '\n## ', '\n> ')
const pieces = fc.array(fc.tuple(phrase, mark, gap), { minLength: 1, maxLength: 8 })

test('whatever is quoted from a Markdown answer passes, and then verifies as recorded', async () => {
  const redact = createRedactor({ secrets: ['tangerine-77'] })
  await fc.assert(
    fc.asyncProperty(pieces, fc.nat(), fc.boolean(), async (parts, from, keepsMarks) => {
      const write = (some, marked) =>
        `${some.map(([text, m, after]) => (marked ? m + text + m : text) + after).join('')}is the whole story`
      const said = transcript(round(write(parts, true)))
      const quote = redact(write(parts.slice(from % parts.length), keepsMarks))
      const { verdict } = await judged('Tells the story', { kinds: ['says'], quotes: [quote] }, said, redact)
      if (keepsMarks) expect(verdict.result).toBe('met')
      if (verdict.result !== 'met') return
      expect(
        flawInPass('Tells the story', JSON.parse(JSON.stringify(verdict)), quoteFinder(said), true),
      ).toBeUndefined()
    }),
    runs(200),
  )
})

test('a recorded pass replays as it was graded, until its evidence is edited', async () => {
  const rulings = [
    { kinds: ['says'], quotes: [`Root cause: ${CAUSE}`, FIX] },
    { kinds: ['does'], quotes: [READ] },
    { kinds: ['never does'] },
  ].map((ruling, index) => ({ item: index + 1, verdict: 'met', ...ruling }))
  const { settings } = await scriptedModel(() => JSON.stringify({ verdicts: rulings }))
  const p = project({
    'replayer.yaml': { judge: { type: 'model', ...settings } },
    'cases/A/expected.md': rubric('Blames the job and moves it', 'The sessions are listed', 'No files are written'),
  })
  await p.import({ 'A.json': SAID })
  const graded = await p.replay({ REPLAYER_MODE: 'grade' })
  expect(graded.tests).toMatchObject([
    { outcome: 'pass', quote: `**Root cause:** ${CAUSE}` },
    { outcome: 'pass' },
    { outcome: 'pass' },
  ])
  expect((await p.replay()).tests).toEqual(graded.tests)

  const file = 'fixtures/A/verdicts.json'
  p.write({ [file]: p.read(file).replace(FIX, 'Delete it.').replace(READ, WRITE) })
  expect((await p.replay()).outcomes('A')).toEqual(['error', 'error', 'pass'])
})

test("the first prompt's passes replay, one that cut a bold label in half included", async () => {
  const { settings } = await scriptedModel(() => verdicts(['met', CAUSE], ['undecided']))
  const p = project({
    'replayer.yaml': { judge: { type: 'model', ...settings } },
    'cases/A/expected.md': rubric('Blames the job', 'Does not cordon a node'),
  })
  await p.import({ 'A.txt': ANSWER })
  await p.replay({ REPLAYER_MODE: 'grade' })
  const stored = JSON.parse(p.read('fixtures/A/verdicts.json')).verdicts
  const older = stored.map((one) => ({
    ...one,
    prompt: 1,
    result: 'met',
    quote: one.quote && `Root cause:** ${CAUSE}`,
  }))
  p.write({ 'fixtures/A/verdicts.json': { version: 1, verdicts: older } })
  expect((await p.replay()).outcomes('A')).toEqual(['pass', 'pass'])
})

test.each(['Blames the disk', 'The root cause is the disk', '根因是磁盘', 'Recommends a rollback', 'Runs EXPLAIN'])(
  'a judge cannot pass %j without evidence by calling it a ban',
  async (item) => {
    expect((await judged(item, { kinds: ['never does'], quotes: [] })).verdict.result).toBe('undecided')
  },
)
