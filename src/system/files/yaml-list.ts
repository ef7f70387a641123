import { isDeepStrictEqual } from 'node:util'
import type { Document } from 'yaml'
import type { z } from 'zod'
import { ReplayerError } from '../errors.ts'
import { lineEndOf } from './edit.ts'
import { checkYaml, listPath, parseYaml, type YamlFile, yaml } from './yaml.ts'
import { appendEntries, type Splice, setInMap } from './yaml-splices.ts'

type Entry = Record<string, unknown>

/** A file that is a list of entries, at its top or under one key. */
export interface ListFile<T extends Entry> extends YamlFile {
  key: string
  schema: z.ZodType<T[]>
}

function open<T extends Entry>(file: ListFile<T>): { document: Document.Parsed; at: string[]; entries: T[] } {
  const document = parseYaml(file)
  const at = listPath(document, file.key)
  return { document, at, entries: checkYaml(file, document, file.schema, at) }
}

export function readList<T extends Entry>(file: ListFile<T>): T[] {
  return open(file).entries
}

function applied(source: string, splices: readonly Splice[]): string {
  const lineEnd = lineEndOf(source)
  let [text, position] = ['', 0]
  for (const splice of splices.toSorted((a, b) => a.start - b.start)) {
    text += source.slice(position, splice.start) + splice.text.replaceAll('\n', lineEnd)
    position = Math.max(position, splice.end)
  }
  return text + source.slice(position)
}

/** A line end added after a file's last block of text is no change of meaning. */
function comparable(entries: readonly Entry[]): unknown {
  return JSON.parse(
    JSON.stringify(entries, (_, value: unknown) => (typeof value === 'string' ? value.trimEnd() : value)),
  )
}

function means<T extends Entry>(file: ListFile<T>, entries: readonly T[]): boolean {
  try {
    return isDeepStrictEqual(comparable(readList(file)), comparable(file.schema.parse(entries)))
  } catch {
    return false
  }
}

/**
 * Lets `change` set fields of a copy of the entries and append to it, and returns the file's text with just those
 * changes spliced in. Comments, order, quoting, unknown fields and line ends all keep their bytes.
 */
export function editList<T extends Entry>(file: ListFile<T>, change: (entries: T[]) => void): string {
  const { isMap, isNode, isSeq } = yaml()
  const { document, at, entries: before } = open(file)
  // Copied one by one, so that entries which share a list through an alias do not change together.
  const after = before.map((entry) => structuredClone(entry))
  change(after)
  if (isDeepStrictEqual(before, after)) return file.text
  const list = at.length ? document.getIn(at, true) : document.contents
  const splices = before.flatMap((old, index) => {
    const node = isSeq(list) ? list.items[index] : undefined
    const changed = Object.entries(after[index] ?? {}).filter(([key, value]) => !isDeepStrictEqual(value, old[key]))
    if (!isMap(node)) return []
    // New keys come last, so that one lands after whatever is added to the entry's last list.
    changed.sort(([a], [b]) => Number(node.has(b)) - Number(node.has(a)))
    return changed.flatMap(([key, value]) => setInMap(file.text, node, key, old[key], value))
  })
  if (after.length > before.length) {
    const lastValue = isMap(document.contents) ? document.contents.items.at(-1)?.value : list
    const parent = at.length ? document.contents : null
    const isLast = lastValue === list && !document.directives.docEnd
    splices.push(...appendEntries(file.text, isNode(list) ? list : null, parent, isLast, after.slice(before.length)))
  }
  const text = applied(file.text, splices)
  if (means({ ...file, text }, after)) return text
  const remedy = 'Write its entries as a plain list, without anchors or tags, then run again.'
  throw new ReplayerError(`${file.name} cannot be edited without changing what it says, so it is untouched. ${remedy}`)
}
