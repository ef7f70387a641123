import type { Transcript } from '../transcript/transcript.ts'
import type { Verdict } from './verdict.ts'

/** What judging has cost so far. Failed and repeated requests count too. */
export interface Usage {
  calls: number
  inputTokens: number
  outputTokens: number
}

/**
 * Gives exactly one verdict for each prose item, in order, on all the rounds of a redacted transcript.
 * Where it cannot, it throws ReplayerError('JUDGE'): a broken judge is never the agent's failure.
 */
export type Judge = (items: readonly string[], transcript: Transcript, signal?: AbortSignal) => Promise<Verdict[]>

/** Raise it when a change to the prompt, or to how replies are read, could change a verdict. `grade` then asks again. */
export const PROMPT_VERSION = 1
