import { isDeepStrictEqual } from 'node:util'
import type { Document, Node, Pair, YAMLMap, YAMLSeq } from 'yaml'
import type { z } from 'zod'
import { ReplayerError } from '../errors.ts'
import { lineEndOf } from './edit.ts'
import { checkYaml, parseYaml, type YamlFile, yaml } from './yaml.ts'

/** Puts `text` in the place of the characters from `start` to `end`. Line ends in it are LF. */
interface Splice {
  start: number
  end: number
  text: string
}

const insert = (at: number, text: string): Splice => ({ start: at, end: at, text })
const rangeOf = (node: unknown): readonly number[] => (yaml().isNode(node) && node.range) || []
const startOf = (node: unknown): number => rangeOf(node)[0] ?? 0

/** Where a node's own text ends. The parser counts trailing comments and blank lines into a block collection. */
function endOf(source: string, node: unknown): number {
  const { isCollection, isPair } = yaml()
  if (isPair(node)) return Math.max(endOf(source, node.key), endOf(source, node.value))
  if (isCollection(node) && !node.flow) return endOf(source, node.items.at(-1))
  let end = rangeOf(node)[1] ?? 0
  while (end > startOf(node) && /\s/.test(source.charAt(end - 1))) end--
  return end
}

function columnOf(source: string, offset: number): number {
  return offset && offset - source.lastIndexOf('\n', offset - 1) - 1
}

function indented(lines: string, column: number): string {
  return lines.trimEnd().replace(/^(?=.)/gm, ' '.repeat(column))
}

/** Adds whole lines after the one that holds `offset`. */
function linesAfter(source: string, offset: number, lines: string, column: number): Splice {
  const lineEnd = /\r?\n|$/g
  lineEnd.lastIndex = offset
  return insert(lineEnd.exec(source)?.index ?? source.length, `\n${indented(lines, column)}`)
}

/** A value on one line, safe inside brackets too. */
function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`
  const plain = typeof value === 'string' && /^[\p{L}\p{N}][\p{L}\p{N}_./:-]*(?<!:)$/u.test(value)
  return plain && yaml().parse(value, { version: '1.1' }) === value && yaml().parse(value) === value
    ? value
    : JSON.stringify(value)
}

/** Entries as block YAML, with lists of words on one line. */
function blockOf(entries: readonly unknown[]): string {
  const { Document, visit, isScalar } = yaml()
  const document = new Document(entries, { aliasDuplicateObjects: false, compat: 'yaml-1.1' })
  visit(document, {
    Seq(key, node) {
      node.flow = key === 'value' && node.items.every((item) => isScalar(item))
    },
  })
  return document.toString({ lineWidth: 0, flowCollectionPadding: false })
}

function appendToSeq(source: string, seq: YAMLSeq, values: readonly unknown[]): Splice {
  const last = seq.items.at(-1)
  if (!seq.flow) return linesAfter(source, endOf(source, last), blockOf(values), columnOf(source, startOf(seq)))
  const listed = values.map(inline).join(', ')
  return last ? insert(endOf(source, last), `, ${listed}`) : insert(startOf(seq) + 1, listed)
}

function replaceValue(source: string, pair: Pair, value: unknown): Splice {
  const [start, end] = [startOf(pair.value), endOf(source, pair.value)]
  const afterColon = source.indexOf(':', endOf(source, pair.key)) + 1
  if (end <= start) return insert(afterColon, ` ${inline(value)}`)
  const isBlock = yaml().isCollection(pair.value) && !pair.value.flow
  return isBlock ? { start: afterColon, end, text: ` ${inline(value)}` } : { start, end, text: inline(value) }
}

/** Gives `key` a new value. Where that only adds to a list or swaps words in it, the list's own text stays. */
function setInMap(source: string, map: YAMLMap, key: string, old: unknown, value: unknown): Splice[] {
  const { isScalar, isSeq } = yaml()
  const pair = map.items.find((item) => isScalar(item.key) && item.key.value === key)
  if (!pair) {
    const end = endOf(source, map.items.at(-1))
    if (map.flow) return [insert(end, `, ${JSON.stringify(key)}: ${inline(value)}`)]
    return [linesAfter(source, end, `${key}: ${inline(value)}`, columnOf(source, startOf(map.items.at(-1)?.key)))]
  }
  const seq = pair.value
  if (!isSeq(seq) || !Array.isArray(old) || !Array.isArray(value) || value.length < old.length) {
    return [replaceValue(source, pair, value)]
  }
  const swaps = old.flatMap((element, index) => {
    if (isDeepStrictEqual(element, value[index])) return []
    const node = seq.items[index]
    return isScalar(node) && node.value === element
      ? { start: startOf(node), end: endOf(source, node), text: inline(value[index]) }
      : undefined
  })
  if (!swaps.every((swap) => swap !== undefined)) return [replaceValue(source, pair, value)]
  return value.length > old.length ? [...swaps, appendToSeq(source, seq, value.slice(old.length))] : swaps
}

/** Adds entries to a file's list, which may be missing, empty, in brackets, or followed by other keys. */
function appendEntries(
  source: string,
  list: Node | null,
  parent: Node | null,
  isLast: boolean,
  entries: readonly unknown[],
): Splice[] {
  const seq = yaml().isSeq(list) ? list : undefined
  if (seq?.flow && (seq.items.length || (parent && !isLast))) return [appendToSeq(source, seq, entries)]
  if (seq?.flow && /^\s*[,}]/.test(source.slice(endOf(source, seq)))) return [appendToSeq(source, seq, entries)]
  const filled = seq && !seq.flow
  const underKey = parent ? columnOf(source, startOf(parent)) + 2 : 0
  const column = filled ? columnOf(source, startOf(seq)) : underKey
  const emptied = list && !filled ? [{ start: startOf(list), end: endOf(source, list), text: '' }] : []
  const documentEnd = parent || filled ? -1 : source.search(/^\.\.\./m)
  if (documentEnd >= 0) return [...emptied, insert(documentEnd, blockOf(entries))]
  if (!isLast) return [...emptied, linesAfter(source, endOf(source, list), blockOf(entries), column)]
  const lineEnd = source === '' || source.endsWith('\n') ? '' : '\n'
  return [...emptied, insert(source.length, `${lineEnd}${indented(blockOf(entries), column)}\n`)]
}

type Entry = Record<string, unknown>

/** A file that is a list of entries, at its top or under one key. */
export interface ListFile<T extends Entry> extends YamlFile {
  key: string
  schema: z.ZodType<T[]>
}

function open<T extends Entry>(file: ListFile<T>): { document: Document.Parsed; at: string[]; entries: T[] } {
  const document = parseYaml(file)
  const at = yaml().isMap(document.contents) && document.has(file.key) ? [file.key] : []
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
