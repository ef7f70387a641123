import { createRequire } from 'node:module'
import type * as Yaml from 'yaml'
import type { z } from 'zod'
import { messageOf, ReplayerError } from '../errors.ts'
import { MIXED_ENCODINGS } from './read.ts'
import { firstFault } from './schema-fault.ts'

/** What web pages, word processors and input methods put in place of YAML's own marks. */
const LOOKALIKES: [RegExp, string][] = [
  [/[\u00a0\u2000-\u200a\u202f\u3000]/, 'a no-break or full-width space. Type an ordinary space'],
  [/[\u200b\u2060\ufeff]/, 'an invisible character. Type the line again'],
  [/：/, 'a full-width colon. Type ":" and a space'],
  [/^\s*[–—－•]/, 'a typographic dash or bullet. Type "-"'],
  [/[“”‘’]/, 'curly quotes. Type straight ones'],
  [/[，、]/, 'a full-width comma. Type ","'],
]

/** Keys whose values are compared or run, and not prose, in which such characters belong. */
const EXACT_KEY =
  /^(?:id|status|workspace|tags|skills|command|tokenCommand|path|profile|model|redact|checkouts|scratch)$/
const ODD_EDGE = /^[\s\u200b\u2060]|[\s\u200b\u2060]$/
const ODD_COLON = /^[\w-]+(?:：|:[^\S \t\n])/
const CURLY_QUOTED = /^[“”‘’].*[“”‘’]$/s

function lookalikeIn(text: string): string | undefined {
  const cause = LOOKALIKES.find(([pattern]) => pattern.test(text))?.[1]
  return cause && `this line has ${cause}.`
}

/** The first lookalike that is valid YAML, and so would change a key or a name without a word. */
function hiddenLookalike(document: Yaml.Document): { offset: number; message: string } | undefined {
  const { visit, isScalar, isSeq } = yaml()
  let found: { offset: number; message: string } | undefined
  const suspect = (node: unknown, ...signs: RegExp[]): void => {
    if (found || !isScalar(node) || node.type !== 'PLAIN' || typeof node.value !== 'string') return
    for (const sign of signs) {
      const message = lookalikeIn(sign.exec(node.value)?.[0] ?? '')
      if (message) found ??= { offset: node.range?.[0] ?? 0, message }
    }
  }
  suspect(document.contents, ODD_EDGE, ODD_COLON)
  visit(document, {
    Pair(_, { key, value }) {
      suspect(key, ODD_EDGE, ODD_COLON, CURLY_QUOTED, /^[–—－•]\s/)
      if (!isScalar(key) || !EXACT_KEY.test(String(key.value))) return
      for (const node of isSeq(value) ? value.items : [value]) suspect(node, ODD_EDGE, CURLY_QUOTED)
      if (isSeq(value) && value.flow && (key.value === 'tags' || key.value === 'skills')) {
        for (const node of value.items) suspect(node, /[，、]/)
      }
    },
  })
  return found
}

/** Loaded on first use: a project with no YAML file does not pay for it. */
export function yaml(): typeof Yaml {
  return createRequire(import.meta.url)('yaml')
}

export interface YamlFile {
  /** As messages show it. */
  name: string
  text: string
  /** Keys whose values are names, so that `id: 007` stays "007". */
  textKeys?: readonly string[]
}

function faultAt({ name, text }: YamlFile, offset: number, message: string): ReplayerError {
  const line = text.slice(0, offset).split('\n').length
  return new ReplayerError(`${name}:${line}: ${message}`)
}

/** A lookalike is named only where it stands in for syntax, since a title may hold any of them. */
function syntaxFault(file: YamlFile, { pos, message }: Yaml.YAMLError): ReplayerError {
  let offset = file.text.slice(0, pos[0]).lastIndexOf('\n') + 1
  for (const line of file.text.slice(offset).split('\n', 2)) {
    const cause = lookalikeIn(/^[\s\w–—－•\u200b-]*(?:：|:\s?[“‘]?)?/.exec(line)?.[0] ?? '')
    if (cause) return faultAt(file, offset, cause)
    if (/^ *\t/.test(line)) return faultAt(file, offset, 'this is not valid YAML (a tab indents it). Use spaces.')
    offset += line.length + 1
  }
  return faultAt(file, pos[0], `this is not valid YAML (${message}). Mend that line.`)
}

export function parseYaml(file: YamlFile): Yaml.Document.Parsed {
  const { parseDocument, visit, isScalar, isSeq } = yaml()
  if (file.text.includes('\0')) throw faultAt(file, file.text.indexOf('\0'), `this file ${MIXED_ENCODINGS}`)
  const document = parseDocument(file.text, { merge: true, prettyErrors: false, logLevel: 'error' })
  const [error] = document.errors
  if (error) throw syntaxFault(file, error)
  const lookalike = hiddenLookalike(document)
  if (lookalike) throw faultAt(file, lookalike.offset, lookalike.message)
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
