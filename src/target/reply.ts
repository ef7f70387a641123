import type { Round, Step, Transcript } from '../transcript/transcript.ts'

/** An agent that resumes a session prints the earlier rounds again. Prompts are compared only where the format has them. */
function repeatsHistory(rounds: readonly Round[], history: readonly Round[]): boolean {
  const isSame = (old: Round, index: number): boolean =>
    rounds[index]?.message === old.message || rounds[index]?.answer?.text === old.answer?.text
  return rounds.length > history.length && history.every(isSame)
}

/** One message is one round, even where the agent's own harness spoke as the user on the way. */
function asOneRound(rounds: readonly Round[], message: string): Round {
  const steps = rounds.flatMap(({ steps: own, answer }, index): Step[] =>
    answer?.text && index < rounds.length - 1 ? [...own, { type: 'remark', text: answer.text }] : own,
  )
  const answer = rounds.at(-1)?.answer
  return { message, steps, ...(answer && { answer }) }
}

/** What a target returned for `message`, as a transcript of exactly one round. It is not redacted yet. */
export function latestRound(reply: Transcript, message: string, history: readonly Round[]): Transcript {
  const { messageCount: _, rounds, ...rest } = reply
  return { ...rest, rounds: [asOneRound(rounds.slice(repeatsHistory(rounds, history) ? history.length : 0), message)] }
}
