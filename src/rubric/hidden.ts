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
const AROUND = 60
/** Among how many marks the one to show is looked for. */
const MOST_SHOWN_FROM = 50
const MOST_PIECES = 24

/** Names under which 0.1.0 also removed what was no secret: `payments-auth:v2.3.1`, `secret: db-creds`, `token: x509`. */
const DOUBTFUL_PLACE =
  /(?:(?:auth|(?<!(?:client|app|api|jwt|webhook)[_-]?)secret|credentials?)["'*`]* ?[:：]\**|[a-z] token:|--secret=?|(?<!: ?)\bbasic) ?["'`]?$/i

/** The ends of well-known tokens, so that `ghp_` or `AKIA` is known for the start of one. */
const TOKEN_ENDS = ['aB3dE5gH7j'.repeat(4), 'AB3DE5GH7JK2MN4P', `${'aB3dE5gH7j'.repeat(2)}.eyJaB3dE5gH7j.aB3dE5gH7j`]

function looksSecret(example: string): boolean {
  if (/private key/i.test(example)) return true
  if (/\s/.test(example)) return false
  const isName = example.length < 6 || (example.length < 16 && /[-.]/.test(example))
  if (!isName && /[a-z]{4}\d|\d[a-z]+\d|passw|s[e3]cr[e3]t|changeme/i.test(example)) return true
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
  // What stood around the text is not known, so a pattern's conditions on that are dropped.
  const unconditional = patterns.map(
    ({ source }) => new RegExp(source.replace(/(?<!\\)\(\?<?=(?:\\.|[^()\\[]|\[[^\]]*\])*\)(?![*+?{])/g, '')),
  )
  // `12345` is removed as a part of `cust-12345`.
  const starts = ['', ...removed.map((one) => one.replace(/[^\W_]+$/, ''))]
  const cases = examples.flatMap((example) => [example, example.toLowerCase(), example.toUpperCase()])
  const isRemoved = (pattern: RegExp, start: string, example: string): boolean =>
    pattern.exec(start + example)?.[0].endsWith(example) === true && (!start || /\d/.test(example))
  return (
    removed.some(isIn) ||
    unconditional.some((pattern) => starts.some((start) => cases.some((example) => isRemoved(pattern, start, example))))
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
  const isOneWord = stretches.some(isIn)
  // An article before a mark says nothing of what stood there.
  const parts = stretches.filter((one) => !isIn(one) && !['the', 'a', 'an'].some((word) => isIn(`${word} ${one}`)))
  const asRecorded = examples.map(createRedactor({ secrets: [], patterns })).filter(hasMark)
  const isCompleted = (text: string): boolean =>
    asRecorded.some((one) => text.toLowerCase().includes(one.toLowerCase())) ||
    parts.some((part) => isIn(text.replace(MARK, () => part)))
  for (const text of texts) {
    const marks = Array.from(text.matchAll(MARK), ({ index }) => index)
    const around = (at: number): string => text.slice(Math.max(0, at - AROUND), at + REDACTED.length + AROUND)
    const isDoubtful = (at: number): boolean => DOUBTFUL_PLACE.test(text.slice(Math.max(0, at - AROUND), at))
    let at = marks.find((one) => anywhere || (isOneWord && isDoubtful(one)))
    if (at === undefined && isCompleted(text))
      at = marks.slice(0, MOST_SHOWN_FROM).find((one) => isCompleted(around(one))) ?? marks[0]
    if (at !== undefined) return hiddenAt(around(at))
  }
  return undefined
}
