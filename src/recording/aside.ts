import fs from 'node:fs'
import path from 'node:path'
import type { Case } from '../config/cases.ts'
import { orNone } from '../system/errors.ts'
import { statOf } from '../system/files/walk.ts'
import { temporaryFor } from '../system/files/write.ts'
import { readRecording, writeRecording } from './recording.ts'
import type { Trial } from './trial-file.ts'

/**
 * Trials that only the gate reads: those that `record` replaced although their pins were the same, and the controls.
 * Each kind is a recording of its own, in a folder of the case's fixtures.
 */
export const ASIDES = ['replaced', 'control'] as const
type Aside = (typeof ASIDES)[number]

export function asideOf(testCase: Case, aside: Aside): Case {
  return { ...testCase, fixtures: path.join(testCase.fixtures, aside) }
}

export function readAside(testCase: Case, aside: Aside): Trial[] {
  const place = asideOf(testCase, aside)
  return statOf(place.fixtures) ? readRecording(place) : []
}

/** The trials of each kind that can be read. */
export function salvageAsides(testCase: Case): Trial[] {
  return ASIDES.flatMap((aside) => orNone(() => readAside(testCase, aside)))
}

export function writeAside(testCase: Case, aside: Aside, trials: readonly Trial[]): void {
  const place = asideOf(testCase, aside)
  if (trials.length) writeRecording(place, trials)
  else if (statOf(place.fixtures)) {
    const spent = temporaryFor(place.fixtures)
    fs.renameSync(place.fixtures, spent)
    fs.rmSync(spent, { recursive: true, force: true })
  }
}
