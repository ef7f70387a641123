import { z } from 'zod'
import { MOST_DEPTH } from '../schema.ts'
import type { Json } from '../transcript.ts'
import { openBrackets, parseExported } from './json-text.ts'

/** What is wrong with a file, and where. The message never quotes the file, which may hold secrets. */
export class Damage extends Error {}

/** A value, and its line or path in the file. */
export interface Row {
  value: Json | undefined
  at: string
}

export type Fields = { [key: string]: Json }

/** For values that came from `readRows`, which are JSON of bounded depth already. */
export const anyJson = z.custom<Json>().optional()
export const maybeText = z.string().nullish()

const IMAGE = /(?:data:image\/[\w.+-]{1,30};base64,|(?<=")(?:iVBORw0KGgo|\/9j\/|R0lGOD|UklGR)[\w+/]{64})[\w+/=]*/g

/** The lines of JSONL, the elements of an array, or a lone value. */
export function readRows(source: string): Row[] {
  const text = source.replace(/^\uFEFF/, '').replace(IMAGE, '[image]')
  refuseDepth(text, 'it')
  let failure: unknown
  try {
    const value = parseExported(text)
    return Array.isArray(value) ? elements({ value, at: '' }) : [{ value, at: '' }]
  } catch (error) {
    failure = error
  }
  const rows: Row[] = []
  for (const [index, line] of text.split('\n').entries()) {
    if (!line.trim()) continue
    const value = parseJson(line, parseExported)
    if (value === undefined) {
      if (!/^\s*(?:\{|\[\s*(?:[{["]|$))/.test(line)) {
        throw new Damage(
          `line ${index + 1} is not JSON (remove any log line or comment, and keep stderr out of the file)`,
        )
      }
      throw new Damage(
        `its JSON is cut short or invalid ${rows.length ? `at line ${index + 1}` : placeOf(failure, text)}`,
      )
    }
    rows.push({ value, at: `line ${index + 1}` })
  }
  return rows
}

/** V8 gives a position for most faults. Where it gives none, it quotes the text around the fault. */
function placeOf(failure: unknown, text: string): string {
  const message = String(failure)
  const quoted = /, (\.\.\.)?"(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(message)
  const position = quoted
    ? text.indexOf(quoted[2] ?? '') + (quoted[1] ? 10 : 0)
    : Number(/at position (\d+)/.exec(message)?.[1] ?? text.trimEnd().length)
  return `${quoted ? 'near' : 'at'} line ${text.slice(0, Math.max(position, 0)).split('\n').length}`
}

function tooDeep(text: string): boolean {
  return openBrackets(text, MOST_DEPTH) > MOST_DEPTH
}

function refuseDepth(text: string, subject: string): void {
  if (tooDeep(text)) throw new Damage(`${subject} is nested deeper than the limit of ${MOST_DEPTH} levels`)
}

function parseJson(text: string, parse: (text: string) => Json = JSON.parse): Json | undefined {
  try {
    return parse(text)
  } catch {
    return undefined
  }
}

/** The object or array that a string spells, if it does. Any other value is returned as it is. */
export function unpack(value: Json | undefined): Json | undefined {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value) || tooDeep(value)) return value
  return parseJson(value) ?? value
}

export function argumentsOf(value: Json | undefined): Json {
  if (typeof value === 'string' && /^\s*[[{]/.test(value)) refuseDepth(value, "a call's JSON")
  return value === '' ? {} : (unpack(value) ?? {})
}

export function isFields(value: Json | undefined): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** An object's fields, or none, for looking at a value whose shape is not yet known. */
export function fieldsOf(value: Json | undefined): Fields {
  return isFields(value) ? value : {}
}

/** The objects of a list that may be absent, or no list. */
export function listed(fields: Fields, key: string): Fields[] {
  const list = fields[key]
  return Array.isArray(list) ? list.map(fieldsOf) : []
}

/** One spelling for `toolCalls`, `ToolCalls`, `tool-calls` and `tool_calls`. */
export function snakeCase(word: string): string {
  return /[A-Z.-]/.test(word) ? word.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, '_').toLowerCase() : word
}

/** Python libraries write keys in snake case, and the others in camel case. */
export function withSnakeKeys(value: Json | undefined): Fields {
  return Object.fromEntries(Object.entries(fieldsOf(value)).map(([key, field]) => [snakeCase(key), field]))
}

export function textOf(value: Json | undefined): string | undefined {
  return typeof value === 'string' && value ? value : undefined
}

function within(at: string, key: PropertyKey): string {
  if (typeof key === 'number') return `${at}[${key}]`
  return `${at}${/\bline \d+$/.test(at) ? ', ' : at && '.'}${String(key)}`
}

export function child({ value, at }: Row, key: string): Row {
  return { value: fieldsOf(value)[key], at: within(at, key) }
}

export function invalid(at: string): Damage {
  return new Damage(`${at || 'the top level'} is missing or not valid`)
}

export function elements({ value, at }: Row): Row[] {
  if (!Array.isArray(value)) throw invalid(at)
  return value.map((element, index) => ({ value: element, at: within(at, index) }))
}

/** The elements of a list that may be absent. */
export function elementsAt(row: Row, key: string): Row[] {
  const list = child(row, key)
  return list.value === undefined || list.value === null ? [] : elements(list)
}

export function read<T>(schema: z.ZodType<T>, { value, at }: Row): T {
  const result = schema.safeParse(value)
  if (result.success) return result.data
  throw invalid((result.error.issues[0]?.path ?? []).reduce<string>(within, at))
}

export function onlyRow(rows: Row[]): Row {
  const [row] = rows
  if (!row || rows.length > 1) throw new Damage(`it holds ${rows.length} conversations, where one is needed`)
  return row
}
