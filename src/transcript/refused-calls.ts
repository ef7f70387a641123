import { callsOf, describeCall, type Transcript } from './transcript.ts'

const MOST_SHOWN = 3

/** The calls that a client did not permit, on one line. Empty where there is none. */
export function describeRefused(transcripts: readonly Transcript[]): string {
  const calls = transcripts.flatMap(({ rounds }) => callsOf(rounds)).filter(({ refused }) => refused)
  const all = [...new Set(calls.map((call) => describeCall(call, 120)))]
  const more = all.length > MOST_SHOWN ? `, and ${all.length - MOST_SHOWN} more` : ''
  return all.slice(0, MOST_SHOWN).join(', ') + more
}
