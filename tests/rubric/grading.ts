import { evaluateCheck, parseCheck } from '../../src/rubric/check.ts'
import { round, transcript } from '../support/project.ts'

/** Grades one check on an answer, or on a list of calls. A check that is refused as it is read is an `error` too. */
export function grade(span, given, { redact = [], unread = undefined } = {}) {
  const parsed = parseCheck(span)
  if (parsed.type === 'problem') return { result: 'error', problem: parsed.problem }
  const only = typeof given === 'string' ? round(given) : round('Done.', given)
  return evaluateCheck(parsed.check, { ...transcript(only), unread }, 1, redact)
}

export const bash = (command) => [['Bash', { command }]]
