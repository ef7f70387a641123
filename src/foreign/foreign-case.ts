import { oneLine } from '../system/text/shorten.ts'

/** One thing that another tool grades. */
export interface Assertion {
  /** Prose for the judge, or the name of a check. It is foreign text, and is not yet escaped. */
  text: string
  /** The exact check that means the same, without its backticks. */
  check?: string
  /** Why nothing here means the same. The item is then a draft. */
  todo?: string
}

/** Something that was not carried over. */
export interface Loss {
  what: string
  /** Without it the case may ask another question, so a TODO item keeps it red. */
  matters: boolean
}

/** Another tool's case, in this product's terms. */
export interface ForeignCase {
  /** What its ID is made from. */
  name: string
  prompt: string
  assertions: Assertion[]
  /** What its author wrote for people. It is kept, and not graded. */
  background: string[]
  /** The folder that no input may leave. */
  home: string
  /** Files and folders for the agent, relative to `home`. */
  inputs: string[]
  /** Files that give the answers away although their names do not say so, relative to `home`. */
  answers?: string[]
  losses: Loss[]
}

export interface CaseFormat {
  name: string
  /** Whether this file is the one that a case, or a list of them, is read from. `isNamed`: the user pointed at it. */
  defines(file: string, isNamed: boolean): boolean
  /** The file's whole folder is one case, so nothing below it is another. */
  ownsFolder: boolean
  /** Throws where the file cannot be read. An error in the list spoils that case alone. */
  read(file: string): (ForeignCase | Error)[]
}

export const needed = (what: string): Loss => ({ what, matters: true })
export const minor = (what: string): Loss => ({ what, matters: false })

export function isEmpty(value: unknown): boolean {
  if (typeof value === 'string') return !value.trim()
  return value === undefined || value === null || (typeof value === 'object' && !Object.keys(value).length)
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value)
}

/**
 * The losses among keys that were not read. Values are left out, since they may be secrets. A key that is in neither
 * list may be an assertion of a newer version, so it matters.
 */
export function lostKeys(rest: object, harmless: readonly string[], setUp: Record<string, string> = {}): Loss[] {
  const keys = Object.entries(rest).flatMap(([key, value]) => (isEmpty(value) ? [] : key))
  const settings = keys.filter((key) => harmless.includes(key))
  return [
    ...keys
      .filter((key) => !harmless.includes(key))
      .map((key) => needed(Object.hasOwn(setUp, key) ? `${setUp[key]} (${key})` : `the unknown key "${key}"`)),
    ...(settings.length ? [minor(`settings: ${settings.join(', ')}`)] : []),
  ]
}

export function someOf(names: readonly string[], most = 4): string {
  const more = names.length > most ? ` and ${names.length - most} more` : ''
  return oneLine(names.slice(0, most).join(', '), 400) + more
}
