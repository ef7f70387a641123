import type { Case } from '../config/cases.ts'
import type { Imported } from '../transcript/import.ts'
import type { Checkout } from './checkout.ts'
import { loadedSkillFolders } from './loaded-skills.ts'
import { skillPins } from './pins.ts'
import { type Trial, transcriptDigest } from './trial-file.ts'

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
