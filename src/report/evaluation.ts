import type { GradedCase } from '../grade/graded-case.ts'
import { plural } from '../system/text/shorten.ts'
import type { Assessment } from '../triage/assess.ts'
import type { Audit } from '../triage/audit.ts'
import { describeCase } from './terminal.ts'

const NO_RUBRIC = 'No rubric was graded. Name a case with --case, or list this workspace in cases/cases.yaml.'

function flags(values: object): string[] {
  return Object.entries(values).map(([name, holds]) => `  ${holds ? 'yes' : 'NO '}  ${name}`)
}

/** A conversation's audit, rubric, findings and scores, for a person to read. */
export function describeEvaluation(
  audit: Audit,
  graded: GradedCase | undefined,
  { findings, scores }: Assessment,
): string {
  const counts = [
    plural(audit.message_count, 'message'),
    plural(audit.human_interventions, 'human intervention'),
    `${plural(audit.tool_calls.total, 'tool call')} (${audit.tool_calls.stuck} stuck)`,
  ]
  const found = findings.map(({ origin, cites, title }) => `  ${origin.padEnd(4)} ${cites}: ${title}`)
  const scored = scores.map(({ name, value, basis }) => `  ${value ?? '-'}/5  ${name}: ${basis}`)
  const sections = [
    [`${audit.workspace_id}: ${counts.join(', ')}`],
    ['Data coverage', ...flags(audit.data_coverage)],
    ['Quality', ...flags(audit.quality)],
    [graded ? describeCase(graded) : NO_RUBRIC],
    ...(found.length ? [['Findings', ...found]] : []),
    ...(scored.length ? [['Scores', ...scored]] : []),
  ]
  return sections.map((lines) => lines.join('\n')).join('\n\n')
}
