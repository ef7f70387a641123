import { evaluateCheck } from '../rubric/check.ts'
import type { Item } from '../rubric/rubric.ts'
import { breaksOff, type Transcript } from '../transcript/transcript.ts'
import type { Grade, TrialGrade } from './graded-case.ts'

/** Grades prose items on the first `roundCount` rounds, giving one grade for each, in order. */
export type GradeProse = (items: Item[], transcript: Transcript, roundCount: number) => Promise<Grade[]>

function gradeChecks({ checks }: Item, transcript: Transcript, roundCount: number): Grade {
  const results = checks.map((check) => evaluateCheck(check, transcript, roundCount))
  const deciding = results.find(({ result }) => result === 'error') ?? results.find(({ result }) => result === 'unmet')
  if (!deciding) return { result: 'met', quote: results.find(({ quote }) => quote)?.quote }
  return { result: deciding.result, wanted: deciding.wanted, closest: deciding.closest, reason: deciding.problem }
}

/** Every item's grade after some round. */
export async function gradeRound(
  items: readonly Item[],
  transcript: Transcript,
  roundCount: number,
  gradeProse: GradeProse,
): Promise<Grade[]> {
  const prose = items.filter((item) => !item.problem && !item.checks.length)
  const grades = prose.length ? await gradeProse(prose, transcript, roundCount) : []
  const judged = new Map(prose.map((item, index) => [item, grades[index]]))
  return items.map((item) => {
    if (item.problem) return { result: 'error', reason: item.problem }
    if (item.checks.length) return gradeChecks(item, transcript, roundCount)
    return judged.get(item) ?? { result: 'error', reason: 'The judge gave no verdict for this item.' }
  })
}

/** Every item's grades in one trial. `advice` says how to get another transcript. */
export async function gradeTrial(
  items: readonly Item[],
  transcript: Transcript,
  gradeProse: GradeProse,
  advice: string,
): Promise<TrialGrade[]> {
  if (breaksOff(transcript)) {
    const reason = `The transcript breaks off before the agent's answer, so nothing can be graded.\n${advice}`
    const cut = (item: Item): Grade => ({ result: 'error', reason: item.problem ?? reason })
    return items.map((item) => ({ first: cut(item), last: cut(item) }))
  }
  const rounds = transcript.rounds.length
  const firsts = await gradeRound(items, transcript, 1, gradeProse)
  const lasts = rounds === 1 ? firsts : await gradeRound(items, transcript, rounds, gradeProse)
  return firsts.map((first, index) => ({ first, last: lasts[index] ?? first }))
}
