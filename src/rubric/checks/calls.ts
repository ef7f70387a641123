import { nearest } from '../../system/text/compare.ts'
import { foldCharacters } from '../../system/text/fold.ts'
import { oneLine, plural } from '../../system/text/shorten.ts'
import { type Call, callsOf, describeCall, type Json, type Transcript } from '../../transcript/transcript.ts'
import { type CallPattern, type Kind, QUOTED, type Search, unquote, type Written } from '../kind.ts'

export interface Calls {
  kind: 'calls'
  first: CallPattern
  before?: CallPattern
}

export const calls: Kind<Calls> = {
  prefix: 'calls',
  about: 'calls',
  ordinaryWords: 'cells walls falls halls balls malls palls galls calms culls calfs',
  read: readCalls,
  search: (check, { rounds }) => searchCalls(check, callsOf(rounds)),
  wantedCalls: ({ first, before }) => (before ? [first, before] : [first]),
}

/** Whether such a call returned without error. */
export function wasCalled(pattern: CallPattern, { rounds }: Transcript): boolean {
  return callsOf(rounds).some((call) => call.status === 'ok' && callMatches(call, pattern))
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

function readCalls(body: string): Calls | string {
  const patterns = splitOutsideQuotes(body, 'before').map(readCallPattern)
  const [first, before] = patterns
  if (!first || patterns.length > 2 || patterns.includes(undefined)) {
    return 'cannot be read. Write `calls: TOOL`, `calls: TOOL with TEXT` or `calls: A before B`, with double quotes around a TEXT that holds "with" or "before".'
  }
  return { kind: 'calls', first, ...(before && { before }) }
}

function nameMatches(name: string, tool: string): boolean {
  const text = name.toLowerCase()
  const [head = '', ...parts] = tool.toLowerCase().split('*')
  const tail = parts.pop()
  if (tail === undefined) return text === head
  if (!text.startsWith(head)) return false
  let at = head.length
  for (const part of parts) {
    const found = text.indexOf(part, at)
    if (found < 0) return false
    at = found + part.length
  }
  return text.slice(at).endsWith(tail)
}

/** Unlike `flatten`, this keeps the keys of nested objects, and reads `["kubectl", "patch"]` as one command. */
function readable(value: Json): string {
  if (value === null || typeof value !== 'object') return String(value)
  if (Array.isArray(value)) return value.map(readable).join(' ')
  return Object.entries(value)
    .map(([key, field]) => `${key}: ${readable(field)}`)
    .join(', ')
}

const foldedArguments = new WeakMap<Call, string>()

function argumentsContain(call: Call, text: string): boolean {
  const folded = foldedArguments.get(call) ?? foldCharacters(readable(call.arguments ?? ''))
  foldedArguments.set(call, folded)
  const wanted = foldCharacters(text)
  if (folded.includes(wanted)) return true
  // People also copy `"column": "plan"` from a fixture, or `column="plan"` from a failure.
  if (!wanted.includes('"')) return false
  const forms = [JSON.stringify(call.arguments), JSON.stringify(call.arguments, null, 1), describeCall(call, Infinity)]
  return forms.some((form) => foldCharacters(form).includes(wanted))
}

/** Whether a call has this tool and these arguments, whatever came of it. */
function callMatches(call: Call, pattern: CallPattern): boolean {
  return nameMatches(call.name, pattern.tool) && (pattern.with === undefined || argumentsContain(call, pattern.with))
}

function show(calls: readonly Call[], call: Call): string {
  const ending = { ok: '', error: `: ${oneLine(call.result ?? '', 120) || 'failed'}`, stuck: ': never returned' }
  return `call ${calls.indexOf(call) + 1}, ${describeCall(call)}${ending[call.status]}`
}

function closestCall(calls: readonly Call[], pattern: CallPattern): string {
  const call =
    calls.findLast((call) => callMatches(call, pattern)) ??
    calls.findLast(({ name }) => nameMatches(name, pattern.tool))
  if (call) return show(calls, call)
  const likeliest = nearest(pattern.tool, [...new Set(calls.map(({ name }) => oneLine(name, 80)))])
  if (likeliest === undefined) return 'no tool was called'
  return `no call of ${oneLine(pattern.tool, 80)} in ${plural(calls.length, 'call')}; the nearest name is ${likeliest}`
}

function searchAmong(counted: readonly Call[], calls: readonly Call[], { first, before }: Written<Calls>): Search {
  const a = counted.find((call) => callMatches(call, first))
  if (!a) return { state: 'absent', closest: () => closestCall(calls, first) }
  if (!before) return { state: 'found', shown: () => show(calls, a), quote: describeCall(a) }
  const b = counted.find((call) => callMatches(call, before))
  if (!b) return { state: 'absent', closest: () => closestCall(calls, before) }
  if (a === b) return { state: 'absent', closest: () => `${show(calls, a)}, is the first of both` }
  return calls.indexOf(a) < calls.indexOf(b)
    ? { state: 'found', shown: () => `${show(calls, a)}, came before ${show(calls, b)}`, quote: describeCall(a) }
    : { state: 'absent', closest: () => `${show(calls, b)}, came before ${show(calls, a)}` }
}

function searchCalls(check: Written<Calls>, calls: readonly Call[]): Search {
  const attempted = check.never ? searchAmong(calls, calls, check) : undefined
  if (attempted?.state === 'found') return attempted
  const successful = calls.filter(({ status }) => status === 'ok')
  return searchAmong(successful, calls, check)
}
