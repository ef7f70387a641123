// What the pages under web/ are given. All text in it is redacted.
import type { Outcome } from '../../grade/graded-case.ts'
import type { Call, Json, Usage } from '../../transcript/transcript.ts'

export interface ShownCall {
  type: 'call'
  /** From 1, over all rounds. */
  number: number
  name: string
  arguments: Json
  status: Call['status'] | 'running'
  result?: string
  /** It asked for what its snapshot lacks. */
  missed?: true
}

export interface ShownRound {
  message: string
  steps: (ShownCall | { type: 'remark'; text: string })[]
  /** Markdown. */
  answer?: string
}

/** What a grade rests on: a call, or a stretch of a round's answer as it is shown. */
export type Mark = { met: boolean } & ({ call: number } | { round: number; start: number; end: number })

/** How one item did in one trial. */
export interface Evidence {
  outcome: Outcome
  /** As in the terminal: wanted, closest, quote, reason. */
  lines: [label: string, text: string][]
  marks: Mark[]
}

export interface Timeline {
  name: string
  source: string
  usage?: Usage
  showsCalls: boolean
  rounds: ShownRound[]
  /** For each of today's items. Null where this trial was not graded on it. */
  evidence: (Evidence | null)[]
}

export type Interval = [met: number, of: number, low: number, high: number]

export type Result = 'met' | 'unmet'

/** One prose item on one transcript: what a person can settle. */
export interface Question {
  /** The digest of the rounds that it is about. */
  transcript: string
  /** The timelines that hold them, from 0. */
  trials: number[]
  /** Set where it is about the first round of several. */
  isFirstRound?: true
  judge: { result: Result | 'undecided' | 'error'; reason: string }
  decision?: { result: Result; reason: string }
}

export interface ItemOverview {
  /** Digests of its title and of its checks. A link holds while either does. */
  key: string
  line: number
  title: string
  /** All that it asks, checks included. */
  text: string
  outcome: Outcome
  green: boolean
  /** Unaided. Missing where nothing could be graded. */
  rate?: Interval
  /** Of the controls, or else of the base's recording. */
  base?: Interval
  /** The gate's word for it. */
  status?: string
  /** How far it is below the base, from 0 to 1. One more where the gate blocks on it. */
  fall?: number
  /** Only for `replayer review`. */
  questions?: Question[]
}

export interface CaseOverview {
  id: string
  title: string
  items: ItemOverview[]
}

/** What the page parses when it opens. */
export interface Overview {
  project: string
  cases: CaseOverview[]
  base?: { ref: string; commit: string; notes: string[]; removed: string[]; skills: { file: string; diff: string }[] }
}

/** What the page parses when a case is chosen. */
export interface Detail {
  rootCause?: string
  notes: string[]
  /** For each item, what holds for all its trials. */
  remarks: string[][]
  timelines: Timeline[]
  /** The controls, or else the base's recording. */
  before: Timeline[]
  /** The changed skill files that its trials depend on, by their places in the overview. */
  skills: number[]
}

/** A check that could be added, and how each trial would do on it. */
export interface Proposal {
  check: string
  results: (Result | 'error')[]
  problem?: string
}

export interface Report {
  overview: Overview
  /** Each case's `Detail`, as JSON: a clipped string would keep the whole transcript's text in memory. */
  details: string[]
}
