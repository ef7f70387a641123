// Codex's `exec` tool runs JavaScript that calls the other tools. The rollout has an event for most calls that ran,
// and none for one that was refused, so the source is read too.
import type { Json } from '../transcript.ts'
import { flagsFailure } from './failure.ts'
import type { CallEntry, Entry, ResultEntry } from './rounds.ts'
import { type Fields, fieldsOf, unpack } from './rows.ts'
import { unread } from './unread.ts'

/** A call that an event reports. It has no result while it runs. */
export interface Reported {
  call: CallEntry
  result?: ResultEntry
}

/** `tools.NAME(…)` in the source. Unless it is `exact`, the script works out what the call does. */
interface Written {
  name: string
  arguments: Json
  exact: boolean
  /** Whether anything before it could have led the script past it. */
  avoidable?: boolean
}

const QUOTED = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`|\/\/[^\n]*|\/\*.*?\*\//gs
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\n': '' }
const BRANCH = /\b(?:if|switch|for|while|exit|return|function)\b|=>|\?|&&|\|\|/
/** Each is searched for its closing bracket. Any more count as reached indirectly. */
const MOST_WRITTEN = 200
const HAS_EVENTS = /^(?:exec_command|shell_command|apply_patch|mcp__.*)$/
/** Arguments that do not change what a call does. */
const INCIDENTAL = /^(?:session_id|workdir|\w+_ms|max_output_tokens)$/

/** The source with strings and comments blanked, so that places in it stay the same. */
function codeOf(source: string): string {
  return source.replace(QUOTED, (text) => (text[0] === '/' ? ' ' : '"').repeat(text.length))
}

/** The parts of the list that opens at `from`, as [start, end]. */
function listAt(code: string, from: number): [number, number][] {
  const parts: [number, number][] = []
  let depth = 0
  let start = from + 1
  for (let at = from; at < code.length; at++) {
    const character = code.charAt(at)
    if ('([{'.includes(character)) depth++
    else if (')]}'.includes(character)) depth--
    if (depth > 1 || (depth === 1 && character !== ',')) continue
    const text = code.slice(start, at)
    if (text.trim()) parts.push([at - text.trimStart().length, start + text.trimEnd().length])
    if (!depth) break
    start = at + 1
  }
  return parts
}

function literal(text: string): Json | undefined {
  if (/^(?:-?\d+(?:\.\d+)?|true|false|null)$/.test(text))
    return Number.isNaN(Number(text)) ? JSON.parse(text) : Number(text)
  if (!/^["'`]/.test(text) || text.match(QUOTED)?.[0] !== text || /^`.*\$\{/s.test(text)) return undefined
  return text
    .slice(1, -1)
    .replace(/\\(?:u([\da-f]{4})|x([\da-f]{2})|(.))/gis, (_, wide, narrow, other) =>
      other === undefined ? String.fromCharCode(Number.parseInt(wide ?? narrow, 16)) : (ESCAPES[other] ?? other),
    )
}

function writtenAt(source: string, code: string, name: string, bracket: number): Written {
  const [start, end] = listAt(code, bracket)[0] ?? [0, 0]
  const text = source.slice(start, end)
  if (!text.startsWith('{'))
    return { name, arguments: literal(text) ?? (text || {}), exact: !text || literal(text) !== undefined }
  let exact = true
  const fields = listAt(code, start).map(([from, to]): [string, Json] => {
    const colon = code.slice(from, to).indexOf(':')
    const key = source.slice(from, colon < 0 ? to : from + colon).replace(/["'\s]/g, '')
    const given = source.slice(from + colon + 1, to).trim()
    const value = literal(given)
    if (value === undefined && !INCIDENTAL.test(key)) exact = false
    return [key, value ?? given]
  })
  return { name, arguments: Object.fromEntries(fields), exact }
}

/** A script spells a tool's name as an identifier. */
const identifier = (name: string): string => name.replace(/\W/g, '_')

export class Script {
  readonly #call: CallEntry
  readonly #at: string
  readonly #code: string
  readonly #written: Written[]
  /** Whether it reaches `tools` in a way that names no tool, as `tools[name]` does. */
  readonly #isIndirect: boolean
  readonly #reported: Reported[] = []
  #output = ''
  #end?: 'completed' | 'failed'
  cell?: string

  constructor(call: CallEntry, source: string, at: string) {
    this.#call = call
    this.#at = at
    this.#code = codeOf(source)
    const fork = this.#code.search(BRANCH)
    const calls = [...this.#code.matchAll(/\btools\s*\.\s*(\w+)\s*\(/g)].slice(0, MOST_WRITTEN)
    this.#written = calls.map(({ 0: whole, 1: name = '', index }) => ({
      ...writtenAt(source, this.#code, name, index + whole.length - 1),
      avoidable: fork >= 0 && fork < index,
    }))
    const uses = Math.max(
      this.#code.match(/\btools\b/g)?.length ?? 0,
      source.match(/\btools(?:\.\w+\(|\[)/g)?.length ?? 0,
    )
    this.#isIndirect = uses > this.#written.length || /\b(?:eval|Function|globalThis)\b/.test(this.#code)
  }

  get isRunning(): boolean {
    return !this.#end
  }

  /** A slow script's output comes in pieces, each under a line that gives its state. */
  hear(output: string): void {
    const [, state, cell] = /^Script (running with cell ID (\S+)|\w+)/.exec(output) ?? []
    this.#output += this.#output ? `\n${output}` : output
    if (cell) this.cell = cell
    if (state) this.#end = cell ? undefined : state === 'completed' ? state : 'failed'
    else if (/^(?:aborted|failed|unsupported|exec |error)/i.test(output)) this.#end = 'failed'
    else if (!this.cell) this.#end ??= 'completed'
  }

  /** Whether the source has this very command, and no event for it yet. */
  awaits({ call }: Reported): boolean {
    const { cmd } = fieldsOf(call.arguments)
    const runs = (written: Written): boolean => fieldsOf(written.arguments).cmd === cmd
    return cmd !== undefined && this.#written.some(runs) && this.#unreported().some(runs)
  }

  mayHaveMade({ call }: Reported): boolean {
    return this.#isIndirect || this.#written.some(({ name }) => name === identifier(call.name))
  }

  report(reported: Reported): void {
    this.#reported.push(reported)
  }

  #unreported(): Written[] {
    const events = this.#reported.map(({ call }) => call)
    const isLeft = ({ name, arguments: given, exact }: Written): boolean => {
      const { cmd } = exact ? fieldsOf(given) : ({} as Fields)
      const at = events.findIndex(
        (call) => identifier(call.name) === name && (cmd === undefined || fieldsOf(call.arguments).cmd === cmd),
      )
      if (at >= 0) events.splice(at, 1)
      return at < 0
    }
    // Those that spell their command take its event first.
    const left = new Set(this.#written.toSorted((a, b) => Number(b.exact) - Number(a.exact)).filter(isLeft))
    return this.#written.filter((written) => left.has(written))
  }

  /** The script's own call, then those that it made. Older rollouts save no event for a command. */
  entries(savesCommands: boolean): Entry[] {
    const text = this.#output
    const printsFailure =
      /"exit_code": ?-?[1-9]/.test(text) || text.split('\n').some((line) => flagsFailure(fieldsOf(unpack(line))))
    const catches = /\b(?:catch|allSettled)\b/.test(this.#code)
    const unreported = this.#unreported()
    const inferred = unreported.map(({ name, arguments: given, avoidable }, i): Reported => {
      const id = `${this.#call.id} ${i}`
      const call: CallEntry = { kind: 'call', id, name, arguments: given }
      const failed = this.#end === 'failed' || printsFailure
      const wouldShow = HAS_EVENTS.test(name) && (savesCommands || !name.endsWith('_command'))
      // It may have been skipped, or be running still. `never calls` sees it, and `calls` does not count it.
      const isUnsure = !this.#end || (!failed && (wouldShow || avoidable || catches))
      return { call, result: isUnsure ? undefined : { kind: 'result', id, text, failed } }
    })
    const made = [...this.#reported, ...inferred]
    const computes = this.#isIndirect || this.#written.some(({ exact }) => !exact)
    const mayHide =
      unreported.some(({ exact }) => !exact) ||
      (computes && (this.#end !== 'completed' || catches)) ||
      (this.#isIndirect && !savesCommands)
    const failed = this.#end === 'failed' || made.some(({ result }) => result?.failed)
    return [
      this.#call,
      ...made.flatMap(({ call, result }) => (result ? [call, result] : [call])),
      ...(this.#end ? [{ kind: 'result', id: this.#call.id, text, failed } as const] : []),
      ...(mayHide ? [unread('a script that works out its calls, not all of which the rollout reports', this.#at)] : []),
    ]
  }
}
