import { type Miss, NOT_HELD } from '../../recording/snapshot-use.ts'
import { resultOf } from '../../transcript/reading/failure.ts'
import { type Call, flatten } from '../../transcript/transcript.ts'
import type { Severity } from '../finding.ts'
import { type ErrorKind, kindOf, UNKNOWN_KIND } from './error-kinds.ts'
import { errorLines, gistOf, withoutEcho, withoutGivenIds } from './error-text.ts'
import { commandOf, isClientTool, isHarmlessExit, scriptOf, toolOf } from './shell.ts'
import type { PlacedCall, Timeline } from './timeline.ts'

/** A failed call that is a fault. */
export interface Failure extends PlacedCall {
  tool: string
  /** Without any echo of the call. */
  gist: string
  kind: ErrorKind
  severity: Severity
  /** Of a program that the agent tried in a shell, which the project seldom owns, unlike its tools and scripts. */
  isAdHoc: boolean
  /** The next call of the same tool that succeeded. */
  recovery?: number
  /** A mistake with the client's own file or shell tools, which the agent put right. */
  isSlip?: boolean
}

const NO_FAULT =
  /^(?:error: )?no (?:matches|results?|rows|data|logs|files)(?: (?:were )?(?:found|returned)\b|\.?$)|user doesn't want to|(?:interrupted|rejected|cancell?ed) by (?:the )?user|sibling tool call errored|^(?:没有|无)(?:匹配|结果|数据)/i
const STATES_FAILURE = /error|exception|fatal|panic|fail|错误|失败|异常/i
const RETURNS_LOGS = /(?:^|[^a-z])(?:logs?|read|cat|tail)(?:$|[^a-z])/i
const REFUSED_BY_SERVER = /^(?:Error from server \((?:Forbidden|Unauthorized)\)|error: You must be logged in)/
const SENT = /^(?:command|cmd|query|sql|jql|promql|expr|code|script)$/i
/** How many calls the agent may take to put a slip right. */
const AT_ONCE = 5

export const serverOf = ({ name }: Call): string | undefined => /^mcp__.+?__/.exec(name)?.[0]

/** A client calls it a success where a pipe hides the exit code, or a server returns its error as text. */
function failsUnflagged(call: Call): boolean {
  const { result = '' } = call
  if (!/error|exception|traceback|fail|false/i.test(result.slice(0, 400))) return false
  const command = serverOf(call) ? undefined : commandOf(call)
  const lines = errorLines(result)
  if (command && REFUSED_BY_SERVER.test(lines[0] ?? '')) return true
  const tool = command ? scriptOf(command) : serverOf(call) && call.name
  // The error at the top of a log is the diagnosed system's.
  return Boolean(tool) && !RETURNS_LOGS.test(tool ?? '') && Boolean(resultOf(undefined, lines.join('\n')).failed)
}

/** The texts of a call that its error may repeat. */
function sentBy({ arguments: args }: Call): string[] {
  if (!args || typeof args !== 'object') return []
  return Object.entries(args).flatMap(([key, value]) => {
    const parts = SENT.test(key) ? [value].flat().filter((part) => typeof part === 'string') : []
    return [parts.join(' '), ...parts.slice(-1)]
  })
}

/** The names of the files that a call writes. A script that the agent wrote itself is none of the project's. */
function writtenBy(call: Call): string[] {
  const isWrite = isClientTool(call) && /write|patch|change|editor/i.test(call.name)
  const text = isWrite ? flatten(call.arguments).slice(0, 100_000) : (commandOf(call) ?? '')
  const paths = text.matchAll(isWrite ? /(?:^(?:file_?)?path|\*\*\* Add File): (\S{1,300})/gim : /> ?(\S{1,300})/g)
  return [...paths].map(([, file = '']) => file.split('/').at(-1) ?? '')
}

