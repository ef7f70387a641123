import { isUtf8 } from 'node:buffer'
import type { Redact } from './redact.ts'

/** Redacts output that need not be text. Every byte that is no part of a secret stays as it is. */
export function redactBytes(bytes: Buffer, redact: Redact): Buffer {
  if (isUtf8(bytes)) return Buffer.from(redact(bytes.toString()))
  // One stray byte must not hide the other lines from a rule that is not in ASCII.
  const lines = bytes
    .toString('latin1')
    .split('\n')
    .map((line) => {
      const own = Buffer.from(line, 'latin1')
      return /[\x80-\xff]/.test(line) && isUtf8(own) ? Buffer.from(redact(own.toString())).toString('latin1') : line
    })
  return Buffer.from(redact(lines.join('\n')), 'latin1')
}
