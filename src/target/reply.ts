import { answerText, callsOf, type Round, type Step, type Transcript } from '../transcript/transcript.ts'

/**
 * How many rounds only repeat the history, as they do where an agent resumes a session. Its harness may have split one
 * round into several. Prompts are compared only where the format has them.
 */
function repeated(rounds: readonly Round[], history: readonly Round[]): number {
  let count = 0
  for (const old of history) {
    const answered = rounds.slice(count, -1).findIndex((round) => answerText(round) === answerText(old))
    if (answered < 0 && rounds[count]?.message !== old.message) return 0
    count += Math.max(answered, 0) + 1
  }
  // A call that the history lacks is new, and must not be dropped.
  const holdsNewCall = callsOf(rounds.slice(0, count)).length > callsOf(history).length
  return count < rounds.length && !holdsNewCall ? count : 0
}

/** One message is one round, even where the agent's own harness spoke as the user on the way. */
function asOneRound(rounds: readonly Round[], message: string): Round {
  const steps = rounds.flatMap(({ steps: own, answer }, index): Step[] =>
    answer?.text && index < rounds.length - 1 ? [...own, { type: 'remark', text: answer.text }] : own,
  )
  const answer = rounds.at(-1)?.answer
  return { message, steps, ...(answer && { answer }) }
}

/** Whether a reply holds the whole conversation, and not only its latest round. */
export function repeatsHistory(reply: Transcript, history: readonly Round[]): boolean {
  return repeated(reply.rounds, history) > 0
}

/** What a target returned for `message`, as a transcript of exactly one round. It is not redacted yet. */
export function latestRound(reply: Transcript, message: string, history: readonly Round[]): Transcript {
  const { messageCount: _, rounds, ...rest } = reply
  return { ...rest, rounds: [asOneRound(rounds.slice(repeated(rounds, history)), message)] }
}
