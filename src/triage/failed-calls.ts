import { digest } from '../files/hash.ts'
import { oneLine } from '../text/shorten.ts'
import { describeCall } from '../transcript/describe-call.ts'
import { callsOf, type Transcript } from '../transcript/transcript.ts'
import type { Finding } from './finding.ts'

/** An error without the IDs, times and counts that differ from run to run. A status code is part of the fault. */
function withoutParticulars(error: string): string {
  return oneLine(error, 400)
    .toLowerCase()
    .replace(/\b(?![1-5]\d\d\b)[\w.:+-]*\d[\w.:+-]*/g, '#')
}

export function failedCalls(transcript: Transcript): Finding[] {
  return callsOf(transcript.rounds).flatMap((call, index): Finding[] => {
    if (call.status !== 'error') return []
    const error = call.result ?? ''
    return [
      {
        origin: 'D1',
        fingerprint: digest(`${call.name}\n${withoutParticulars(error)}`),
        type: 'TOOLING',
        severity: 'P2-medium',
        title: `${oneLine(call.name, 60)} fails: ${oneLine(error, 100) || 'no message'}`,
        description: `${describeCall(call)} failed: ${oneLine(error, 400) || 'no message'}`,
        cites: `call ${index + 1}`,
      },
    ]
  })
}
