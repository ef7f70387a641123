import { isDeepStrictEqual } from 'node:util'
import type { Json } from '../transcript/transcript.ts'
import { parseJson } from './answer-json.ts'

/** What a `field:` check expects. Times are in milliseconds. */
export type FieldValue = { type: 'text'; text: string } | { type: 'number' | 'time'; centre: number; tolerance: number }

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
export function parseFieldValue(written: string): FieldValue | undefined {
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

export function fieldEquals(field: Json, value: FieldValue): boolean {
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
