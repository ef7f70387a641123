import { groupBy } from '../../system/group.ts'
import { clip, oneLine } from '../../system/text/shorten.ts'
import { describeCall, isClosingCall } from '../../transcript/transcript.ts'
import type { Finding } from '../finding.ts'
import { kindOf } from './error-kinds.ts'
import { faultKey, gistOf, withoutParticulars } from './error-text.ts'
import { type Failure, serverOf } from './failures.ts'
import { commandOf, toolOf } from './shell.ts'
import { cite, finding, fingerprintOf, listed, type PlacedCall, sequenceAround, type Timeline } from './timeline.ts'

const MOST_ALIASES = 50
/** Unrelated tools fail in these words alone. */
const SAYS_LITTLE =
  /\b(?:\d+|https?|error|status|code|exit|request|fail\w*|with|internal|server|not|found|timed?|out|timeout)\b/g
const ADDRESS = /(?<=:\/\/)[\w.:-]{1,100}|\b[\w.-]{1,100}:\d{2,5}\b/
const TAKES_TRANSCRIPT = /\.claude\/projects\/|\.codex\/sessions\/|\breplayer (?:import|postmortem)\b/

/** The exact error. A long one keeps its end too, where a stack trace names the fault. */
export function observedIn({ call: { result = '' } }: PlacedCall): string {
  if (result.length <= 3000) return result.trim() || 'The call failed with no message.'
  return `${clip(result, 2000)}\n${result.slice(-1000).replace(/^[\udc00-\udfff]/, '')}`
}

const faultOf = (tool: string, gist: string): string => `${tool}\n${faultKey(withoutParticulars(gist))}`

/** Equal where tools share an error: the same telling words, or any from one MCP server, about the same address. */
function sharedFault({ call, tool, gist }: Failure): string {
  const [words, server] = [faultKey(withoutParticulars(gist)), serverOf(call)]
  const isShared = server ? words : words.replace(SAYS_LITTLE, '').trim()
  return isShared ? `\n${server}\n${ADDRESS.exec(gist)?.[0]}\n${words}` : faultOf(tool, gist)
}

/** The first release went by the program and the whole error, echo and all. Registries hold these, so it must not change. */
function firstFingerprint({ call }: Failure): string {
  const gist = gistOf(call.result ?? '')
  return fingerprintOf(kindOf(gist).origin, faultOf(toolOf(call), gist))
}

function severityOf({ severity, kind, isAdHoc }: Failure, isRecovered: boolean): Finding['severity'] {
  if (!isRecovered || severity !== 'P1-high') return severity
  return isAdHoc && kind.blames !== 'access' ? 'P3-low' : 'P2-medium'
}

/** D1 and D2. */
export function failedCalls(timeline: Timeline, failures: readonly Failure[], origin: 'D1' | 'D2'): Finding[] {
  const own = failures.filter(({ kind }) => kind.origin === origin)
  const byTool = [...groupBy(own, ({ tool, gist }) => faultOf(tool, gist))]
  return [...groupBy(byTool, ([, [first]]) => sharedFault(first)).values()].map((same) => {
    const [[fault, [first]]] = same
    const group = same.flatMap(([, ofTool]) => ofTool).sort((a, b) => a.number - b.number)
    const { kind, call } = first
    const tools = same.map(([, [{ tool }]]) => oneLine(tool, 60))
    const fails = `${listed(tools, 3)} ${tools.length > 1 ? 'fail' : 'fails'}`
    const general = withoutParticulars(first.gist)
    const recovery = group.at(-1)?.recovery
    const times = group.length > 1 ? ` It failed this way ${group.length} times.` : ''
    const later = recovery ? ` A later call of it succeeded (call ${recovery}).` : ''
    const gist = gistOf(call.result ?? '').replace(/[.。]$/, '') || 'no message'
    const prints = same.slice(0, MOST_ALIASES).map(([one]) => fingerprintOf(origin, one))
    // In another case, the server's fault may show in other tools alone.
    if (serverOf(call) && general) prints.push(fingerprintOf(origin, sharedFault(first)))
    const formerly = [...new Set(group.map(firstFingerprint))].filter((print) => !prints.includes(print))
    return finding(origin, fault, {
      ...(prints.length > 1 && { aliases: prints.slice(1) }),
      ...(formerly.length > 0 && { formerly: formerly.slice(0, MOST_ALIASES) }),
      ...(group.every(({ isSlip }) => isSlip) && { isSlip: true }),
      type: kind.type,
      severity: severityOf(first, recovery !== undefined),
      title: `${fails}${general ? `: ${oneLine(general, 110)}` : ' with no message'}`,
      description: `${describeCall(call)} failed: ${gist}.${times}${later}`,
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
  const { calls, answers } = timeline
  // A script that ended may have passed a call by. One that did not end waits for its call.
  const excused = new Set(
    calls.flatMap((placed) => {
      const { call, inner = [] } = placed
      if (call.status !== 'stuck') return inner
      return inner.some((one) => one.call.status === 'stuck') ? [placed] : []
    }),
  )
  // The call that copies a session cannot have its result in the copy.
  const last = calls.at(-1)
  if (last && TAKES_TRANSCRIPT.test(commandOf(last.call) ?? '')) excused.add(last)
  const stuck = calls.filter(
    (placed) => placed.call.status === 'stuck' && !isClosingCall(placed.call) && !excused.has(placed),
  )
  // The calls that were under way when the run stopped are one fault.
  const lastSign = Math.max(answers.at(-1)?.after ?? 0, calls.findLastIndex(({ call }) => call.status !== 'stuck') + 1)
  const byTool = [...groupBy(stuck, ({ call }) => toolOf(call))]
  const faults = groupBy(byTool, ([tool, [first]]) => (first.number > lastSign ? '' : tool))
  return [...faults.values()].map((same) => {
    const [[tool, [{ call, number }]], ...others] = same
    const group = same.flatMap(([, placed]) => placed)
    const isLast = (answers.at(-1)?.after ?? 0) < number
    const description = `${describeCall(call)} has no result${isLast ? ', and no answer follows it' : ''}.`
    return finding('D5', tool, {
      type: 'TOOLING',
      severity: isLast ? 'P1-high' : 'P2-medium',
      title: `${oneLine(tool, 60)} never returns`,
      description,
      ...cite('call', group),
      ...(others.length > 0 && { aliases: others.slice(0, MOST_ALIASES).map(([other]) => fingerprintOf('D5', other)) }),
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
