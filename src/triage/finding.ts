import type { DETECTORS } from '../config/settings.ts'

export type IssueType = 'FLOW' | 'TEMPLATE' | 'KNOWLEDGE' | 'REASONING' | 'CROSS-REF' | 'TOOLING' | 'UX'
export type Severity = 'P0-critical' | 'P1-high' | 'P2-medium' | 'P3-low'
export type DetectorId = (typeof DETECTORS)[number]

/** Something that went wrong. Its texts are redacted and bounded, but raw: whoever shows them escapes them. */
export interface Finding {
  origin: DetectorId | 'rubric' | 'complaint'
  /** Equal for the same fault, in whatever case and run it occurs. */
  fingerprint: string
  /** The fault's fingerprints under each further tool that showed it, and under its MCP server. */
  aliases?: string[]
  /** Its fingerprints as older releases made them. They find an entry, and are never stored. */
  formerly?: string[]
  /** A mistake with a client's own tools, which the agent put right. It is an issue only once two cases show it. */
  isSlip?: true
  type: IssueType
  severity: Severity
  /** One line that holds for every occurrence. */
  title: string
  /** What happened this time, in a sentence or two. */
  description: string
  /** What shows it, as in "call 17", "calls 3, 4 and 9", "answer 1" or "message 2". */
  cites: string
  /** The name of the skill that was loaded last before the fault. */
  skill?: string
  /** What someone needs to fix it without the workspace. A trivial finding has none, and gets no plan.md. */
  plan?: {
    /** The exact error, or the words at fault. */
    observed: string
    /** The calls around it, one line each, numbered and with their outcomes. */
    sequence: string[]
    cause: string
    steps: string[]
  }
}

/** A finding, and where it was seen. */
export interface Sighting {
  finding: Finding
  case: string
  affects: { skill: string; file: string }[]
  /** Identifies the recording or the report. Only one that is new to a fixed issue reopens it. */
  seenIn: string
  /** What the agent was asked, or what the reporter was doing. */
  background: string
  /** The workspace's address, or else its ID. */
  workspace?: string
}
