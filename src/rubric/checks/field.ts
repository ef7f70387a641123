import { isDeepStrictEqual } from 'node:util'
import { REDACTED } from '../../system/redact/finding.ts'
import { asShown, fold } from '../../system/text/fold.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { answerText, flatten, type Json, type Transcript } from '../../transcript/transcript.ts'
import { type AnswerJson, follow, jsonOf, parseJson } from '../answer-json.ts'
import { hasMark, hiddenAt } from '../hidden.ts'
import { type Kind, misread, type Search, type Written } from '../kind.ts'
import { isQuoted, itemsOf, literally, patternFoundIn, plainlyNoPhrase, unquote } from '../readings.ts'
import { parseDuration, parseTime } from '../times.ts'

/** What a `field:` check expects. `quoted` is the text as written, if that is in quotes. Times are in milliseconds. */
type FieldValue =
  { type: 'text'; text: string; quoted?: string } | { type: 'number' | 'time'; centre: number; tolerance: number }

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
  slipIn,
  doubt,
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
  const value = isQuoted(written)
    ? { type: 'text' as const, text: unquote(written), quoted: written }
    : parseFieldValue(written)
  return value
    ? { kind: 'field', pointer, value }
    : 'has a tolerance that cannot be read. Write `4.2 ± 0.1` or `2026-03-06 06:20:00 ± 60s`, or put the value in double quotes.'
}

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i

function parseNumber(text: string): number | undefined {
  return NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined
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

function figureOf(field: Json, type: 'number' | 'time'): number | undefined {
  if (typeof field !== 'string' && typeof field !== 'number') return undefined
  return (type === 'time' ? parseTime : parseNumber)(asShown(String(field)).trim())
}

function fieldEquals(field: Json, value: FieldValue): boolean {
  if (value.type === 'text') {
    if (typeof field === 'string') return [value.text, value.quoted].includes(field) || asShown(field) === value.text
    if (typeof field === 'number' && !/^-?\d{16,}$/.test(value.text)) return field === parseNumber(value.text)
    if (typeof field === 'object' && field !== null) return isDeepStrictEqual(field, parseJson(value.text))
    return String(field) === value.text
  }
  const actual = figureOf(field, value.type)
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

function slipIn({ value }: Field): string | undefined {
  const form = value?.type === 'text' && !value.quoted && !parseJson(value.text) && plainlyNoPhrase(value.text)
  if (!form) return undefined
  return `compares with one plain value, and this is a ${form}. Write a check for each value, or use "matches:". If it is meant as it stands, put it in quotes.`
}

type Found = [pointer: string, value: Json]

function childrenOf([pointer, value]: Found): Found[] {
  if (value === null || typeof value !== 'object') return []
  return Object.entries(value).map(([key, child]) => [
    `${pointer}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`,
    child,
  ])
}

function bareKey(key: string): string {
  return fold(key).replace(/[-_ ]/g, '')
}

/** The fields that a pointer may mean: in another case, with dots, brackets or `*`, or with a list's index left out. */
function fieldsLike(root: Json, pointer: string): Found[] {
  const exact = follow(root, pointer)
  if (exact.found) return [[pointer, exact.value]]
  const step = (parent: Found, key: string): Found[] => {
    const children = childrenOf(parent)
    const isList = Array.isArray(parent[1])
    if (key === '*' || (isList && key === '-')) return children
    if (isList && /\D/.test(key)) return children.flatMap((child) => step(child, key))
    return children.filter(([path]) => bareKey(path.slice(path.lastIndexOf('/') + 1)) === bareKey(key))
  }
  const keys = pointer.split(/[/.[\]]/).filter(Boolean)
  return keys.reduce((found: Found[], key) => found.flatMap((parent) => step(parent, key)), [['', root]])
}

/** Whether a field is VALUE in another spelling, or one of the values that VALUE may list. */
function resembles(field: Json, value: FieldValue): boolean {
  if (fieldEquals(field, value)) return true
  if (value.type !== 'text' || value.quoted || (typeof field === 'object' && field !== null)) return false
  const [text, time] = [String(field), parseTime(value.text)]
  const items = [value.text, ...itemsOf(value.text)]
  return (
    items.some((item) => bareKey(item) === bareKey(text) && (/\p{L}/u.test(item) || item === text)) ||
    (time !== undefined && time === parseTime(text)) ||
    (parseNumber(text) ?? Number.NaN) === parseNumber(value.text.replace(/,(?=\d{3}\b)/g, '')) ||
    (field === null && /^(?:none|nil)$/i.test(value.text)) ||
    patternFoundIn(fold(text), value.text) !== undefined
  )
}

function doubtAbout([pointer, field]: Found, value: FieldValue | undefined): Search | undefined {
  const has = `the answer has ${show(pointer, field)}`
  if (!value) return misread(has, `Write \`never field: ${oneLine(pointer)}\`.`)
  if (resembles(field, value)) {
    const remedy = `Write \`never field: ${show(pointer, field)}\`. If the value is meant as it stands, put it in quotes.`
    return misread(has, remedy)
  }
  if (typeof field === 'string' && hasMark(field)) {
    const shape = new RegExp(`^${field.split(REDACTED).slice(0, 3).map(literally).join('.+')}`, 's')
    if (value.type !== 'text' || shape.test(value.text)) return hiddenAt(show(pointer, field))
  }
  if (value.type === 'text' || typeof field !== 'string' || !/\d/.test(field)) return undefined
  if (figureOf(field, value.type) !== undefined) return undefined
  return misread(`${has}, which cannot be read as a ${value.type}`, 'Forbid that text with `never matches:`.')
}

function doubt(check: Written<Field>, { rounds }: Transcript): Search | undefined {
  // `/cause: disk` and `/cause is disk` read as the names of fields.
  const [, head, rest] = check.value
    ? []
    : (/^(.+?)(?:[:：] ?| (?:is|equals|contains|includes|in) )(.+)$/.exec(check.pointer) ?? [])
  for (const { value: root } of rounds.flatMap(jsonOf)) {
    if (root === undefined) continue
    if (head && follow(root, head).found)
      return misread(
        `the answer has the field ${oneLine(head)}`,
        `Write \`never field: ${oneLine(`${head} = ${rest}`)}\`.`,
      )
    const alike = fieldsLike(root, check.pointer)
    // The answer may stand in a wrapper, such as `{"result": …}`.
    const fields = alike.length || !check.value ? alike : fieldsLike(root, `/*${check.pointer}`)
    const members = check.value ? fields.flatMap((found) => (Array.isArray(found[1]) ? childrenOf(found) : [])) : []
    for (const found of [...fields, ...members]) {
      const doubted = doubtAbout(found, check.value)
      if (doubted) return doubted
    }
    const { found, pointer, value } = follow(root, check.pointer)
    if (!found && value === REDACTED) return hiddenAt(show(pointer, value))
  }
  return undefined
}
