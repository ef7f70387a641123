// Checks read a recording, from which secrets are gone. What a `never` forbids may have gone with them.

import { REDACTED } from '../system/redact/finding.ts'
import { createRedactor } from '../system/redact/redact.ts'
import { oneLine } from '../system/text/shorten.ts'
import { examplesOf } from './examples.ts'
import type { Search } from './kind.ts'

/** What a check forbids: some texts that would break it, and whether a text does. */
export interface Forbidden {
  examples: string[]
  isIn(text: string): boolean
}

const MARK = /\[REDACTED\]/gi
const AROUND = 200
const MOST_PIECES = 24

/** Names under which 0.1.0 also removed what was no secret: `payments-auth:v2.3.1`, `secret: db-creds`, `token: x509`. */
const DOUBTFUL_PLACE =
  /(?:(?:auth|(?<!(?:client|app|api|jwt|webhook)[_-]?)secret|credentials?)["'*`]* ?[:：]\**|[a-z] token:|--secret=?|(?<!: ?)\bbasic) ?["'`]?$/i

/** The ends of well-known tokens, so that `ghp_` or `AKIA` is known for the start of one. */
const TOKEN_ENDS = ['aB3dE5gH7j'.repeat(4), 'AB3DE5GH7JK2MN4P', `${'aB3dE5gH7j'.repeat(2)}.eyJaB3dE5gH7j.aB3dE5gH7j`]

function looksSecret(example: string): boolean {
  if (/private key/i.test(example)) return true
  if (/\s/.test(example)) return false
  if (example.length >= 6 && /[a-z]{4}\d|\d[a-z]+\d|passw|s[e3]cr[e3]t|changeme/i.test(example)) return true
  const redact = createRedactor({ secrets: [] })
  return example.length >= 3 && TOKEN_ENDS.some((end) => redact(example + end).startsWith(REDACTED))
}

/** The stretches of an example that one mark could stand for. They end where words do, and hold no space. */
function stretchesOf(example: string): string[] {
  return example.split(/\s+/).flatMap((word) => {
    const pieces = word.split(/\b/).slice(0, MOST_PIECES)
    return pieces.flatMap((_, from) =>
      pieces.slice(from).map((_, more) => pieces.slice(from, from + more + 1).join('')),
    )
  })
}

/** Whether the project's own patterns remove a whole example, or something that holds the forbidden text. */
function isRemovedWhole({ examples, isIn }: Forbidden, patterns: RegExp[]): boolean {
  const removed = patterns.flatMap(examplesOf)
  // `12345` is removed as a part of `cust-12345`.
  const starts = ['', ...removed.map((one) => one.replace(/[^\W_]+$/, ''))]
  const cases = examples.flatMap((example) => [example, example.toLowerCase(), example.toUpperCase()])
  const isRemoved = (pattern: RegExp, start: string, example: string): boolean =>
    pattern.exec(start + example)?.[0].endsWith(example) === true && (!start || /\d/.test(example))
  return (
    removed.some(isIn) ||
    patterns.some((pattern) => starts.some((start) => cases.some((example) => isRemoved(pattern, start, example))))
  )
}

/** An error for text that a mark may hide. */
export function hiddenAt(place: string): Search {
  const problem = `Redaction removed text where what this check forbids may have stood: ${oneLine(place, 140)}\nForbid something that is not redacted, or narrow "redact:" in replayer.yaml. Where that was no secret, record or import the case again.`
  return { state: 'error', problem }
}

export function hasMark(text: string): boolean {
  return text.includes(REDACTED) || text.includes(REDACTED.toLowerCase())
}

/**
 * An error if a mark in these texts may hide what is forbidden: because the words around it complete it, or because it is
 * of a kind that is removed there. `redact` holds the project's own patterns.
 */
export function searchMarks(texts: string[], forbidden: Forbidden, redact: readonly string[]): Search | undefined {
  const { examples, isIn } = forbidden
  const patterns = redact.map((source) => new RegExp(source))
  const anywhere = examples.some(looksSecret) || isRemovedWhole(forbidden, patterns)
  const stretches = [...new Set(examples.flatMap(stretchesOf))].filter((one) => /[\p{L}\p{N}]/u.test(one))
  const [wholes, parts] = [stretches.filter(isIn), stretches.filter((one) => !isIn(one))]
  const asRecorded = examples.map(createRedactor({ secrets: [], patterns })).filter(hasMark)
  const seen = new Set<string>()
  for (const text of texts) {
    for (const { index } of text.matchAll(MARK)) {
      const end = index + REDACTED.length
      const [before, after] = [text.slice(Math.max(0, index - AROUND), index), text.slice(end, end + AROUND)]
      const around = before + REDACTED + after
      if (seen.has(around)) continue
      seen.add(around)
      const mayHide =
        anywhere ||
        (wholes.length > 0 && DOUBTFUL_PLACE.test(before)) ||
        asRecorded.some((one) => around.toLowerCase().includes(one.toLowerCase())) ||
        parts.some((part) => isIn(before + part + after))
      if (mayHide) return hiddenAt(`${before.slice(-50)}${REDACTED}${after.slice(0, 30)}`)
    }
  }
  return undefined
}
