import { evaluateCheck, parseCheck, type TrackedSkill } from '../../rubric/check.ts'
import { REDACTED, type Redact } from '../../system/redact/redact.ts'
import { singleSpaced } from '../../system/text/shorten.ts'
import { commandLineOf, mayRunShell } from '../../transcript/shell-calls.ts'
import type { Call, Transcript } from '../../transcript/transcript.ts'
import type { Proposal } from '../html/page-data.ts'

const MOST_ARGUMENT = 80

/** In quotes, a text is never read as a list, a pattern or a keyword. */
function literal(text: string): string {
  return /^[\p{L}\p{N}_. -]+$/u.test(text) && !/\b(?:with|before|or|and)\b/i.test(text) ? text : `"${text}"`
}

export function checksForWords(words: string): string[] {
  const text = literal(
    singleSpaced(words)
      .trim()
      .replace(/[.,;:。，]$/, ''),
  )
  return [`says: ${text}`, `never says: ${text}`]
}

/** From the narrowest to the widest. A command is cut before its first flag or operator. */
export function checksForCall({ name, arguments: args }: Call): string[] {
  const command = mayRunShell(name)
    ? /^[\w./-]+(?: [a-z][\w./-]*){0,2}/.exec(commandLineOf(args) ?? '')?.[0]
    : undefined
  const values = command || args === null || typeof args !== 'object' ? [] : Object.values(args)
  const texts = values
    .filter((value) => typeof value === 'string')
    .filter(({ length }) => length > 0 && length <= MOST_ARGUMENT)
  const patterns = [
    ...(command ? [`$ ${command}`] : []),
    ...texts.slice(0, 2).map((text) => `${name} with ${literal(singleSpaced(text))}`),
    name,
  ]
  return [...patterns.map((pattern) => `calls: ${pattern}`), `never calls: ${patterns[0]}`]
}

/** How each trial would do on a check, or why it cannot be one. */
export function proposalOf(
  written: string,
  transcripts: readonly Transcript[],
  redact: Redact,
  skills?: readonly TrackedSkill[],
): Proposal {
  const check = singleSpaced(written).trim()
  if (check.includes(REDACTED) || redact(check) !== check)
    return { check: redact(check), results: [], problem: 'It holds a secret, or the mark of one. Choose other words.' }
  const span = parseCheck(check)
  if (span.type !== 'check')
    return {
      check,
      results: [],
      problem:
        span.type === 'problem' ? span.problem : 'This is no check. Start it with says:, calls:, matches: or field:.',
    }
  const results = transcripts.map((transcript) =>
    evaluateCheck(span.check, transcript, transcript.rounds.length, [], skills),
  )
  return {
    check,
    results: results.map(({ result }) => result),
    problem: results.find(({ problem }) => problem)?.problem,
  }
}
