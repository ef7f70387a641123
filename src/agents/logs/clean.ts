import type { Redact } from '../../system/redact/redact.ts'
import { REDACTED } from '../../system/redact/redact.ts'
import { printable } from '../../system/text/escape.ts'
import { clip } from '../../system/text/shorten.ts'
import { type Block, CUT } from './blocks.ts'

export interface LogLine {
  number: number
  text: string
}

const SHOWN_CHARACTERS = 1000
/** How far a secret is followed into the neighbouring blocks. The largest private keys fit. */
const MARGIN = 20_000
/** The stretch before a cut, where a secret may have lost the end by which it is known. */
const UNSAFE_END = 8192

const ESCAPE = String.fromCharCode(27)
const BELL = String.fromCharCode(7)
// `gh run view --log` puts the job and the step before the time, and spells the escape character `^[`.
const TIMESTAMP =
  /^\ufeff?(?:[^\t\n\r]{1,200}\t[^\t\n\r]{1,200}\t\ufeff?)?\[?\d{4}-\d\d-\d\dT[\d:.]{8,18}Z\]? ?|^\ufeff/gm
const CODES = new RegExp(
  String.raw`(?:${ESCAPE}|\^\[)\[[\d;:?]{0,60}[A-Za-z]|${ESCAPE}\][^${ESCAPE}${BELL}\n]{0,500}(?:${BELL}|${ESCAPE}\\)|${ESCAPE}\(B`,
  'g',
)
const UNPRINTABLE = /[^\n\t -~\u00a0-\u2027\u202f-\u2065\u206a-\uffff]/

function asDrawn(line: string): string {
  const text = line.trimEnd()
  const last = text.slice(text.lastIndexOf('\r') + 1)
  return printable(last.replaceAll(ESCAPE, '')).replaceAll('\n', ' ')
}

/** Raw lines as a reader would see them. They are not yet redacted, so nothing from here may be shown. */
export function cleanLines(raw: string): string[] {
  const text = raw.replace(TIMESTAMP, '').replace(CODES, '').replaceAll('\r\n', '\n')
  const lines = text.split('\n')
  lines.pop()
  return UNPRINTABLE.test(text) ? lines.map((line) => (UNPRINTABLE.test(line) ? asDrawn(line) : line)) : lines
}

/** A secret of several lines becomes one mark. This gives each of its lines a mark, so that the numbers hold. */
function redactLines(lines: readonly string[], redact: Redact): string[] {
  const original = lines.join('\n')
  const redacted = redact(original)
  const plain = redacted.split('\n')
  if (plain.length === lines.length) return plain

  const [head = '', ...pieces] = redacted.split(REDACTED)
  let result = head
  let at = head.length
  for (const [i, piece] of pieces.entries()) {
    const next = i === pieces.length - 1 ? original.length - piece.length : original.indexOf(piece, at)
    if (next < at) break
    result += original.slice(at, next).split('\n').fill(REDACTED).join('\n') + piece
    at = next + piece.length
  }
  const aligned = result.split('\n')
  if (aligned.length === lines.length) return aligned
  const survivors = new Set(plain)
  return lines.map((line) => (survivors.has(line) ? line : REDACTED))
}

function withoutUnsafeEnd(line: string): string {
  if (!line.endsWith(CUT)) return line
  const mark = line.lastIndexOf(REDACTED)
  // Little is left of a line that was mostly colour codes.
  const early = line.lastIndexOf(' ', line.length / 2)
  return `${line.slice(0, Math.max(line.length - UNSAFE_END, early, mark < 0 ? 0 : mark + REDACTED.length))}…`
}

/** A block's lines, cleaned and redacted but at their full length. */
export function safeLines({ first, count, text, before, after }: Block, redact?: Redact): LogLine[] {
  let lines = cleanLines(text)
  if (redact) {
    const above = cleanLines(before).join('\n').slice(-MARGIN).split('\n')
    const below = cleanLines(after).join('\n').slice(0, MARGIN)
    lines = redactLines([...above, ...lines, ...below.split('\n')], redact).slice(above.length, above.length + count)
  }
  return lines.map((line, i) => ({ number: first + i, text: withoutUnsafeEnd(line).trimEnd() }))
}

/** Clips a redacted line, keeping the place `at` in view. */
export function clipped({ number, text }: LogLine, at = 0): LogLine {
  const isFar = text.length > SHOWN_CHARACTERS && at > SHOWN_CHARACTERS / 2
  const part = clip(isFar ? `…${text.slice(at - 100)}` : text, SHOWN_CHARACTERS)
  // A copy, because a slice would keep its whole block in memory.
  return { number, text: Buffer.from(part).toString() }
}
