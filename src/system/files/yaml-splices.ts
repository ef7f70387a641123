import { isDeepStrictEqual } from 'node:util'
import type { Node, Pair, YAMLMap, YAMLSeq } from 'yaml'
import { yaml } from './yaml.ts'

/** Puts `text` in the place of the characters from `start` to `end`. Line ends in it are LF. */
export interface Splice {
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
export function setInMap(source: string, map: YAMLMap, key: string, old: unknown, value: unknown): Splice[] {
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
export function appendEntries(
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
