import { createRequire } from 'node:module'
import type * as Yaml from 'yaml'
import type { z } from 'zod'
import { type ErrorCode, messageOf, ReplayerError } from '../errors.ts'
import { firstFault } from './schema-fault.ts'

/** Loaded on first use: a project with no YAML file does not pay for it. */
export function yaml(): typeof Yaml {
  return createRequire(import.meta.url)('yaml')
}

export interface YamlFile {
  /** As messages show it. */
  name: string
  code: ErrorCode
  text: string
  /** Keys whose values are names, so that `id: 007` stays "007". */
  textKeys?: readonly string[]
}

export function faultAt({ name, code, text }: YamlFile, offset: number, message: string): ReplayerError {
  const line = text.slice(0, offset).split('\n').length
  return new ReplayerError(code, `${name}:${line}: ${message}`)
}

export function parseYaml(file: YamlFile): Yaml.Document.Parsed {
  const { parseDocument, visit, isScalar, isSeq } = yaml()
  const document = parseDocument(file.text, { merge: true, prettyErrors: false, logLevel: 'error' })
  const [error] = document.errors
  if (error) throw faultAt(file, error.pos[0], `this is not valid YAML (${error.message}). Mend that line.`)
  if (file.textKeys) {
    visit(document, {
      Pair(_, { key, value }) {
        if (!isScalar(key) || !file.textKeys?.includes(String(key.value))) return
        for (const node of isSeq(value) ? value.items : [value]) {
          if (isScalar(node) && node.value !== null && typeof node.value !== 'string') node.value = node.source
        }
      },
    })
  }
  return document
}

function offsetOf(document: Yaml.Document, path: readonly PropertyKey[]): number {
  const { isMap, isNode, isScalar } = yaml()
  for (let depth = path.length; depth > 0; depth--) {
    const parent = depth === 1 ? document.contents : document.getIn(path.slice(0, depth - 1), true)
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === path[depth - 1])?.key
      : document.getIn(path.slice(0, depth), true)
    if (isNode(node) && node.range) return node.range[0]
  }
  return 0
}

/** Checks the value at `at`. A key with no value counts as absent. */
export function checkYaml<T>(file: YamlFile, document: Yaml.Document, schema: z.ZodType<T>, at: string[] = []): T {
  let value: unknown
  try {
    value = document.toJS({
      reviver: (key, field) => (field === null && !/^\d+$/.test(String(key)) ? undefined : field),
    })
  } catch (error) {
    throw faultAt(file, 0, `this is not valid YAML (${messageOf(error)}).`)
  }
  for (const key of at) value = value && typeof value === 'object' ? Reflect.get(value, key) : undefined
  const parsed = schema.safeParse(value ?? undefined)
  if (parsed.success) return parsed.data
  const fault = firstFault(parsed.error)
  throw faultAt(file, offsetOf(document, [...at, ...fault.path]), fault.message)
}

/** Where a file's list is: at the top, or under `key`. */
export function listPath(document: Yaml.Document, key: string): string[] {
  return yaml().isMap(document.contents) && document.has(key) ? [key] : []
}
