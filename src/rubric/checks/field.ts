import { isDeepStrictEqual } from 'node:util'
import { fold } from '../../system/text/fold.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { answerText, flatten, type Json, type Transcript } from '../../transcript/transcript.ts'
import { type AnswerJson, follow, jsonOf, parseJson } from '../answer-json.ts'
import { type Kind, QUOTED, type Search, unquote, type Written } from '../kind.ts'

/** What a `field:` check expects. Times are in milliseconds. */
type FieldValue = { type: 'text'; text: string } | { type: 'number' | 'time'; centre: number; tolerance: number }

export interface Field {
  kind: 'field'
  pointer: string
  value?: FieldValue
}

export const field: Kind<Field> = {
  prefix: 'field',
  about: 'answer',
  ordinaryWords: 'yield wield fiend filed fields',
  isSlip: (word, body) => /^(?:fields|filed)$/.test(word) && body.startsWith('/'),
  read: readField,
  search: searchField,
  isGivenAwayBy: ({ source }, text) => fold(source).includes(fold(text)),
}

function readField(body: string): Field | string {
  const spaced = body.search(/(?<=\s)[=＝]/)
  const equals = spaced < 0 ? body.search(/[=＝]/) : spaced
  const pointer = (equals < 0 ? body : body.slice(0, equals)).trim()
  const written = body.slice(equals + 1).trim()
  if (!pointer.startsWith('/')) return 'needs a JSON Pointer, which starts with "/". Write `field: /cause = disk`.'
  if (/\s[<>≠≤≥]|[!<>~]$|±/.test(pointer) || (equals >= 0 && /^[=~]/.test(body.slice(equals + 1)))) {
    return 'has a comparison that `field:` lacks. Use "=", with "±" for a tolerance, or `never field:`.'
  }
  if (/~(?![01])/.test(pointer)) return 'has a bare "~" in its pointer. Write "~0" for "~", and "~1" for "/".'
  if (equals < 0) return { kind: 'field', pointer }
  if (!written) return 'has no value after "=". Add one, or remove "=" to ask only that the field is present.'
  const value = QUOTED.test(written) ? { type: 'text' as const, text: unquote(written) } : parseFieldValue(written)
  return value
    ? { kind: 'field', pointer, value }
    : 'has a tolerance that cannot be read. Write `4.2 ± 0.1` or `2026-03-06 06:20:00 ± 60s`, or put the value in double quotes.'
}

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i
const TIME =
  /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)? ?(?:Z|UTC|GMT)?(?:([+-])(\d\d?):?(\d\d)?)?)?$/i
const UNITS: [RegExp, number][] = [
  [/^ms$/, 1],
  [/^(?:s|secs?|seconds?|秒)$/, 1000],
  [/^(?:m|mins?|minutes?|分钟)$/, 60_000],
  [/^(?:h|hours?|小时)$/, 3_600_000],
  [/^(?:d|days?|天)$/, 86_400_000],
]

function parseNumber(text: string): number | undefined {
  return NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined
}

/** A time with no zone is read as UTC, so that every machine grades alike. */
function parseTime(text: string): number | undefined {
  const parts = TIME.exec(text)
  if (!parts) return undefined
  const part = (group: number): number => Number(parts[group] ?? 0)
  const date = new Date(Date.UTC(part(1), part(2) - 1, part(3), part(4), part(5), part(6)))
  const rolledOver = date.getUTCMonth() !== part(2) - 1 || date.getUTCDate() !== part(3) || part(5) > 59 || part(6) > 59
  if (rolledOver) return undefined
  const offset = (parts[8] === '-' ? -1 : 1) * (part(9) * 60 + part(10)) * 60_000
  return date.getTime() + part(7) * 1000 - offset
}

function parseDuration(text: string): number | undefined {
  const [, amount = '', unit = ''] = /^([\d.]+) ?([^\d.]+)$/.exec(text.toLowerCase()) ?? []
  const scale = UNITS.find(([names]) => names.test(unit))?.[1]
  const count = parseNumber(amount)
  return scale === undefined || count === undefined ? undefined : count * scale
}

/** Undefined where a tolerance is written but cannot be read. */
function parseFieldValue(written: string): FieldValue | undefined {
  const sign = /±|\+\/?-/.exec(written)
  if (!sign) return { type: 'text', text: written }
  const value = written.slice(0, sign.index).trim()
  const margin = written.slice(sign.index + sign[0].length).trim()
  const time = parseTime(value)
  const centre = time ?? parseNumber(value)
  const tolerance = time === undefined ? parseNumber(margin) : parseDuration(margin)
  if (centre === undefined || tolerance === undefined || tolerance < 0) return undefined
  return { type: time === undefined ? 'number' : 'time', centre, tolerance }
}

function fieldEquals(field: Json, value: FieldValue): boolean {
  if (value.type === 'text') {
    if (typeof field === 'string') return field === value.text
    if (typeof field === 'number' && !/^-?\d{16,}$/.test(value.text)) return field === parseNumber(value.text)
    if (typeof field === 'object' && field !== null) return isDeepStrictEqual(field, parseJson(value.text))
    return String(field) === value.text
  }
  if (typeof field !== 'string' && typeof field !== 'number') return false
  const actual = (value.type === 'time' ? parseTime : parseNumber)(String(field).trim())
  if (actual === undefined) return false
  // In floating point 4.2 - 4.1 is a little over 0.1.
  const rounding = 2 * Number.EPSILON * Math.max(Math.abs(actual), Math.abs(value.centre), value.tolerance)
  return Math.abs(actual - value.centre) <= value.tolerance + rounding
}

function show(pointer: string, value: Json): string {
  return oneLine(`${pointer && `${pointer} = `}${JSON.stringify(value)}`)
}

/** The field as the answer wrote it, or failing that the start of the JSON. */
function quoteOf({ raw }: AnswerJson, pointer: string, value: Json): string {
  const key = pointer.slice(pointer.lastIndexOf('/') + 1)
  const written = JSON.stringify(value)
  const candidates = [`"${key}": ${written}`, `"${key}":${written}`, written, `"${key}"`]
  const quote = raw === undefined ? flatten(value) : (candidates.find((text) => raw.includes(text)) ?? raw)
  return quote
    .trim()
    .slice(0, 200)
    .replace(/[\ud800-\udbff]$/, '')
}

function searchField(check: Written<Field>, { rounds }: Transcript): Search {
  const all = rounds.flatMap(jsonOf)
  for (const json of check.never ? all : all.slice(-1)) {
    if (json.value === undefined) continue
    const { found, pointer, value } = follow(json.value, check.pointer)
    if (found && (!check.value || fieldEquals(value, check.value))) {
      return { state: 'found', shown: () => show(pointer, value), quote: quoteOf(json, pointer, value) }
    }
  }
  const latest = all.at(-1)
  if (latest?.value === undefined) {
    const said = oneLine(latest?.raw ?? rounds.map(answerText).findLast(Boolean) ?? '', 140)
    return {
      state: 'unreadable',
      shown: `${latest ? "the answer's JSON is damaged" : 'the answer is not JSON'}: ${said}`,
    }
  }
  const { found, pointer, value } = follow(latest.value, check.pointer)
  return { state: 'absent', closest: () => `${found ? '' : 'no such field in '}${show(pointer, value)}` }
}
