import type { Case } from '../config/cases.ts'
import { readAside } from '../recording/aside.ts'
import type { Checkout } from '../recording/checkout.ts'
import type { Trial } from '../recording/trial-file.ts'
import { replacedCount, replacedTrials } from '../run/store-trials.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { forShell } from '../system/text/escape.ts'
import { plural } from '../system/text/shorten.ts'

/** All that speaks of a change in one case. */
export interface CountedTrials {
  /** On the change's side: those that `record` replaced, and then the recording. */
  change: Trial[]
  replaced: number
  /** How many of them the base does not have. */
  own: number
  /** The controls that were run in answer to them. Whether those are fresh is still to be seen. */
  controls: Trial[]
  /** There were controls, for an earlier base. What they showed is open again. */
  hasLapsed?: true
  notes: string[]
}

/** It outlasts `replayer redact`, which a digest would not. */
export function sampleKey({ source, stored }: Trial): string | undefined {
  return source.recordedAt ?? stored?.seal?.trial
}

function forgetCommand({ id }: Case): string {
  return `npx replayer record ${forShell(id)} --forget`
}

/** `recording` must be fresh. `onBase` holds the `sampleKey` of each trial that the base has stored. */
export function countedTrials(
  checkout: Checkout,
  testCase: Case,
  recording: readonly Trial[],
  onBase: ReadonlySet<string | undefined>,
): CountedTrials {
  const isOwn = (trial: Trial): boolean => !onBase.has(sampleKey(trial))
  if (!recording.some(isOwn)) return { change: [...recording], replaced: 0, own: 0, controls: [], notes: [] }
  try {
    const stored = replacedTrials(checkout, testCase, recording)
    const replaced = stored.filter(isOwn)
    const change = [...replaced, ...recording]
    const keys = new Set(change.map(sampleKey))
    const controls = readAside(testCase, 'control')
    const areAnswers = controls.every(({ source, stored: file }) => file?.seal && keys.has(source.controlFor))
    const forgotten = replacedCount(recording.filter(isOwn)) - stored.length
    const notes = [
      replaced.length > 0 &&
        `${plural(replaced.length, 'earlier trial')} with the same pins, which a later run replaced, still ${replaced.length > 1 ? 'count' : 'counts'}. After a fix that no pin shows: ${forgetCommand(testCase)}`,
      forgotten > 0 &&
        `${plural(forgotten, 'earlier trial')} with the same pins ${forgotten > 1 ? 'were' : 'was'} forgotten, with record --forget or by deleting fixtures/${testCase.id}/replaced.`,
    ].filter((note) => typeof note === 'string')
    return {
      change,
      replaced: replaced.length,
      own: change.filter(isOwn).length,
      controls: areAnswers ? controls : [],
      notes,
    }
  } catch (error) {
    throw new ReplayerError(
      `${messageOf(error).split('\n')[0]}\nRestore it from git, or start afresh: ${forgetCommand(testCase)}`,
    )
  }
}
