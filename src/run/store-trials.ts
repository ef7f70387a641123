import path from 'node:path'
import type { Case } from '../config/cases.ts'
import { readAside, writeAside } from '../recording/aside.ts'
import type { Checkout } from '../recording/checkout.ts'
import { readRecording, writeRecording } from '../recording/recording.ts'
import { withFixtureLock } from '../recording/swap.ts'
import { type Trial, trialId } from '../recording/trial-file.ts'
import { orNone } from '../system/errors.ts'
import { staleness } from './replay.ts'

export interface Storing {
  /** Which of the recording's trials stay in it, where its pins are still today's. By default none does. */
  keeps?: (trial: Trial) => boolean
  /** Drops the trials that are replaced. `said` leaves their number for the gate to name. */
  forgets?: 'said' | 'unsaid'
}

/** Runs `work` while no other run adds to the case's trials or replaces them. */
export function withTrialsLocked<T>(testCase: Case, work: () => T): T {
  return withFixtureLock(path.join(testCase.fixtures, 'trials'), work)
}

export function hasSamePins(checkout: Checkout, testCase: Case, trials: readonly Trial[]): boolean {
  return staleness(checkout, testCase, trials).every(({ kind }) => kind === 'trials')
}

/** The recorded trials, where they are readable and nothing that they depend on has changed. */
export function freshTrials(checkout: Checkout, testCase: Case): Trial[] {
  return orNone(() => {
    const trials = readRecording(testCase)
    return hasSamePins(checkout, testCase, trials) ? trials : []
  })
}

/** The trials that `recording` replaced, and that have today's pins. A run that was killed may have left one in both. */
export function replacedTrials(checkout: Checkout, testCase: Case, recording: readonly Trial[]): Trial[] {
  const replaced = readAside(testCase, 'replaced')
  if (!replaced.length) return []
  const recorded = new Set(recording.map(trialId))
  return replaced.filter(
    (trial) => trial.stored?.seal && !recorded.has(trialId(trial)) && hasSamePins(checkout, testCase, [trial]),
  )
}

/** How many trials with its pins a recording has taken the place of, whether or not they were kept. */
export function replacedCount(recording: readonly Trial[]): number {
  return Math.max(0, ...recording.map(({ source }) => source.replaces ?? 0))
}

function replacing(count: number, trials: readonly Trial[]): Trial[] {
  return trials.map((trial) => ({ ...trial, source: { ...trial.source, replaces: count || undefined } }))
}

/**
 * Makes `added` the case's recording, or the end of it, and returns the recording. It reads what is stored now,
 * and not what was when sampling began, so that runs which overlap lose no trial.
 */
export function storeTrials(
  checkout: Checkout,
  testCase: Case,
  added: readonly Trial[],
  { keeps = () => false, forgets }: Storing = {},
): Trial[] {
  return withTrialsLocked(testCase, () => {
    const old = freshTrials(checkout, testCase)
    const leaving = old.filter((trial) => !keeps(trial) && trial.source.kind === 'live' && trial.stored?.seal)
    const earlier = orNone(() => replacedTrials(checkout, testCase, old))
    const count = forgets === 'unsaid' ? 0 : Math.max(replacedCount(old), earlier.length) + leaving.length
    const recording = [...old.filter(keeps), ...replacing(count, added)]
    // In this order, a run that is killed between two writes has lost nothing.
    if (!forgets) writeAside(testCase, 'replaced', [...earlier, ...leaving])
    writeRecording(testCase, recording)
    if (forgets) writeAside(testCase, 'replaced', [])
    if (forgets || !(old.length + earlier.length)) writeAside(testCase, 'control', [])
    return recording
  })
}

/** Keeps trials that are to be in no recording, for the gate to count. */
export function setAside(checkout: Checkout, testCase: Case, trials: readonly Trial[]): void {
  withTrialsLocked(testCase, () => {
    writeAside(testCase, 'replaced', [...orNone(() => replacedTrials(checkout, testCase, [])), ...trials])
  })
}

/** Drops the replaced trials without a trace, unless another run has changed them since they were `seen`. */
export function dropReplaced(testCase: Case, seen: readonly Trial[]): void {
  withTrialsLocked(testCase, () => {
    const recording = readRecording(testCase)
    if (replacedCount(recording) !== seen.length) return
    writeRecording(testCase, replacing(0, recording))
    writeAside(testCase, 'replaced', [])
  })
}