function failureOf(placed: PlacedCall, written: ReadonlySet<string>): Failure | undefined {
  const { call, inner } = placed
  // The tool never ran.
  if (call.refused) return undefined
  const { result = '' } = call
  const command = inner ? undefined : commandOf(call)
  const isMcp = serverOf(call) !== undefined
  if (command !== undefined && isHarmlessExit(command, result) && !(isMcp && /^MCP error/.test(result)))
    return undefined
  const gist = gistOf(withoutEcho(result, sentBy(call)))
  if (NO_FAULT.test(gist)) return undefined
  const kind = kindOf(gist)
  const script = command && scriptOf(command)
  const isProjects = isMcp || Boolean(script && !written.has(script))
  if (command !== undefined && !isProjects && kind === UNKNOWN_KIND && !STATES_FAILURE.test(gist)) return undefined
  const isAdHoc = (command !== undefined || Boolean(inner)) && !isProjects
  // An error that quotes the whole command line comes from the shell, whichever program it was to run.
  const isShells = isAdHoc && (inner || gist !== gistOf(result))
  const severity = isAdHoc && kind.origin === 'D1' && kind.severity !== 'P1-high' ? 'P3-low' : kind.severity
  // A wrong name is the fault itself.
  const general = kind.origin === 'D2' ? gist : withoutGivenIds(gist, flatten(call.arguments))
  return { ...placed, tool: isShells ? call.name : toolOf(call), gist: general, kind, severity, isAdHoc }
}

/** A refusal or a wrong column is about the system under diagnosis, whichever tool met it. */
function isSlip({ call, number, kind, isAdHoc, recovery }: Failure, worked: ReadonlyMap<number, Call>): boolean {
  const isClients = isClientTool(call)
  if (!(isAdHoc || isClients) || kind.blames === 'access' || (kind.origin === 'D2' && !kind.blames)) return false
  if (recovery && recovery - number <= AT_ONCE) return true
  const next = Array.from({ length: AT_ONCE }, (_, index) => worked.get(number + 1 + index) ?? []).flat()
  return isClients ? next.some(isClientTool) : kind.blames === 'agent' && next.some((one) => commandOf(one))
}

/** Whether a call failed only for want of its answer in a snapshot. The agent may have dropped or reworded the message. */
export function isMiss({ call, gist }: Failure, misses: readonly Miss[]): boolean {
  if (call.result?.includes(NOT_HELD)) return true
  const text = misses.length ? `${call.name} ${flatten(call.arguments)} ${call.result}` : ''
  const isNamed = (miss: Miss): boolean => miss.call.split(/\W+/).every((word) => text.includes(word))
  return (
    misses.length > 0 && (!gist || /\b(?:125|403|422|NotInSnapshot)\b/.test(call.result ?? '') || misses.some(isNamed))
  )
}

export function failuresOf({ calls }: Timeline): Failure[] {
  const failed = new Set(
    calls.filter(
      ({ call, inner }) => call.status === 'error' || (call.status === 'ok' && !inner && failsUnflagged(call)),
    ),
  )
  if (!failed.size) return []
  const failures: Failure[] = []
  const unrecovered = new Map<string, Failure[]>()
  const shellResults = new Set<string | undefined>()
  const worked = new Map<number, Call>()
  const written = new Set<string>()
  for (const placed of calls) {
    const { call, inner, number } = placed
    for (const file of writtenBy(call)) written.add(file)
    if (!failed.has(placed)) {
      if (call.status !== 'ok') continue
      worked.set(number, call)
      const tool = inner ? call.name : toolOf(call)
      for (const failure of unrecovered.get(tool) ?? []) failure.recovery = number
      unrecovered.delete(tool)
      continue
    }
    // A script fails with the call that it made, and polling a shell session repeats its command's failure.
    if (inner?.some((one) => failed.has(one))) continue
    const command = commandOf(call)
    const opening = call.result?.slice(0, 1000)
    if (command === '' && shellResults.has(opening)) continue
    if (command) shellResults.add(opening)
    const failure = failureOf(placed, written)
    if (!failure) continue
    failures.push(failure)
    const tool = inner ? call.name : toolOf(call)
    if (!unrecovered.get(tool)?.push(failure)) unrecovered.set(tool, [failure])
  }
  return failures.map((failure) => ({ ...failure, isSlip: isSlip(failure, worked) }))
}
