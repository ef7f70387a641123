import { caseIds, caseOf } from '../config/cases.ts'
import type { Project } from '../config/project.ts'
import { readOverrides } from '../judge/override-file.ts'
import { upTo } from '../judge/verdict-file.ts'
import { salvageAsides } from '../recording/aside.ts'
import { salvageRecording } from '../recording/recording.ts'
import { transcriptDigest } from '../recording/trial-file.ts'
import { groupBy } from '../system/group.ts'
import type { Transcript } from '../transcript/transcript.ts'

export interface LabelledTranscript {
  id: string
  transcript: Transcript
  items: { item: string; met: boolean }[]
}

/** The project's overrides as labels. `orphans` counts those whose transcript is no longer stored. */
export function overrideLabels(project: Project): { rows: LabelledTranscript[]; orphans: number } {
  let orphans = 0
  const rows = caseIds(project.root).flatMap((id) => {
    const testCase = caseOf(project, id)
    const overrides = readOverrides(testCase)
    if (!overrides.length) return []
    const trials = [...salvageRecording(testCase), ...salvageAsides(testCase)]
    const judged = trials.flatMap(({ transcript }) => [upTo(transcript, 1), transcript])
    const stored = new Map(judged.map((transcript) => [transcriptDigest(transcript), transcript]))
    return [...groupBy(overrides, ({ transcript }) => transcript)].flatMap(([digest, own]) => {
      const transcript = stored.get(digest)
      if (!transcript) orphans += own.length
      return transcript
        ? { id, transcript, items: own.map(({ item, result }) => ({ item, met: result === 'met' })) }
        : []
    })
  })
  return { rows, orphans }
}
