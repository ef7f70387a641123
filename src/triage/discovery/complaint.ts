import { digest } from '../../system/files/hash.ts'
import { oneLine } from '../../system/text/shorten.ts'
import type { Finding, Sighting } from '../finding.ts'
import type { ComplaintKind } from './classify.ts'

export interface Complaint {
  text: string
  kind: ComplaintKind
  /** owner/name#number */
  source: string
  url: string
  /** The GitHub issue's body. */
  details: string
  case: string
  workspace?: string
}

const LONGEST_DETAILS = 2000
const GRADES: Record<ComplaintKind, Pick<Finding, 'type' | 'severity'>> = {
  product: { type: 'UX', severity: 'P2-medium' },
  tool: { type: 'TOOLING', severity: 'P2-medium' },
  diagnosis: { type: 'REASONING', severity: 'P1-high' },
}

function stepsFor({ kind, case: id }: Complaint): string[] {
  const postmortem = `cases/${id}/postmortem.md`
  return {
    product: [
      'Reproduce it from the report, and ask the reporter for any step that is missing.',
      'Fix it, add a test that fails without the fix, and have the reporter confirm.',
    ],
    tool: [
      `Find the call that the reporter means in ${postmortem}, or in the workspace if that was not written.`,
      "Repeat the call, and fix the tool or the skill's instructions for it.",
      `Add a check for that call to cases/${id}/expected.md, and record the case again.`,
    ],
    diagnosis: [
      `Ask the reporter what the true cause was, and write it into cases/${id}/expected.md.`,
      `Find where the agent went astray in ${postmortem}, or in the workspace if that was not written.`,
      'Correct the skill at that step, and record the case again.',
    ],
  }[kind]
}

/** A complaint as the registry takes it. It belongs to its GitHub issue, so rewording the title makes no second one. */
export function sightingOf(complaint: Complaint): Sighting {
  const { text, kind, url, workspace } = complaint
  const source = complaint.source.toLowerCase()
  const details = oneLine(complaint.details, LONGEST_DETAILS)
  return {
    finding: {
      origin: 'complaint',
      fingerprint: digest(`complaint ${source}`),
      ...GRADES[kind],
      title: text,
      description: `A user reported this in ${url}`,
      cites: 'the title',
      plan: {
        observed: text,
        sequence: [],
        cause: "Not known yet: this is the reporter's account, and nobody has reproduced it.",
        steps: stepsFor(complaint),
      },
    },
    case: complaint.case,
    affects: [],
    seenIn: digest(source),
    background: details || text,
    workspace,
  }
}
