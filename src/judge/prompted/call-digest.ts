import { clip } from '../../system/text/shorten.ts'
import { callsOf, describeCall, type Transcript } from '../../transcript/transcript.ts'
import { holdsAllCalls } from '../evidence.ts'

export interface CallDigest {
  text: string
  /** Whether it holds every call with all of its arguments. Only then does it show that something was not done. */
  complete: boolean
}

const MARKS = { ok: '', error: '(failed) ', stuck: '(never returned) ' }

/** The calls without their results, in about `room` characters. Long arguments give way first, then the last calls. */
export function digestCalls(transcript: Transcript, room: number): CallDigest {
  if (!transcript.showsCalls) return { text: 'The calls were not recorded.', complete: false }
  const whole = callsOf(transcript.rounds).map((call) => `- ${MARKS[call.status]}${describeCall(call, Infinity)}`)
  const complete = holdsAllCalls(transcript)
  if (!whole.length) return { text: complete ? 'The agent made no calls.' : 'No calls could be read.', complete }

  for (const width of [Infinity, 2000, 500]) {
    const text = whole.map((line) => clip(line, width)).join('\n')
    if (text.length <= room) return { text, complete: complete && width === Infinity }
  }
  let left = room
  const kept = whole
    .map((line) => clip(line, 200))
    .filter((line) => {
      left -= line.length + 1
      return left >= 0
    })
  const dropped = whole.length - kept.length
  return { text: [...kept, ...(dropped ? [`(${dropped} more not shown)`] : [])].join('\n'), complete: false }
}
