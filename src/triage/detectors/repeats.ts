import { digest } from '../../system/files/hash.ts'
import { groupBy } from '../../system/group.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { describeCall } from '../../transcript/transcript.ts'
import type { Finding } from '../finding.ts'
import { commandOf, toolOf } from './shell.ts'
import { cite, finding, type PlacedCall, sequenceAround, type Timeline } from './timeline.ts'

const FEWEST = 3
const POLLS = /poll|wait|sleep|watch|status|progress|stdin|(?:bash|task)_?output|health|todo/i
const UNDER_WAY = /pending|running|in.progress|preparing|queued|waiting|creating|not ready|进行中|等待|运行中/i
const CHANGES_THINGS =
  /(?:^|[\s_])(?:sleep|wait|write|(?:multi)?edit(?:or)?|patch|apply|create|delete|update|restart|scale|set|kill|rm)(?:$|[\s_])/i

function isWaste(group: readonly [PlacedCall, ...PlacedCall[]]): boolean {
  const [{ call }] = group
  return (
    group.length >= FEWEST &&
    call.status === 'ok' &&
    // A script's calls speak for it, and no subagent has another's results.
    group.every((other) => !other.inner && !other.call.subagent) &&
    call.result !== undefined &&
    group.every((other) => other.call.result === call.result) &&
    !POLLS.test(`${call.name} ${commandOf(call) ?? ''}`) &&
    !UNDER_WAY.test(call.result.slice(0, 1000))
  )
}

/** D3. Failed calls are left to D1 and D2, which cite each repeat. */
export function repeatedCalls(timeline: Timeline): Finding[] {
  // After a wait, a change or a new message, the same question may have a new answer.
  let changes = 0
  const keyOf = ({ call, round }: PlacedCall): string => {
    if (CHANGES_THINGS.test(`${call.name} ${commandOf(call) ?? ''}`)) changes++
    const key = `${round} ${changes} ${call.status} ${call.name} ${JSON.stringify(call.arguments)}`
    // V8 hashes a very long string by its length alone, which would make the grouping quadratic.
    return key.length > 4000 ? digest(key) : key
  }
  const wasted = [...groupBy(timeline.calls, keyOf).values()].filter(isWaste)
  return [...groupBy(wasted, ([{ call }]) => toolOf(call))].map(([tool, groups]) => {
    const [repeats] = groups
    const [{ call, number }] = repeats
    const description = `${describeCall(call)} was called ${repeats.length} times, with the same result each time.`
    return finding('D3', tool, {
      type: 'FLOW',
      severity: 'P3-low',
      title: `${oneLine(tool, 60)} is called again for a result that the agent already has`,
      description,
      ...cite('call', groups.flat()),
      plan: {
        observed: `${description} The result: ${oneLine(call.result ?? '', 400)}`,
        sequence: sequenceAround(timeline, number, 5),
        cause: 'Several steps ask for the same data, or the result lacks what the agent is looking for.',
        steps: ['Make the skill fetch it once, and say what to try next when the result is not enough.'],
      },
    })
  })
}
