import { z } from 'zod'
import { ReplayerError } from '../errors.ts'
import { readText, shown } from './read.ts'
import { firstFault } from './schema-fault.ts'

export interface StoredFormat<T> {
  version: number
  schema: z.ZodType<T>
}

const versioned = z.object({ version: z.int().positive() })

/** Reads JSON that this product wrote. `remedy` says how to get a good file back. */
export function readVersioned<T>(file: string, format: StoredFormat<T>, remedy: string): T | undefined {
  return readVersionedJson(file, format, remedy)?.data
}

/** The same, beside the JSON as it stands in the file, with any key that the schema does not know. */
export function readVersionedJson<T>(
  file: string,
  format: StoredFormat<T>,
  remedy: string,
): { data: T; json: object } | undefined {
  const text = readText(file)
  if (text === undefined) return undefined
  const refuse = (cause: string, next = remedy): ReplayerError => new ReplayerError(`${shown(file)}${cause}\n${next}`)
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    const conflict = /^<{7} /m.exec(text)
    const offset = conflict?.index ?? Number(/position (\d+)/.exec(String(error))?.[1] ?? text.length)
    const line = text.slice(0, offset).split('\n').length
    throw refuse(`:${line} ${conflict ? 'holds a merge conflict' : 'is cut short or is not valid JSON'}.`)
  }
  const version = versioned.safeParse(value).data?.version
  if (version === undefined) throw refuse(' has no format version, so it was not written by replayer.')
  if (version > format.version) {
    const cause = ` has format version ${version}, and this release reads up to version ${format.version}.`
    throw refuse(cause, 'Upgrade vitest-replayer.')
  }
  const parsed = format.schema.safeParse(value)
  if (!parsed.success) throw refuse(` is damaged: ${firstFault(parsed.error).message}.`)
  return { data: parsed.data, json: Object(value) }
}

export function versionedJson(format: { version: number }, value: object): string {
  return `${JSON.stringify({ version: format.version, ...value }, null, 2)}\n`
}
