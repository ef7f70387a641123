import path from 'node:path'
import type { Case } from '../config/cases.ts'
import { dataSources } from '../grade/data-sources.ts'
import type { GradedItem } from '../grade/graded-case.ts'
import { contentOf } from '../recording/tracked-files.ts'
import type { Trial } from '../recording/trial-file.ts'
import { filesBelow } from '../system/files/walk.ts'
import { groupBy } from '../system/group.ts'
import { readsDefaultSources } from '../target/target-types.ts'
import type { Gap } from './attribution/attribute.ts'
import { detect } from './detectors/detect.ts'
import type { Finding } from './finding.ts'
import { qualitySigns } from './quality-signs.ts'
import { type Score, score } from './scores.ts'

/** A finding, and the trials that show it. */
export interface TrialFinding extends Finding {
  trials: Trial[]
}

export interface Assessment {
  findings: TrialFinding[]
  /** Empty where no data source is required. */
  coverage: { name: string; covered: boolean }[]
  scores: Score[]
}

function inputsOf(folder: string | undefined): string {
  const inputs = folder && path.join(folder, 'inputs')
  const contents = inputs ? filesBelow(inputs).map((name) => contentOf(path.join(inputs, name))) : []
  return contents.filter((content) => typeof content === 'string').join('\n')
}

/** Evaluates transcripts of one case beyond its rubric. Nothing here makes a test red. */
export function assess(
  { settings, folder }: Pick<Case, 'settings'> & { folder?: string },
  trials: readonly Trial[],
  graded: readonly GradedItem[] = [],
  gaps: readonly Gap[] = [],
): Assessment {
  const { off } = settings.evaluation
  const hasDefaults = readsDefaultSources(settings.target) || trials.some(({ source }) => source.workspace)
  const showsCalls = trials.every(({ transcript }) => transcript.showsCalls)
  const required =
    showsCalls && (settings.coverage || hasDefaults) && !off.includes('coverage') ? dataSources(settings.coverage) : []
  const signs = settings.quality ? qualitySigns(settings) : []
  const wantsSql = !settings.quality || signs.some(({ name }) => name === 'has_complete_sql')
  const given = inputsOf(folder)
  const seen = trials.flatMap((trial, index) =>
    detect(trial.transcript, {
      off,
      required,
      given,
      wantsSql,
      misses: trial.source.snapshot?.misses,
      scripted: trial.source.kind === 'live',
    }).map((finding) => {
      const cites = trials.length > 1 ? `trial ${index + 1}, ${finding.cites}` : finding.cites
      return { finding: { ...finding, cites }, trial }
    }),
  )
  const faults = groupBy(seen, ({ finding }) => finding.fingerprint)
  const findings = [...faults.values()].map((same) => ({ ...same[0].finding, trials: same.map(({ trial }) => trial) }))
  const coverage = required.map(({ name, isCovered }) => ({
    name,
    covered: trials.every(({ transcript }) => isCovered(transcript)),
  }))
  const isGraded = graded.every(({ outcome }) => ['pass', 'assisted', 'known', 'fail'].includes(outcome))
  const items = (isGraded ? graded : []).map(({ outcome }) => ({
    met: outcome === 'pass' || outcome === 'assisted',
    unaided: outcome === 'pass',
  }))
  // What plain text cannot show is not held against it, and D5 has scored a stuck call already.
  const shown = (showsCalls ? signs : [])
    .filter(({ name }) => name !== 'no_stuck_tools')
    .map(({ name, lackIn }) => ({ name, shown: trials.every(({ transcript }) => !lackIn(transcript)) }))
  const wasRead = coverage.map(({ covered }) => covered)
  const unused = new Set(gaps.flatMap(({ attribution }) => (attribution.kind === 'unused' ? attribution.number : [])))
  const scores = off.includes('scores') ? [] : score(items, findings, wasRead, shown, unused.size)
  return { findings, coverage, scores }
}
