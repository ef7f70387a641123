import fs from 'node:fs'
import path from 'node:path'
import type { Case } from '../config/cases.ts'
import { ReplayerError } from '../errors.ts'
import { MOST_FILE_BYTES, shown } from '../files/read.ts'
import { namesIn } from '../files/walk.ts'
import { writeFiles } from '../files/write.ts'
import { forShell } from '../text/escape.ts'
import { readTrial, type Trial, transcriptDigest, trialId, trialJson } from './trial-file.ts'

/** How to get a new recording of a case, with or without a target. */
export function recordAdvice({ id, settings }: Case): string {
  return settings.target
    ? `Record it again: npx replayer record ${forShell(id)}`
    : `Import a new run: npx replayer import FILE --case ${forShell(id)}`
}

function trialFile({ fixtures }: Case, number: number): string {
  return path.join(fixtures, `trial-${number}.json`)
}

function trialNumbers({ fixtures }: Case): number[] {
  return namesIn(fixtures).flatMap((name) => Number(/^trial-([1-9]\d*)\.json$/.exec(name)?.[1]) || [])
}

/** A case's trials, in order; none where it has no recording. One that is damaged or missing spoils them all. */
export function readRecording(testCase: Case): Trial[] {
  const remedy = `Restore it from git. ${recordAdvice(testCase)}`
  const trials: Trial[] = []
  for (let expected = Math.max(0, ...trialNumbers(testCase)); trials.length < expected; ) {
    const file = trialFile(testCase, trials.length + 1)
    const trial = readTrial(file, remedy)
    if (!trial) throw new ReplayerError('RECORDING', `${shown(file)} is missing from this recording.\n${remedy}`)
    expected = Math.max(expected, trial.of)
    trials.push(trial)
  }
  return trials
}

/** The trials that can still be read, for a command that is about to replace them. */
export function salvageRecording(testCase: Case): Trial[] {
  const files = [...trialNumbers(testCase).map((number) => trialFile(testCase, number)), incidentFile(testCase)]
  return files.flatMap((file) => {
    try {
      return readTrial(file, '') ?? []
    } catch {
      return []
    }
  })
}

function storable(testCase: Case, trial: Trial, of: number): string {
  const json = trialJson(trial, of)
  if (Buffer.byteLength(json) <= MOST_FILE_BYTES) return json
  throw new ReplayerError(
    'LIMIT',
    `The recording of ${testCase.id} would be too large to read back. Trim the transcript.`,
  )
}

export function writeRecording(testCase: Case, trials: readonly Trial[]): void {
  const surplus = trialNumbers(testCase).filter((number) => number > trials.length)
  writeFiles(trials.map((trial, index) => [trialFile(testCase, index + 1), storable(testCase, trial, trials.length)]))
  for (const number of surplus.sort((a, b) => b - a)) fs.rmSync(trialFile(testCase, number), { force: true })
}

function incidentFile({ fixtures }: Case): string {
  return path.join(fixtures, 'incident.json')
}

export function readIncident(testCase: Case): Trial | undefined {
  return readTrial(incidentFile(testCase), 'Restore it from git, or delete it and run `replayer postmortem` again.')
}

/** Stores the incident. An earlier, different one is set aside beside it: its workspace may be gone. */
export function writeIncident(testCase: Case, incident: Trial): void {
  const old = readIncident(testCase)
  const isOther = old && transcriptDigest(old.transcript) !== transcriptDigest(incident.transcript)
  const aside = isOther
    ? [[path.join(testCase.fixtures, `incident-${trialId(old)}.json`), trialJson(old, 1)] as const]
    : []
  writeFiles([...aside, [incidentFile(testCase), storable(testCase, incident, 1)]])
}
