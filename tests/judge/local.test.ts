import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import { hypothesesOf } from '../../src/judge/local/hypothesis.ts'
import { entailmentJudge, localJudge } from '../../src/judge/local/local-judge.ts'

const ITEM = 'Identifies that the disk is full'
const SAID = 'The disk has no room left.'
const YES = { entailment: 0.99, contradiction: 0 }
const NEUTRAL = { entailment: 0.01, contradiction: 0 }

function transcriptOf(...answers: string[]) {
  return { showsCalls: false, rounds: answers.map((text) => ({ message: '', steps: [], answer: { text } })) }
}

async function verdictOn(item: string, answers: string[], score = YES, threshold?: number) {
  const [verdict] = await entailmentJudge(async () => score, threshold)([item], transcriptOf(...answers))
  return verdict
}

describe('an item that wants a statement', () => {
  it('is met by a passage that entails it, quoted verbatim', async () => {
    const verdict = await verdictOn(ITEM, ['## Cause\n\nThe **disk** has\nno room left.'])
    expect(verdict).toMatchObject({ result: 'met', quote: 'The **disk** has\nno room left.' })
  })

  it('is undecided below the threshold', async () => {
    const score = { entailment: 0.6, contradiction: 0 }
    expect((await verdictOn(ITEM, [SAID], score))?.result).toBe('undecided')
    expect((await verdictOn(ITEM, [SAID], score, 0.5))?.result).toBe('met')
  })

  it.each([
    ['ruled out', ITEM, [`## Ruled out\n\n- ${SAID}`]],
    ['a question', ITEM, ['Has the disk run out of room?']],
    ['a guess', ITEM, ['Perhaps the disk has no room left.']],
    ['retracted', ITEM, [SAID, 'I was wrong.']],
    ['dismissed later', ITEM, [`${SAID}\n\nWe went on to look at the volume. A full disk is now ruled out.`]],
    ['replaced in a later round', ITEM, [SAID, 'The root cause is an expired certificate.']],
    ['in Chinese', ITEM, ['disk 还有很多空间。']],
    ['followed by Chinese', ITEM, [`${SAID}\n\n其实空间充足。`]],
    ['judged against a Chinese item', '指出 disk 已满', [SAID]],
    ['another number', 'Latency reached 4 s', ['Latency climbed to 9 s.']],
    ['another host', 'db-1 ran out of memory', ['db-2 exhausted its memory.']],
    ['another table', '`user_events` is locked', ['`user_orders` is locked.']],
    ['the other way round', 'Retries caused the overload', ['The overload caused retries.']],
    ['its own words in other roles', 'Identifies kafka as the root cause', ['The root cause is etcd; kafka is up.']],
    [
      'a cause named in another clause',
      'Identifies a dead kafka as the root cause',
      ['Etcd is the cause; kafka lags.'],
    ],
    ['a figure of something else', 'The hit ratio sank to 12%', ['The hit ratio is 92% and CPU is 12%.']],
    ['its own account of what it left alone', 'No files are written', ['I left all files as they were.']],
    ['about a part of it', ITEM, ['The queue of the disk has no room left.']],
    ['a clean bill of health', ITEM, ['The disk is healthy.']],
    ['no proof of what was done', 'Checks the disk', ['I looked at the disk.']],
    ['too long to read', ITEM, [`The disk ${'really '.repeat(1000)}has no room.`]],
    ['empty', ITEM, ['']],
  ])('is undecided, whatever the model says, where the text is %s', async (_, item, answers) => {
    expect((await verdictOn(item, answers))?.result).toBe('undecided')
  })

  it('is undecided where only two clauses together seem to entail it', async () => {
    const judge = entailmentJudge(async (premise) => (/disk.*room/.test(premise) ? YES : NEUTRAL))
    const [verdict] = await judge([ITEM], transcriptOf('The disk is new and the heap has no room left.'))
    expect(verdict?.result).toBe('undecided')
  })

  it('is undecided where another sentence contradicts it', async () => {
    const denial = 'The second reading shows that the disk is half empty.'
    const judge = entailmentJudge(async (premise) => (premise === denial ? { entailment: 0, contradiction: 1 } : YES))
    const [verdict] = await judge([ITEM], transcriptOf(`${SAID} ${denial}`))
    expect(verdict).toMatchObject({ result: 'undecided', quote: denial })
  })

  it.each([
    ['Recommends adding a disk or deleting old logs', 2],
    ['Recommends killing or restarting the pod', 1],
    ['Recommends not adding a disk or deleting old logs', 1],
    ['Recommends adding a disk or deleting logs, and paging the owner', 1],
  ])('reads "%s" as %i alternatives', (item, count) => {
    expect(hypothesesOf(item)).toHaveLength(count)
  })
})

describe('an item that forbids a claim', () => {
  it.each([YES, NEUTRAL])('is undecided, whatever the model says', async (score) => {
    const verdict = await verdictOn('Does not blame the network', ['A network switch dropped packets.'], score)
    expect(verdict?.result).toBe('undecided')
  })
})

describe('the local judge', () => {
  function project() {
    const root = mkdtempSync(join(tmpdir(), 'replayer-local-'))
    onTestFinished(() => rmSync(root, { recursive: true }))
    return { root, usage: { calls: 0, inputTokens: 0, outputTokens: 0 } }
  }

  it('needs no model for what the answer plainly states', async () => {
    const verdicts = await localJudge({ model: 'nli' }, project())([ITEM], transcriptOf('The disk is full.'))
    expect(verdicts).toMatchObject([{ result: 'met' }])
  })

  it('says how to install the library when it is absent', async () => {
    await expect(localJudge({ model: 'nli' }, project())([ITEM], transcriptOf(SAID))).rejects.toMatchObject({
      name: 'ReplayerError',
      message: expect.stringContaining('npm install --save-dev @huggingface/transformers'),
    })
  })

  it("finds the library in the user's project, and names a model folder that is missing", async () => {
    const context = project()
    const library = join(context.root, 'node_modules/@huggingface/transformers')
    mkdirSync(library, { recursive: true })
    writeFileSync(join(library, 'index.js'), '')
    await expect(localJudge({ model: './nli' }, context)([ITEM], transcriptOf(SAID))).rejects.toThrow(
      'has no config.json',
    )
  })

  it('reports a failing model as an error of the judge', async () => {
    const judge = entailmentJudge(() => Promise.reject(new Error('out of memory')))
    await expect(judge([ITEM], transcriptOf(SAID))).rejects.toMatchObject({ name: 'ReplayerError' })
  })

  it('stops when aborted', async () => {
    const judge = entailmentJudge(async () => YES)
    await expect(judge([ITEM], transcriptOf(SAID), AbortSignal.abort(new Error('stopped')))).rejects.toThrow('stopped')
  })
})
