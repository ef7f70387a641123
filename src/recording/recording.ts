import path from 'node:path'
import { type Case, isExampleCase } from '../config/cases.ts'
import { NEVER_LIVE } from '../config/example.ts'
import { ReplayerError } from '../system/errors.ts'
import { MOST_FILE_BYTES, shown } from '../system/files/read.ts'
import { writeFiles } from '../system/files/write.ts'
import { forShell } from '../system/text/escape.ts'
import { readSettled, swapFixtures, trialFile } from './swap.ts'
import {
  readTrialFile,
  type Trial,
  type TrialFile,
  transcriptDigest,
  trialId,
  trialsOf,
  trialTexts,
} from './trial-file.ts'

/** How to get a new recording of a case, with or without a target. */
export function recordAdvice(testCase: Case): string {
  if (isExampleCase(testCase)) return NEVER_LIVE
  const { id, settings } = testCase
  return settings.target
    ? `Record it again: npx replayer record ${forShell(id)}`
    : `Import a new run: npx replayer import FILE --case ${forShell(id)}`
}

function readTrials(testCase: Case, numbers: readonly number[]): Trial[] {
  const remedy = `Restore it from git. ${recordAdvice(testCase)}`
  const files: TrialFile[] = []
  for (let expected = Math.max(0, ...numbers); files.length < expected; ) {
    const file = trialFile(testCase.fixtures, files.length + 1)
    const read = readTrialFile(file, remedy)
    if (!read) throw new ReplayerError(`${shown(file)} is missing from this recording.\n${remedy}`)
    expected = Math.max(expected, read.of)
    files.push(read)
  }
  return trialsOf(files)
}

/** A case's trials, in order; none where it has no recording. One that is damaged or missing spoils them all. */
export function readRecording(testCase: Case): Trial[] {
  return readSettled(testCase.fixtures, (numbers) => readTrials(testCase, numbers))
}

/** A file that is a recording by itself, as an incident is. */
export function readAlone(file: string, remedy: string): Trial | undefined {
  const read = readTrialFile(file, remedy)
  return read && trialsOf([read])[0]
}

/** The trials that can still be read, and the incident, for a command that is about to replace them. */
export function salvageRecording(testCase: Case): Trial[] {
  return readSettled(testCase.fixtures, (numbers) =>
    [...numbers.map((number) => trialFile(testCase.fixtures, number)), incidentFile(testCase)].flatMap((file) => {
      try {
        return readAlone(file, '') ?? []
      } catch {
        return []
      }
    }),
  )
}

/** The files of a recording, by their names in the case's fixtures. `names` stand in for the trials' own. */
export function recordingFiles({ id }: Case, trials: readonly Trial[], ...names: string[]): [string, string][] {
  return trialTexts(id, trials).map((text, index) => {
    if (Buffer.byteLength(text) <= MOST_FILE_BYTES) return [names[index] ?? trialFile('', index + 1), text]
    throw new ReplayerError(`The recording of ${id} would be too large to read back. Trim the transcript.`)
  })
}

export function writeRecording(testCase: Case, trials: readonly Trial[]): void {
  swapFixtures(testCase.fixtures, recordingFiles(testCase, trials))
}

export function incidentFile({ fixtures }: Case): string {
  return path.join(fixtures, 'incident.json')
}

export function readIncident(testCase: Case): Trial | undefined {
  return readAlone(incidentFile(testCase), 'Restore it from git, or delete it and run `replayer postmortem` again.')
}

/** Stores the incident. An earlier, different one is set aside beside it: its workspace may be gone. */
export function writeIncident(testCase: Case, incident: Trial): void {
  const old = readIncident(testCase)
  const isOther = old && transcriptDigest(old.transcript) !== transcriptDigest(incident.transcript)
  const files = [
    ...(isOther ? recordingFiles(testCase, [old], `incident-${trialId(old)}.json`) : []),
    ...recordingFiles(testCase, [incident], 'incident.json'),
  ]
  writeFiles(files.map(([name, text]) => [path.join(testCase.fixtures, name), text]))
}
