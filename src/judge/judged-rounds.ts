import { transcriptDigest } from '../recording/trial-file.ts'
import type { Transcript } from '../transcript/transcript.ts'

/** A transcript as it stood after some round. */
export function upTo(transcript: Transcript, roundCount: number): Transcript {
  return { ...transcript, rounds: transcript.rounds.slice(0, roundCount) }
}

/** The digests that a trial's outcome rests on: after its first round, and after its last. */
export function judgedDigests(transcript: Transcript): string[] {
  return [...new Set([1, transcript.rounds.length])].map((count) => transcriptDigest(upTo(transcript, count)))
}
