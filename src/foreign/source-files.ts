import fs from 'node:fs'
import path from 'node:path'
import type { z } from 'zod'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { requireText, shown } from '../system/files/read.ts'
import { firstFault } from '../system/files/schema-fault.ts'
import { isCredential, isWithin, relativeTo, statOf } from '../system/files/walk.ts'
import { checkYaml, parseYaml } from '../system/files/yaml.ts'

const MOST_BYTES = 8 * 1024 * 1024

/** Where an existing file really is, relative to a folder, or undefined if a link or `..` takes it outside. */
export function placeIn(folder: string, file: string): string | undefined {
  const [home, real] = [fs.realpathSync(folder), fs.realpathSync(file)]
  return isWithin(home, real) ? relativeTo(home, real) : undefined
}

/** The text of a file that defines a case. It ends up in prompt.md or expected.md, so it must be the folder's own. */
export function readOwn(folder: string, name: string): string {
  const file = path.join(folder, name)
  if (!statOf(file)?.isFile()) throw new ReplayerError(`${shown(file)} is not a file. Restore it, or remove its link.`)
  const place = placeIn(folder, file)
  if (place === undefined || isCredential(place))
    throw new ReplayerError(`${shown(file)} is a link out of its case, or to credentials. Put a copy in its place.`)
  return requireText(file, MOST_BYTES)
}

export function checked<T>(where: string, value: unknown, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(value)
  if (parsed.success) return parsed.data
  throw new ReplayerError(`${where}: ${firstFault(parsed.error).message}. Mend it, and import again.`)
}

export function readJson<T>(file: string, schema: z.ZodType<T>): T {
  const text = readOwn(path.dirname(file), path.basename(file))
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    throw new ReplayerError(`${shown(file)} is not valid JSON (${messageOf(error)}). Mend it, and import again.`)
  }
  return checked(shown(file), value, schema)
}

/** `expected_output: 1.10` and `pattern: 007` are texts. */
const TEXT_KEYS = ['name', 'user_prompt', 'expected_output', 'prompt', 'pattern', 'criteria', 'input_match']

export function readYaml<T>(file: string, text: string, schema: z.ZodType<T>): T {
  const source = { name: shown(file), text, textKeys: TEXT_KEYS }
  return checkYaml(source, parseYaml(source), schema)
}
