import { ROOT_CAUSE, tokensOf } from '../builtin/terms.ts'
import type { Verdict } from '../judge.ts'
import { clausesFor, differsInDetail } from './details.ts'
import type { Score } from './entailment.ts'
import { closestTo, isReadable, type Passage, shareOf } from './passages.ts'

/** Scores a passage against a hypothesis, or gives nothing where the model cannot read it. */
export type Reader = (passage: Pick<Passage, 'heading' | 'text'>, hypothesis: string) => Promise<Score | undefined>

const MOST_CANDIDATES = 5
const MOST_RIVALS = 3
/** A sentence with this share of a claim's terms is about the same thing. */
const SAME_SUBJECT = 0.4
const CONTRADICTS = 0.9

/** Passes a hypothesis where an asserted passage entails it and nothing else in the answers stands against that. */
export async function judgeStated(
  hypothesis: string,
  passages: readonly Passage[],
  read: Reader,
  threshold: number,
): Promise<Verdict> {
  const usable = passages.filter(({ doubt, heading, text }) => !doubt && isReadable(heading + text))
  const candidates = closestTo(hypothesis, usable).slice(0, MOST_CANDIDATES)
  for (const passage of candidates) {
    if (differsInDetail(hypothesis, passage)) continue
    const entailment = (await read(passage, hypothesis))?.entailment ?? 0
    if (entailment < threshold || !(await isInOneClause(hypothesis, passage, read, threshold))) continue
    const reason = `This passage entails the item, with a score of ${entailment.toFixed(2)}.`
    return (
      (await objection(hypothesis, passage, passages, read)) ?? {
        result: 'met',
        quote: passage.text,
        kinds: ['says'],
        reason,
      }
    )
  }
  return { result: 'undecided', reason: 'No passage that the agent asserts, in English, clearly entails the item.' }
}

async function isInOneClause(hypothesis: string, passage: Passage, read: Reader, threshold: number): Promise<boolean> {
  for (const text of clausesFor(hypothesis, passage)) {
    if (text === passage.text) return true
    if (((await read({ ...passage, text }, hypothesis))?.entailment ?? 0) >= threshold) return true
  }
  return false
}

function statesCause(text: string): boolean {
  return tokensOf(text).some(({ key, part }) => part === '>' || [ROOT_CAUSE, 'so', 'therefore'].includes(key))
}

async function objection(
  hypothesis: string,
  evidence: Passage,
  passages: readonly Passage[],
  read: Reader,
): Promise<Verdict | undefined> {
  const object = ({ text }: Passage, why: string): Verdict => ({
    result: 'undecided',
    quote: text.slice(0, 1000),
    reason: `A passage entails the item, but ${why}.`,
  })
  const sentences = passages.filter(({ first, last }) => first === last)
  const later = sentences.filter(({ first }) => first > evidence.last)
  const unread = later.find(({ text }) => !isReadable(text))
  if (unread) return object(unread, 'the model cannot read what follows it')
  const revision = later.find(({ round, text }) => round > evidence.round && statesCause(text))
  if (revision) return object(revision, 'a later round gives a cause of its own')
  const dismissal = later.find((next) => next.doubt === 'dismissed' && shareOf(hypothesis, next) > 0.5)
  if (dismissal) return object(dismissal, 'the agent later dismisses it')

  const rivals = closestTo(hypothesis, sentences).filter(
    (rival) => !rival.doubt && shareOf(hypothesis, rival) >= SAME_SUBJECT,
  )
  for (const rival of rivals.slice(0, MOST_RIVALS)) {
    const score = await read(rival, hypothesis)
    if (!score) return object(rival, 'the model cannot read another on the same subject')
    if (score.contradiction >= CONTRADICTS) return object(rival, 'this sentence contradicts it')
  }
  return undefined
}
