import type { Transcript } from '../../transcript/transcript.ts'
import { detect } from '../detectors/detect.ts'
import type { Finding } from '../finding.ts'
import type { Entry } from './entries.ts'
import { fingerprintsIn, fingerprintsOf, lookupsOf } from './same.ts'

const findingsOf = (transcript: Transcript): Finding[] => detect(transcript, { off: [], required: [], scripted: true })
const callsOf = ({ cites }: Finding): string[] => cites.match(/\d+/g) ?? []
const isOfErrors = ({ origin }: Finding): boolean => origin === 'D1' || origin === 'D2'

function isSameFault(old: Finding, now: Finding): boolean {
  const isSameKind = old.origin === now.origin || (isOfErrors(old) && isOfErrors(now))
  return isSameKind && callsOf(old).some((number) => callsOf(now).includes(number))
}

/** Redaction changes an error's words, and so its fingerprint. Returns what gives an entry its fault's new ones. */
export function followRedaction(transcripts: readonly [old: Transcript, now: Transcript][]): (entry: Entry) => void {
  const moves = transcripts.flatMap(([old, now]) => {
    const after = findingsOf(now)
    return findingsOf(old).map((finding) => ({
      from: lookupsOf(finding),
      to: after.filter((other) => isSameFault(finding, other)),
    }))
  })
  return (entry) => {
    for (const { from, to } of moves) {
      const held = fingerprintsIn(entry)
      const isHeld = (fingerprint: string): boolean => held.includes(fingerprint)
      const lost = from.some(isHeld) ? to.filter((finding) => !lookupsOf(finding).some(isHeld)) : []
      if (lost.length) entry.also_matches = [...entry.also_matches, ...lost.flatMap(fingerprintsOf)]
    }
  }
}
