import { oneLine } from '../system/text/shorten.ts'
import { breaksOff, callsOf, type Transcript } from '../transcript/transcript.ts'
import type { Check } from './check.ts'
import type { Search } from './search.ts'
import { searchMatches, searchSays } from './search-answers.ts'
import { searchCalls } from './search-calls.ts'
import { searchField } from './search-field.ts'

export interface CheckResult {
  result: 'met' | 'unmet' | 'error'
  /** The check, on one line. */
  wanted: string
  /** For an unmet check, on one line: what came closest, or what broke a `never`. */
  closest?: string
  /** For a met positive check: a verbatim excerpt of the answer, or the call. */
  quote?: string
  /** For an error: its cause and remedy. */
  problem?: string
}

function search(check: Check, transcript: Transcript, roundCount: number): Search {
  const rounds = transcript.rounds.slice(0, Math.max(0, roundCount))
  if (rounds.length === 0 || breaksOff(transcript)) {
    return { state: 'error', problem: 'The transcript breaks off before its answer. Record or import a complete run.' }
  }
  if (check.kind === 'says') return searchSays(check, rounds)
  if (check.kind === 'matches') return searchMatches(check, rounds)
  if (check.kind === 'field') return searchField(check, rounds)
  if (transcript.showsCalls) return searchCalls(check, callsOf(rounds))
  const problem =
    'This recording is plain text, which cannot show calls. Import a transcript that has its tool calls, or remove the `calls:` check.'
  return { state: 'error', problem }
}

function describe({ kind, never, source }: Check): string {
  const body = source.slice(source.search(/[:：]/) + 1).trim()
  return oneLine(never ? `never ${kind}: ${body}` : body)
}

/** Grades a check on all calls and answers of the first `roundCount` rounds. */
export function evaluateCheck(check: Check, transcript: Transcript, roundCount: number): CheckResult {
  const wanted = describe(check)
  try {
    const found = search(check, transcript, roundCount)
    switch (found.state) {
      case 'error':
        return { result: 'error', wanted, problem: found.problem }
      case 'unreadable':
        return { result: 'unmet', wanted, closest: found.shown }
      case 'absent':
        return check.never ? { result: 'met', wanted } : { result: 'unmet', wanted, closest: found.closest() }
      case 'found':
        if (check.never) return { result: 'unmet', wanted, closest: found.shown() }
        return { result: 'met', wanted, ...(found.quote && { quote: found.quote }) }
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
    return { result: 'error', wanted, problem: "The transcript's JSON is nested too deeply to read. Record it again." }
  }
}
