import type { Format } from '../transcript/formats.ts'
import { loadImporter } from '../transcript/import.ts'
import type { Round, Step, Transcript } from '../transcript/transcript.ts'

interface ReplyOptions {
  /** What errors call the reply. */
  name: string
  format?: Format
  /** The message that was sent. */
  message: string
  /** The rounds before this one. */
  history: readonly Round[]
}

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

/** What a target returned, as a transcript of exactly one round. It is not redacted yet. */
export async function readReply(reply: unknown, { name, format, message, history }: ReplyOptions): Promise<Transcript> {
  const importTranscript = await loadImporter()
  const text = typeof reply === 'string' ? reply : (JSON.stringify(reply) ?? '')
  const { transcript } = importTranscript(text, { name, format, plainFallback: reply !== null })
  const rounds = transcript.rounds.slice(repeatsHistory(transcript.rounds, history) ? history.length : 0)
  const { showsCalls, model, skillsLoaded } = transcript
  return { showsCalls, model, skillsLoaded, rounds: [asOneRound(rounds, message)] }
}
