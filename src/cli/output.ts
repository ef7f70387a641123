import type { Redact } from '../system/redact/redact.ts'
import { forTerminal } from '../system/text/escape.ts'

/** 0: fine. 1: the result is red. 2: bad usage, configuration or input, or an outside service failed. */
export type ExitCode = 0 | 1 | 2

let redact: Redact = (text) => text

/** From now on, whatever is printed passes through the project's redactor: a last guard for text from outside. */
export function redactOutput(redactor: Redact): void {
  redact = redactor
}

/** A command's result. */
export function say(text: string): void {
  process.stdout.write(`${forTerminal(redact(text))}\n`)
}

/** Progress, warnings and errors. */
export function tell(text: string): void {
  process.stderr.write(`${forTerminal(redact(text))}\n`)
}

export function sayJson(value: unknown): void {
  // Escaped, so that the JSON means the same and a CI runner finds no command in it.
  const inert = (sign: string): string => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`
  process.stdout.write(
    `${JSON.stringify(value, null, 2).replace(/#(?=#(?:vso)?\[)|[\u007f-\u009f\u2028\u2029\p{Bidi_Control}]/gu, inert)}\n`,
  )
}
