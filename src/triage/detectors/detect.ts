import type { DataSource } from '../../grade/data-sources.ts'
import type { Miss } from '../../recording/snapshot-use.ts'
import type { Transcript } from '../../transcript/transcript.ts'
import type { DetectorId, Finding } from '../finding.ts'
import { corrections } from './corrections.ts'
import { baselessConclusions, skippedSources } from './evidence.ts'
import { failedCalls, stuckCalls } from './failed-calls.ts'
import { failuresOf, isMiss } from './failures.ts'
import { repeatedCalls } from './repeats.ts'
import { timelineOf } from './timeline.ts'
import { unfinishedText } from './unfinished.ts'
import { unsupportedClaims } from './unsupported.ts'
import { untoldFailures } from './untold.ts'

export interface DetectOptions {
  off: readonly string[]
  /** The data sources that a diagnosis must read. */
  required: readonly DataSource[]
  /** Later user messages are this product's follow-ups, and not a person's. */
  scripted: boolean
  /** The text of the case's inputs. */
  given?: string
  /** False where the project's quality signs ask for no complete SQL. */
  wantsSql?: boolean
  /** What the trial asked of its snapshot in vain. */
  misses?: readonly Miss[]
}

/** What went wrong in a transcript: one finding per fault, the most severe first. */
export function detect(
  transcript: Transcript,
  { off, required, scripted, given = '', wantsSql = true, misses = [] }: DetectOptions,
): Finding[] {
  const timeline = timelineOf(transcript)
  const failures = failuresOf(timeline).filter((failure) => !isMiss(failure, misses))
  const detectors: Record<DetectorId, () => Finding[]> = {
    D1: () => failedCalls(timeline, failures, 'D1'),
    D2: () => failedCalls(timeline, failures, 'D2'),
    D3: () => repeatedCalls(timeline),
    D4: () => untoldFailures(timeline, failures),
    D5: () => stuckCalls(timeline),
    D6: () => baselessConclusions(timeline, given),
    D7: () => unsupportedClaims(timeline, given),
    D8: () => skippedSources(timeline, required),
    D9: () => unfinishedText(timeline, wantsSql),
    D10: () => (scripted ? [] : corrections(timeline)),
  }
  return Object.entries(detectors)
    .flatMap(([id, find]) => (off.includes(id) ? [] : find()))
    .sort((a, b) => Number(a.severity[1]) - Number(b.severity[1]))
}
