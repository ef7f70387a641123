export type IssueType = 'FLOW' | 'TEMPLATE' | 'KNOWLEDGE' | 'REASONING' | 'CROSS-REF' | 'TOOLING' | 'UX'
export type Severity = 'P0-critical' | 'P1-high' | 'P2-medium' | 'P3-low'

/** Something that went wrong in a transcript. */
export interface Finding {
  /** Equal for the same fault, in whatever case and run it occurs. */
  fingerprint: string
  type: IssueType
  severity: Severity
  title: string
  description: string
  /** The call that shows it, as in "call 17". */
  cites: string
}
