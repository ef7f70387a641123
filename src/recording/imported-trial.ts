import { createRequire } from 'node:module'
import type { Case } from '../config/cases.ts'
import type { Redact } from '../system/redact/redact.ts'
import type { Imported } from '../transcript/import.ts'
import type { Checkout } from './checkout.ts'
import { skillPins } from './pins.ts'
import { isSameRun } from './same-run.ts'
import { contentDigest } from './seal.ts'
import { contentOfTrial, type Trial, transcriptDigest } from './trial-file.ts'

/** What a case has stored, and today's redaction, which may differ from that of its time. */
export interface Earlier {
  trials: readonly Trial[]
  redact: Redact
}

const release = (): string => createRequire(import.meta.url)('vitest-replayer/package.json').version

export function sameRun({ transcript, format }: Imported, { trials, redact }: Earlier): Trial | undefined {
  const wanted = trials.length ? transcriptDigest(transcript) : undefined
  const wasBeforeEdit = (trial: Trial): boolean =>
    trial.stored?.isEdited === true &&
    // An older reader saw no usage.
    [transcript, { ...transcript, usage: undefined }].some(
      (read) => trial.stored?.seal?.trial === contentDigest(contentOfTrial({ ...trial, transcript: read })),
    )
  return (
    trials.find((trial) => transcriptDigest(trial.transcript) === wanted || wasBeforeEdit(trial)) ??
    trials.find(({ transcript: old, source }) => {
      const wasReadOtherwise = source.kind === 'import' && (source.readBy !== release() || source.format !== format)
      return isSameRun(old, transcript, redact, wasReadOtherwise)
    })
  )
}

/**
 * Pins a redacted transcript to the files on disk. A run that is among the `earlier` trials keeps all its pins, or
 * importing it again would make a stale recording look fresh.
 */
export function importedTrial(testCase: Case, imported: Imported, checkout: Checkout, earlier?: Earlier): Trial {
  const { transcript, format, workspace } = imported
  const source = { kind: 'import', format, readBy: release(), workspace, skillsVerified: false } as const
  const same = earlier && sameRun(imported, earlier)
  if (!same) {
    const pins = {
      ...skillPins(checkout.skillsOf(testCase), transcript),
      ...checkout.casePins(testCase),
      snapshot: checkout.snapshotPin(testCase),
    }
    return { source, pins, transcript }
  }
  const { pins, stored } = same
  const id = testCase.id.normalize('NFC')
  const isLive =
    same.source.kind === 'live' &&
    (stored?.seal?.case ?? id) === id &&
    transcriptDigest(same.transcript) === transcriptDigest(transcript)
  const trial = {
    source: isLive ? same.source : { ...same.source, ...source, workspace: workspace ?? same.source.workspace },
    pins,
    transcript,
  }
  // Pins that a merge or a person has changed stay in doubt, and a live trial with no seal gets none.
  const keepsSeal = stored && (stored.isEdited || (isLive && !stored.seal))
  return keepsSeal ? { ...trial, stored: { ...stored, isMixed: false } } : trial
}
