import { groupBy } from '../../system/group.ts'
import { clip, oneLine } from '../../system/text/shorten.ts'
import { describeCall, isClosingTool } from '../../transcript/transcript.ts'
import type { Finding, Severity } from '../finding.ts'
import { type ErrorKind, kindOf, UNKNOWN_KIND } from './error-kinds.ts'
import { faultKey, gistOf, withoutParticulars } from './error-text.ts'
import { commandOf, isHarmlessExit, toolOf } from './shell.ts'
import { cite, finding, type PlacedCall, sequenceAround, type Timeline } from './timeline.ts'

/** A failed call that is a fault. */
export interface Failure extends PlacedCall {
  tool: string
  gist: string
  kind: ErrorKind
  severity: Severity
  /** Of a program that the agent tried in a shell, which the project seldom owns, unlike its tools and scripts. */
  isAdHoc: boolean
  /** The next call of the same tool that succeeded. */
  recovery?: number
}

const NO_FAULT =
  /^(?:error: )?no (?:matches|results?|rows|data|logs|files)(?: (?:were )?(?:found|returned)\b|\.?$)|user doesn't want to|(?:interrupted|rejected|cancell?ed) by (?:the )?user|sibling tool call errored|^(?:没有|无)(?:匹配|结果|数据)/i
const STATES_FAILURE = /error|exception|fatal|panic|fail|错误|失败|异常/i
const SCRIPT = /\.(?:py|sh|[cm]?[jt]s|rb)$/

function failureOf(placed: PlacedCall): Failure | undefined {
  const { result = '' } = placed.call
  const command = commandOf(placed.call)
  if (command !== undefined && isHarmlessExit(command, result)) return undefined
  const gist = gistOf(result)
  if (NO_FAULT.test(gist)) return undefined
  const [tool, kind] = [toolOf(placed.call), kindOf(gist)]
  if (command !== undefined && kind === UNKNOWN_KIND && !STATES_FAILURE.test(gist)) return undefined
  const isAdHoc = command !== undefined && !SCRIPT.test(tool) && kind.origin === 'D1'
  const severity = isAdHoc && kind.severity !== 'P1-high' ? 'P3-low' : kind.severity
  return { ...placed, tool, gist, kind, severity, isAdHoc }
}

export function failuresOf({ calls }: Timeline): Failure[] {
  const failures: Failure[] = []
  const unrecovered = new Map<string, Failure[]>()
  const shellResults = new Set<string | undefined>()
  for (const placed of calls) {
    const { call } = placed
    if (call.status === 'ok' && unrecovered.size) {
      const tool = toolOf(call)
      for (const failure of unrecovered.get(tool) ?? []) failure.recovery = placed.number
      unrecovered.delete(tool)
    }
    if (call.status !== 'error') continue
    // Polling a shell session repeats the failure of the command that it runs.
    const command = commandOf(call)
    const opening = call.result?.slice(0, 1000)
    if (command === '' && shellResults.has(opening)) continue
    if (command) shellResults.add(opening)
    const failure = failureOf(placed)
    if (!failure) continue
    failures.push(failure)
    const waiting = unrecovered.get(failure.tool) ?? []
    waiting.push(failure)
    unrecovered.set(failure.tool, waiting)
  }
  return failures
}

/** The exact error. A long one keeps its end too, where a stack trace names the fault. */
export function observedIn({ call: { result = '' } }: PlacedCall): string {
  if (result.length <= 3000) return result.trim() || 'The call failed with no message.'
  return `${clip(result, 2000)}\n${result.slice(-1000).replace(/^[\udc00-\udfff]/, '')}`
}

/** D1 and D2. */
export function failedCalls(timeline: Timeline, failures: readonly Failure[], origin: 'D1' | 'D2'): Finding[] {
  const own = failures
    .filter(({ kind }) => kind.origin === origin)
    .map((failure) => {
      const general = withoutParticulars(failure.gist)
      return { ...failure, general, fault: `${failure.tool}\n${faultKey(general)}` }
    })
  return [...groupBy(own, ({ fault }) => fault).values()].map((group) => {
    const [first] = group
    const { tool, kind, call } = first
    const recovery = group.at(-1)?.recovery
    const eased = first.isAdHoc ? 'P3-low' : 'P2-medium'
    const times = group.length > 1 ? ` It failed this way ${group.length} times.` : ''
    const later = recovery ? ` A later call of it succeeded (call ${recovery}).` : ''
    return finding(origin, first.fault, {
      type: kind.type,
      severity: recovery && first.severity === 'P1-high' ? eased : first.severity,
      title: `${oneLine(tool, 60)} fails${first.general ? `: ${oneLine(first.general, 110)}` : ' with no message'}`,
      description: `${describeCall(call)} failed: ${first.gist.replace(/[.。]$/, '') || 'no message'}.${times}${later}`,
      ...cite('call', group),
      plan: {
        observed: observedIn(first),
        sequence: sequenceAround(timeline, first.number),
        cause: kind.cause,
        steps: [...kind.steps],
      },
    })
  })
}

/** D5. */
export function stuckCalls(timeline: Timeline): Finding[] {
  const stuck = timeline.calls.filter(({ call }) => call.status === 'stuck' && !isClosingTool(call.name))
  return [...groupBy(stuck, ({ call }) => toolOf(call))].map(([tool, group]) => {
    const [{ call, number }] = group
    const isLast = (timeline.answers.at(-1)?.after ?? 0) < number
    const description = `${describeCall(call)} has no result${isLast ? ', and no answer follows it' : ''}.`
    return finding('D5', tool, {
      type: 'TOOLING',
      severity: isLast ? 'P1-high' : 'P2-medium',
      title: `${oneLine(tool, 60)} never returns`,
      description,
      ...cite('call', group),
      plan: {
        observed: description,
        sequence: sequenceAround(timeline, number),
        cause: `The tool waits without a time limit, or its result was lost${isLast ? ', unless the transcript was taken while it still ran' : ''}.`,
        steps: [
          'Run the call by itself, and see whether it waits for input, a lock or the network.',
          'Give the tool a time limit that ends in an error which the agent can read.',
        ],
      },
    })
  })
}
