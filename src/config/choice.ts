import { z } from 'zod'
import { ReplayerError } from '../system/errors.ts'
import { nearest } from '../system/text/compare.ts'
import { text } from './schema-parts.ts'

const own = z.record(z.string(), text)

/** A list of built-in names and `name: check` pairs, or the pairs alone. */
export const choice = z.union([own, z.array(z.union([text, own]))], {
  error: 'expected a list of built-in names and `name: check` pairs. Put a check in quotes',
})

export type Choice = z.infer<typeof choice>

/** What the setting `key` chooses, in its order. */
export function chosen<Part extends { name: string }>(
  key: string,
  written: Choice,
  builtIn: readonly Part[],
  define: (name: string, check: string) => Part,
): Part[] {
  const names = builtIn.map(({ name }) => name)
  const named = (name: string): Part => {
    const part = builtIn.find((one) => one.name === name)
    if (part) return part
    const near = nearest(name, names)
    const remedy = `${near ? `Did you mean "${near}"? ` : ''}Choose from ${names.join(', ')}, or write \`name: check\`.`
    throw new ReplayerError(`replayer.yaml: ${key}: "${name}" is not built in. ${remedy}`)
  }
  const parts = [written]
    .flat()
    .flatMap((entry) =>
      typeof entry === 'string' ? [named(entry)] : Object.entries(entry).map((pair) => define(...pair)),
    )
  const twice = parts.find(({ name }, at) => parts.findIndex((other) => other.name === name) < at)
  if (twice) throw new ReplayerError(`replayer.yaml: ${key}: "${twice.name}" is there twice. Remove or rename one.`)
  return parts
}
