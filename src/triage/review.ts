import type { CaseRun } from '../grade/grade-case.ts'
import { skillNamed } from '../recording/loaded-skills.ts'
import { type Complaint, trialId } from '../recording/trial-file.ts'
import type { Session } from '../run/session.ts'
import { oneLine } from '../system/text/shorten.ts'
import { type Account, accountOf } from './account.ts'
import { assess, type TrialFinding } from './assess.ts'
import type { Sighting } from './finding.ts'
import { rubricFindings } from './rubric-findings.ts'
import { readSuggestions, type Suggestions } from './suggestions.ts'

/** All that a case's postmortem and issues are written from. */
export interface Review {
  id: string
  title?: string
  /** The root cause that a person wrote in expected.md. */
  truth?: string
  /** The incident, or else the recording. */
  subject: Account
  /** The recording, where the subject is the incident. */
  latest?: Account
  complaints: Complaint[]
  suggestions?: Suggestions
  sightings: Sighting[]
}

function sightingsOf(session: Session, { testCase }: CaseRun, { trials, ...finding }: TrialFinding): Sighting[] {
  const tracked = skillNamed(session.checkout.skillsOf(testCase).skills, finding.skill ?? '')[0]
  const affects = finding.skill ? [{ skill: finding.skill, file: tracked?.guide ?? 'SKILL.md' }] : []
  return trials.map((trial) => ({
    finding,
    case: testCase.id,
    affects,
    seenIn: trialId(trial),
    background: `The agent was asked: ${oneLine(trial.transcript.rounds[0]?.message || `Diagnose ${testCase.id}`, 600)}`,
    workspace: trial.source.workspaceUrl ?? trial.source.workspace,
  }))
}

export function reviewOf(session: Session, run: CaseRun): Review | undefined {
  const { testCase, rubric, trials, result, incident } = run
  const isUsable = !result.fault && !result.changes.length
  const isOnlyIncident =
    incident &&
    trials.length === 1 &&
    trials.every((trial) => trial === incident.trial || trialId(trial) === trialId(incident.trial))
  const tell = (
    told: Pick<CaseRun, 'trials' | 'result'>,
    withItems: boolean,
  ): [Account | undefined, TrialFinding[]] => {
    const assessment = assess(testCase, told.trials, told.result)
    const findings = [...assessment.findings, ...(withItems ? rubricFindings({ ...run, ...told }) : [])]
    return [accountOf(told.trials, told.result, { ...assessment, findings }), findings]
  }
  // Items that only the incident fails are history, not open issues.
  const [past, pastFindings = []] = incident
    ? tell({ trials: [incident.trial], result: incident.result }, isOnlyIncident === true)
    : []
  const [current, currentFindings = []] = isUsable && !isOnlyIncident ? tell(run, true) : []
  const subject = past ?? current
  if (!subject) return undefined
  const sightings = [...pastFindings, ...currentFindings].flatMap((finding) => sightingsOf(session, run, finding))
  return {
    id: testCase.id,
    title: testCase.title,
    truth: rubric.rootCause,
    subject,
    latest: past && current,
    complaints: incident?.trial.complaints ?? [],
    suggestions: incident && readSuggestions(testCase, incident.trial),
    sightings: sightings.map((sighting) => structuredClone(sighting)),
  }
}
