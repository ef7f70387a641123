import type { Case } from '../config/cases.ts'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { gradeCase } from '../grade/grade-case.ts'
import type { CaseResult } from '../grade/graded-case.ts'
import type { Trial } from '../recording/trial-file.ts'
import { describeResult } from '../report/terminal.ts'
import { readRubric } from '../rubric/rubric.ts'
import type { Session } from '../run/session.ts'
import { plural } from '../system/text/shorten.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { assess } from '../triage/assess.ts'
import { type CheckReport, checkTranscript } from '../triage/audit.ts'
import { type ExitCode, say } from './output.ts'

interface Evaluated {
  workspace: string
  transcript: Transcript
  testCase?: Case
  verified: boolean
}

function describeCheck(check: CheckReport): string {
  const { total, stuck } = check.tool_calls
  const flags = (values: object): string[] =>
    Object.entries(values).map(([name, holds]) => `  ${holds ? 'yes' : 'NO '}  ${name}`)
  const counts = [
    plural(check.message_count, 'message'),
    plural(check.human_interventions, 'human intervention'),
    `${plural(total, 'tool call')} (${stuck} stuck)`,
  ]
  return [
    `${check.workspace_id}: ${counts.join(', ')}`,
    '',
    'Data coverage',
    ...flags(check.data_coverage),
    '',
    'Quality',
    ...flags(check.quality),
  ].join('\n')
}

function trialOf({ workspace, transcript, verified }: Evaluated): Trial {
  return { source: { kind: 'import', workspace, skillsVerified: verified }, pins: { skills: {}, case: {} }, transcript }
}

function grade(session: Session, testCase: Case, evaluated: Evaluated): Promise<CaseResult> {
  const run = { testCase, rubric: readRubric(testCase), trials: [trialOf(evaluated)] }
  return gradeCase(session, run, [], new CaseVerdicts(session, testCase, true).grade)
}

/** Prints the check and the rubric for a person. The rubric decides the exit code; with none, the check does. */
export async function printEvaluation(session: Session, evaluated: Evaluated): Promise<ExitCode> {
  const { workspace, transcript, testCase } = evaluated
  const check = checkTranscript(workspace, transcript, session.project.settings.coverage)
  const result = testCase && (await grade(session, testCase, evaluated))
  say(describeCheck(check))
  say(
    `\n${result ? describeResult(result) : 'No rubric was graded. Name a case with --case, or list this workspace in cases/cases.yaml.'}`,
  )
  const { findings, scores } = assess(testCase ?? session.project, [trialOf(evaluated)], result)
  if (findings.length)
    say(
      ['\nFindings', ...findings.map(({ origin, cites, title }) => `  ${origin.padEnd(4)} ${cites}: ${title}`)].join(
        '\n',
      ),
    )
  if (scores.length)
    say(['\nScores', ...scores.map(({ name, value, basis }) => `  ${value ?? '-'}/5  ${name}: ${basis}`)].join('\n'))
  return (result ? result.items.every(({ green }) => green) : check.all_passed) ? 0 : 1
}
