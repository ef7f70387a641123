import { judgePlainly } from '../judge/builtin/judge-plainly.ts'
import { answerText } from '../transcript/transcript.ts'
import type { GradeProse } from './grade-trial.ts'

export const gradeProsePlainly: GradeProse = async (items, transcript, roundCount) => {
  const answers = transcript.rounds.slice(0, roundCount).map(answerText)
  return items.map((item) => {
    const { result, quote, reason } = judgePlainly(item.text, answers)
    return result === 'met' ? { result, quote, reason } : { result, reason, wanted: item.text, closest: quote }
  })
}
