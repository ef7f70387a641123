import { z } from 'zod'
import { section, text } from '../../config/schema-parts.ts'
import { messageOf, ReplayerError } from '../../system/errors.ts'
import { answerText } from '../../transcript/transcript.ts'
import { judgePlainly } from '../builtin/judge-plainly.ts'
import { doubtIn } from '../builtin/stance.ts'
import { isNegativeItem, isProcessItem, mayBanAction } from '../item-kind.ts'
import type { Judge, JudgeType, JudgeUsage, Verdict } from '../judge.ts'
import { loadScorer, type Scorer } from './entailment.ts'
import { hypothesesOf, prose } from './hypothesis.ts'
import { judgeStated, type Reader } from './judge-stated.ts'
import { isReadable, type Passage, passagesOf } from './passages.ts'

const schema = section({
  type: z.literal('local'),
  /** The hub's ONNX conversion of the weights that scripts/export-local-judge.py exports. English only. */
  model: text.default('Xenova/DeBERTa-v3-base-mnli-fever-anli'),
  threshold: z.number().min(0.5).max(1).optional(),
})

export const local: JudgeType<z.infer<typeof schema>> = {
  schema,
  id: ({ model, threshold }) => `local ${model}${threshold ? ` at ${threshold}` : ''}`,
  open: localJudge,
}

const DEFAULT_THRESHOLD = 0.8

/** More than the model can hold. Anything longer is not worth tokenising. */
const LONGEST_TEXT = 4000

/** Judges with an entailment model in this process. The model loads when an item first needs it. */
export function localJudge(
  settings: { model: string; threshold?: number },
  context: { root: string; usage: JudgeUsage },
): Judge {
  let loading: Promise<Scorer> | undefined
  return entailmentJudge(async (premise, hypothesis) => {
    loading ??= loadScorer(settings.model, context.root, context.usage)
    return (await loading)(premise, hypothesis)
  }, settings.threshold)
}

/** Asks the scorer about the items that the built-in judge leaves undecided. */
export function entailmentJudge(score: Scorer, threshold = DEFAULT_THRESHOLD): Judge {
  return async (items, transcript, signal) => {
    const read: Reader = async ({ heading, text }, hypothesis) => {
      signal?.throwIfAborted()
      const premise = text.startsWith(heading) ? text : `${heading}\n${text}`
      if (premise.length > LONGEST_TEXT || !isReadable(premise)) return undefined
      try {
        return await score(prose(premise), `${prose(hypothesis).replace(/\.$/, '')}.`)
      } catch (cause) {
        if (cause instanceof ReplayerError) throw cause
        const message = `The local judge's model failed: ${messageOf(cause)}. Check judge.model, or export it again.`
        throw new ReplayerError(message, { cause })
      }
    }
    const answers = transcript.rounds.map(answerText)
    const passages = passagesOf(answers)
    const verdicts: Verdict[] = []
    for (const item of items) {
      const plain = judgePlainly(item, answers)
      const verdict = plain.result === 'undecided' ? await judgeItem(item, passages, read, threshold) : undefined
      verdicts.push(verdict ?? plain)
    }
    return verdicts
  }
}

/** Gives nothing for an item that entailment cannot settle. */
async function judgeItem(
  item: string,
  passages: readonly Passage[],
  read: Reader,
  threshold: number,
): Promise<Verdict | undefined> {
  if (item.length > LONGEST_TEXT || !isReadable(item) || isProcessItem(item) || mayBanAction(item)) return undefined
  // The model misses most forbidden claims that are made in other words, so its silence proves nothing.
  if (isNegativeItem(item) || doubtIn(item) === 'dismissed') return undefined
  let closest: Verdict | undefined
  for (const hypothesis of hypothesesOf(item)) {
    const verdict = await judgeStated(hypothesis, passages, read, threshold)
    if (verdict.result === 'met') return verdict
    if (!closest?.quote) closest = verdict
  }
  return closest
}
