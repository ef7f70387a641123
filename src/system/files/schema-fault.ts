import type { z } from 'zod'
import { nearest } from '../text/compare.ts'

/** Words an unknown key with the nearest known one. Give it to `z.strictObject` as `error`. */
export function unknownKeyMessage(known: readonly string[]): (issue: z.core.$ZodRawIssue) => string | undefined {
  return (issue) => {
    const key = issue.code === 'unrecognized_keys' ? issue.keys[0] : undefined
    return key === undefined ? undefined : `unknown key "${key}". Did you mean "${nearest(key, known)}"?`
  }
}

/** The first thing that a schema refused, and where. */
export function firstFault(error: z.ZodError): { path: PropertyKey[]; message: string } {
  // A mistyped key explains the "missing" one that comes with it.
  const issue = error.issues.find(({ code }) => code === 'unrecognized_keys') ?? error.issues[0]
  const path = issue?.path ?? []
  const where = path.length ? `${path.map(String).join('.')}: ` : ''
  const key = issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : []
  return { path: [...path, ...key], message: `${where}${issue?.message.replace(/^Invalid input: /, '')}` }
}
