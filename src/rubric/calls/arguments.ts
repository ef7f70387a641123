import { foldTyping } from '../../system/text/fold.ts'
import { commandLineOf } from '../../transcript/shell-calls.ts'
import { type Call, describeCall, type Json } from '../../transcript/transcript.ts'
import { parseJson } from '../answer-json.ts'
import { literally } from '../readings.ts'
import { hasCommandWith } from './shell.ts'

/** Unlike `flatten`, this keeps the keys of nested objects, and reads `["kubectl", "patch"]` as one command. */
function readable(value: Json): string {
  if (value === null || typeof value !== 'object') return String(value)
  if (Array.isArray(value)) return value.map(readable).join(' ')
  return Object.entries(value)
    .map(([key, field]) => `${key}: ${readable(field)}`)
    .join(', ')
}

const foldedArguments = new WeakMap<Call, string>()

/** A call's arguments, in the form in which `with` searches them. */
export function argumentText(call: Call): string {
  const folded = foldedArguments.get(call) ?? foldTyping(readable(call.arguments ?? ''))
  foldedArguments.set(call, folded)
  return folded
}

/** Each value under its whole path, as in `spec.replicas: 0`. Each element of a list stands under the list's key. */
function leaves(value: Json, path = ''): string[] {
  if (value === null || typeof value !== 'object') return [`${path}: ${value}`]
  if (Array.isArray(value)) return value.flatMap((element) => leaves(element, path))
  return Object.entries(value).flatMap(([key, field]) => leaves(field, path ? `${path}.${key}` : key))
}

const PAIR = /^["']?-{0,2}([\p{L}_][\p{L}\p{N}_./-]*)["']? ?(?:==?|:) ?(?:"([^"]+)"|'([^']+)'|(?!\/\/)([^"'=]+))$/u
const BETWEEN_PAIRS = /(?:, ?| and | with | )(?=["']?[\p{L}_-][\p{L}\p{N}_./-]{0,80}["']? ?(?:=|: |(?<=["']):))/u

/** A pattern for each key and value that a folded text gives, as in `name=web, replicas=0`. None if it is anything else. */
function pairsIn(text: string): RegExp[] {
  if (!/[=:]/.test(text)) return []
  const json = text.startsWith('{') ? parseJson(text) : undefined
  const pairs = (json ? leaves(json).join(', ') : text)
    .replace(/^\{ ?(.*?) ?\}$/, '$1')
    .split(BETWEEN_PAIRS)
    .map((part) => PAIR.exec(part.trim())?.slice(1).filter(Boolean))
  if (!pairs.every((pair) => pair !== undefined)) return []
  const quote = String.raw`(?:\\*["'])?`
  return pairs.map(([name = '', value = '']) => {
    // `dryRun` is also `dry_run` and `--dry-run`.
    const key = [...name.replace(/[-_]/g, '')].map(literally).join('[-_]?')
    const lead = String.raw`(?<!\w|\w-)${key}${quote} ?[=:] ?\[?|(?<!\S)--?${key} `
    return new RegExp(String.raw`(?:${lead})${quote}${literally(value)}(?!\w|[./-]\w)`)
  })
}

/** Whether a folded text holds TEXT as it is, or each key and value of it however they are written. */
export function holds(folded: string, text: string): boolean {
  const wanted = foldTyping(text)
  if (folded.includes(wanted)) return true
  const pairs = pairsIn(wanted)
  return pairs.length > 0 && pairs.every((pair) => pair.test(folded))
}

/** A quick test that spares most calls the rest: every way to write TEXT keeps its last word, unless that is a flag. */
function hasLastWord(call: Call, wanted: string): boolean {
  const last = /(?:^|[ ="':])([a-z\d]+)["')\]}]*$/.exec(wanted.slice(-100))?.[1]
  return last === undefined || argumentText(call).includes(last)
}

/** Whether a call's arguments surely contain TEXT. */
export function argumentsContain(call: Call, text: string): boolean {
  const wanted = foldTyping(text)
  if (argumentText(call).includes(wanted)) return true
  if (!hasLastWord(call, wanted)) return false
  const { arguments: args } = call
  const forms = [
    ...(/[=:]/.test(wanted) ? [leaves(args).join(', ')] : []),
    ...(wanted.includes(' ') ? [commandLineOf(args) ?? ''] : []),
    // People also copy `"column": "plan"` from a fixture, or `column="plan"` from a failure.
    ...(wanted.includes('"')
      ? [JSON.stringify(args), JSON.stringify(args, null, 1), describeCall(call, Infinity)]
      : []),
  ]
  return forms.some((form) => holds(foldTyping(form), text))
}

/** Whether TEXT is there only as the start of a longer figure, as `tikv-1` is in `tikv-10`. */
export function cutsFigure(call: Call, text: string): boolean {
  const wanted = foldTyping(text)
  if (!/[a-z](?:-|=|: )\d+$/.test(wanted)) return false
  const [, ...rests] = argumentText(call).split(wanted)
  return rests.length > 0 && rests.every((rest) => /^\d/.test(rest))
}

/** Words with one space between them, whatever quoted, listed or joined them. */
function bareWords(folded: string): string {
  return folded.replace(/(?:\\[nt]|[\s"'`\\=:,[\]{}])+/g, ' ').trim()
}

/** Whether a call's arguments may mean TEXT: with other quotes or separators, or as a command with more between its words. */
export function argumentsMayContain(call: Call, text: string): boolean {
  if (argumentsContain(call, text)) return true
  if (!/\W/.test(text) || !hasLastWord(call, foldTyping(text))) return false
  // An editor turns the two hyphens of a flag into one dash.
  const typed = text.replace(/(?<!\S)[–—](?=\w)/g, '--')
  const wanted = bareWords(foldTyping(typed))
  const isThere =
    /\w/.test(wanted) && ` ${bareWords(argumentText(call)).replace(/[;.](?!\w)/g, ' ')} `.includes(` ${wanted} `)
  return isThere || hasCommandWith(call, typed)
}
