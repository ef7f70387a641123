import path from 'node:path'
import type { Rubric } from '../rubric/rubric.ts'
import { printable } from '../system/text/escape.ts'
import { ENVIRONMENT_GLOBAL } from './worker/protocol.ts'

/** `#`, `?`, `%` and `\` break module loading. A folder that has one is refused by a test under a look-alike path. */
export function moduleIdOf(root: string, id: string): string {
  const loadable = id.replace(/[#?%\\]/g, (sign) => String.fromCharCode(sign.charCodeAt(0) + 0xfee0))
  return path.join(root, 'cases', loadable, 'expected.md').replaceAll(path.sep, '/')
}

/**
 * The module that stands for expected.md. Each test is a literal call on its checkbox's own line, which is what
 * line filters, `vitest list` and code frames read.
 */
export function caseModule(id: string, { items }: Rubric): string {
  const lines: string[] = Array(Math.max(...items.map(({ line }) => line))).fill('')
  for (const { line, title } of items) lines[line - 1] = `test(${JSON.stringify(printable(title))}, item(${line}));`
  // All of this is hoisted, so it can follow the tests and leave each at the start of its line.
  const diagnosis = `globalThis.${ENVIRONMENT_GLOBAL}.diagnosis(${JSON.stringify(id)})`
  const item = `var tests; function item(line) { return (tests ??= ${diagnosis})(line); }`
  return `${lines.join('\n')}\nimport { test } from "vitest"; ${item}`
}
