import { fold } from '../system/text/fold.ts'
import { oneLine } from '../system/text/shorten.ts'
import { breaksOff, callsOf, type Transcript } from '../transcript/transcript.ts'
import { type FieldValue, parseFieldValue } from './field-value.ts'
import { readPrefix } from './prefix.ts'
import type { Search } from './search.ts'
import { searchMatches, searchSays } from './search-answers.ts'
import { searchCalls } from './search-calls.ts'
import { searchField } from './search-field.ts'

/** A tool's name, in which `*` is a wildcard, and text that its arguments contain. */
export interface CallPattern {
  tool: string
  with?: string
}

type Condition =
  | { kind: 'says'; text: string }
  | { kind: 'matches'; pattern: string; flags: string }
  | { kind: 'calls'; first: CallPattern; before?: CallPattern }
  | { kind: 'field'; pointer: string; value?: FieldValue }

/** An exact check. It is plain JSON, so it can pass between processes. `source` is the code span as written. */
export type Check = Condition & { never: boolean; source: string }
export type CheckOf<Kind extends Check['kind']> = Extract<Check, { kind: Kind }>

export type ParsedSpan =
  | { type: 'check'; check: Check }
  | { type: 'known'; issue: string }
  | { type: 'hint'; hint: string }
  | { type: 'problem'; problem: string }
  | { type: 'prose' }

/** Each reader returns its condition, or what is wrong and the remedy. */
const READERS = { says: readSays, matches: readMatches, calls: readCalls, field: readField }

/** Reads the text of one code span, without its backticks. */
export function parseCheck(span: string): ParsedSpan {
  const source = span.trim()
  const prefix = readPrefix(source)
  if (!prefix) return { type: 'prose' }
  const wrong = (why: string): ParsedSpan => ({ type: 'problem', problem: `\`${oneLine(source, 100)}\` ${why}` })
  if ('meant' in prefix) {
    return wrong(`is not a check. Write "${prefix.meant}:", or start the span with a backslash if it is prose.`)
  }
  const { keyword, never, body } = prefix
  if (keyword === 'hint') {
    return body ? { type: 'hint', hint: body } : wrong('is empty. Write what a follow-up may say, or remove it.')
  }
  if (keyword === 'known') {
    const issue = /^ISS-\d+(?![\w-])/i.exec(body.normalize('NFKC'))?.[0].toUpperCase()
    return issue ? { type: 'known', issue } : wrong('names no issue. Write it as `known: ISS-0031`.')
  }
  const condition = READERS[keyword](body)
  return typeof condition === 'string' ? wrong(condition) : { type: 'check', check: { ...condition, never, source } }
}

const QUOTED = /^["“”＂]([^"“”＂]*)["“”＂]$/

function unquote(text: string): string {
  return QUOTED.exec(text)?.[1] ?? text
}

function readSays(body: string): Condition | string {
  const text = unquote(body)
  return fold(text) ? { kind: 'says', text } : 'has no text to look for. Write it as `says: shop.orders`.'
}

function readMatches(body: string): Condition | string {
  const end = body.lastIndexOf('/')
  const pattern = body.slice(1, end)
  const flags = body.slice(end + 1)
  if (!body.startsWith('/') || end < 2) return 'needs a pattern between slashes. Write it as `matches: /full ?scan/i`.'
  try {
    new RegExp(pattern, flags)
  } catch (error) {
    const reason = oneLine(String(error).split(': ').at(-1) ?? '', 100)
    return `is not a JavaScript pattern (${reason}). Correct it, or use \`says:\` for plain text.`
  }
  return { kind: 'matches', pattern, flags }
}

function splitOutsideQuotes(text: string, word: string): string[] {
  const parts: string[] = []
  let start = 0
  for (const { 0: found, index } of text.matchAll(/["“”＂][^"“”＂]*["“”＂]|(?<!\S)(?:with|before)(?!\S)/g)) {
    if (found !== word) continue
    parts.push(text.slice(start, index))
    start = index + word.length
  }
  return [...parts, text.slice(start)]
}

function readCallPattern(text: string): CallPattern | undefined {
  const [name = '', ...rest] = splitOutsideQuotes(text, 'with')
  const tool = unquote(name.trim())
  // `never calls: a, b` would name a tool that cannot exist, and so always pass.
  if (!tool.trim() || (!QUOTED.test(name.trim()) && /[\s,，、;|()"'“”＂`]/.test(tool))) return undefined
  if (!rest.length) return { tool }
  const wanted = unquote(rest.join('with').trim())
  return wanted.trim() ? { tool, with: wanted } : undefined
}

function readCalls(body: string): Condition | string {
  const patterns = splitOutsideQuotes(body, 'before').map(readCallPattern)
  const [first, before] = patterns
  if (!first || patterns.length > 2 || patterns.includes(undefined)) {
    return 'cannot be read. Write `calls: TOOL`, `calls: TOOL with TEXT` or `calls: A before B`, with double quotes around a TEXT that holds "with" or "before".'
  }
  return { kind: 'calls', first, ...(before && { before }) }
}

function readField(body: string): Condition | string {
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

export interface CheckResult {
  result: 'met' | 'unmet' | 'error'
  /** The check, on one line. */
  wanted: string
  /** For an unmet check, on one line: what came closest, or what broke a `never`. */
  closest?: string
  /** For a met positive check: a verbatim excerpt of the answer, or the call. */
  quote?: string
  /** For an error: its cause and remedy. */
  problem?: string
}

function search(check: Check, transcript: Transcript, roundCount: number): Search {
  const rounds = transcript.rounds.slice(0, Math.max(0, roundCount))
  if (rounds.length === 0 || breaksOff(transcript)) {
    return { state: 'error', problem: 'The transcript breaks off before its answer. Record or import a complete run.' }
  }
  if (check.kind === 'says') return searchSays(check, rounds)
  if (check.kind === 'matches') return searchMatches(check, rounds)
  if (check.kind === 'field') return searchField(check, rounds)
  if (transcript.showsCalls) return searchCalls(check, callsOf(rounds))
  const problem =
    'This recording is plain text, which cannot show calls. Import a transcript that has its tool calls, or remove the `calls:` check.'
  return { state: 'error', problem }
}

function describe({ kind, never, source }: Check): string {
  const body = source.slice(source.search(/[:：]/) + 1).trim()
  return oneLine(never ? `never ${kind}: ${body}` : body)
}

/** Grades a check on all calls and answers of the first `roundCount` rounds. */
export function evaluateCheck(check: Check, transcript: Transcript, roundCount: number): CheckResult {
  const wanted = describe(check)
  try {
    const found = search(check, transcript, roundCount)
    switch (found.state) {
      case 'error':
        return { result: 'error', wanted, problem: found.problem }
      case 'unreadable':
        return { result: 'unmet', wanted, closest: found.shown }
      case 'absent':
        return check.never ? { result: 'met', wanted } : { result: 'unmet', wanted, closest: found.closest() }
      case 'found':
        if (check.never) return { result: 'unmet', wanted, closest: found.shown() }
        return { result: 'met', wanted, ...(found.quote && { quote: found.quote }) }
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
    return { result: 'error', wanted, problem: "The transcript's JSON is nested too deeply to read. Record it again." }
  }
}
