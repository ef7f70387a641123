import type { Case } from '../config/cases.ts'
import { snapshotPlaces } from '../recording/snapshot-pin.ts'
import { shown } from '../system/files/read.ts'
import { statOf } from '../system/files/walk.ts'
import { forShell } from '../system/text/escape.ts'
import { callsOf, type Transcript } from '../transcript/transcript.ts'

/** A past run may be all that is left of its incident. Says how to keep its calls, where the case has no snapshot. */
export function rescueAdvice(testCase: Case, { rounds }: Transcript, file: string): string | undefined {
  if (statOf(snapshotPlaces(testCase).folder) || !callsOf(rounds).some(({ result }) => result)) return undefined
  const command = `npx replayer freeze ${forShell(testCase.id)} --from ${forShell(shown(file))}`
  return `To rerun an agent once the incident is over, keep this run's calls: ${command}`
}
