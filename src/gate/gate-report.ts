import type { JudgeUsage } from '../judge/judge.ts'
import type { SnapshotUse } from '../recording/snapshot-use.ts'
import type { Rate } from '../system/statistics.ts'
import type { Usage } from '../transcript/transcript.ts'
import type { State, Status } from './compare-case.ts'
import type { Effort } from './effort.ts'
import type { Taught } from './teaching.ts'
import type { TestChange } from './test-changes.ts'

/** One side of an item: its unaided pass rate, and the chance that one, or all, of k trials pass, for k from 1. */
export interface Side extends Rate {
  state: State
  words?: string
  passAtK: number[]
  passHatK: number[]
}

export interface ComparedItem {
  /** Absent for a removed item. */
  line?: number
  title: string
  status: Status
  blocks: boolean
  before?: Side
  after?: Side
  /** The base, run again beside the change. */
  control?: Side
  /** Set where the figures count trials that were met with help, because that is what was lost. */
  withHelp?: true
  /** The base's version of the item on today's recording, where the test was changed. */
  underBaseRubric?: Side
  /** Fisher's exact test of the control, or else of before, against after, two-sided. */
  p?: number
}

export interface ComparedCase {
  id: string
  status: 'compared' | 'new' | 'deleted' | 'draft'
  blocks: boolean
  /** How many diagnoses this gate ran for it. */
  diagnoses: number
  /** Why it could not be judged, or judged surely, and what to run. */
  notes: string[]
  /** What its trials asked of its snapshot. */
  snapshot?: SnapshotUse
  /** It missed more of its snapshot than its control did. */
  missesMore?: true
  items: ComparedItem[]
}

/** The best recording that depends on a changed skill file. `none`: no case has one. */
export type Exercise = 'live' | 'imported' | 'stale' | 'none'

export interface ChangedSkill {
  file: string
  coverage: Exercise
  cases: string[]
  /** Its cases met nothing that takes work, so they cannot have shown a harm. */
  untested?: true
}

/** The gate's result. It is what `--json` prints. */
export interface GateReport {
  version: 1
  verdict: 'pass' | 'block'
  /** One line for each kind of thing that blocks. */
  reasons: string[]
  base: { ref: string; commit: string }
  live: boolean
  /** What a live gate's finished trials took, and what its judge did. */
  usage?: { agent?: Usage; judge: JudgeUsage }
  /** What each side's trials took, in the cases that have new ones. `recorded` is the base's recording. */
  sides: { change?: Effort; control?: Effort; recorded?: Effort }
  testChanges: TestChange[]
  taught: Taught[]
  skills: ChangedSkill[]
  cases: ComparedCase[]
  /** A sign test over the cases that both sides have, on the mean pass rate of their shared items. */
  suite: { better: number; worse: number; same: number; p: number }
  notes: string[]
}
