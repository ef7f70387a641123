import path from 'node:path'
import type { Case } from '../config/cases.ts'
import { ReplayerError } from '../system/errors.ts'
import { MOST_FILE_BYTES, shown } from '../system/files/read.ts'
import { writeFiles } from '../system/files/write.ts'
import { forShell } from '../system/text/escape.ts'
import type { Imported } from '../transcript/import.ts'
import type { Checkout } from './pins.ts'
import { skillPins } from './pins.ts'
import { loadedSkillFolders } from './skills.ts'
import { readSettled, swapTrials, trialFile } from './swap.ts'
import { readTrial, type Trial, transcriptDigest, trialId, trialJson } from './trial-file.ts'

/** How to get a new recording of a case, with or without a target. */
export function recordAdvice({ id, settings }: Case): string {
  return settings.target
    ? `Record it again: npx replayer record ${forShell(id)}`
    : `Import a new run: npx replayer import FILE --case ${forShell(id)}`
}

function readTrials(testCase: Case, numbers: readonly number[]): Trial[] {
  const remedy = `Restore it from git. ${recordAdvice(testCase)}`
  const trials: Trial[] = []
  for (let expected = Math.max(0, ...numbers); trials.length < expected; ) {
    const file = trialFile(testCase.fixtures, trials.length + 1)
    const trial = readTrial(file, remedy)
    if (!trial) throw new ReplayerError(`${shown(file)} is missing from this recording.\n${remedy}`)
    expected = Math.max(expected, trial.of)
    trials.push(trial)
  }
  return trials
}

/** A case's trials, in order; none where it has no recording. One that is damaged or missing spoils them all. */
export function readRecording(testCase: Case): Trial[] {
  return readSettled(testCase.fixtures, (numbers) => readTrials(testCase, numbers))
}

/** The trials that can still be read, for a command that is about to replace them. */
export function salvageRecording(testCase: Case): Trial[] {
  return readSettled(testCase.fixtures, (numbers) =>
    [...numbers.map((number) => trialFile(testCase.fixtures, number)), incidentFile(testCase)].flatMap((file) => {
      try {
        return readTrial(file, '') ?? []
      } catch {
        return []
      }
    }),
  )
}

function storable(testCase: Case, trial: Trial, of: number): string {
  const json = trialJson(trial, of)
  if (Buffer.byteLength(json) <= MOST_FILE_BYTES) return json
  throw new ReplayerError(`The recording of ${testCase.id} would be too large to read back. Trim the transcript.`)
}

export function writeRecording(testCase: Case, trials: readonly Trial[]): void {
  swapTrials(
    testCase.fixtures,
    trials.map((trial) => storable(testCase, trial, trials.length)),
  )
}

export function incidentFile({ fixtures }: Case): string {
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

/**
 * Pins a redacted transcript to the files on disk. One that is among the case's `earlier` trials keeps its skill hashes,
 * or importing it again would make a stale recording look fresh.
 */
export function importedTrial(
  testCase: Case,
  imported: Imported,
  checkout: Checkout,
  earlier: readonly Trial[],
): Trial {
  const { transcript, format, workspace } = imported
  const skills = checkout.skillsOf(testCase)
  const wanted = earlier.length ? transcriptDigest(transcript) : undefined
  const same = earlier.find((trial) => transcriptDigest(trial.transcript) === wanted)
  const pins = same?.pins ?? skillPins(skills, loadedSkillFolders(transcript, skills.skills))
  const source = same?.source ?? { kind: 'import', format, workspace, skillsVerified: false }
  return { source, pins: { ...pins, case: checkout.caseFiles(testCase) }, transcript }
}
