import { type GradedCase, isFresh } from '../../grade/graded-case.ts'
import { skillNamed } from '../../recording/loaded-skills.ts'
import { type Complaint, trialId } from '../../recording/trial-file.ts'
import { messageOf, ReplayerError } from '../../system/errors.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { assess, type TrialFinding } from '../assess.ts'
import type { Sighting } from '../finding.ts'
import { rubricFindings } from '../rubric-findings.ts'
import { readSuggestions, type Suggestions } from '../suggestions.ts'
import { type Narrative, narrativeOf } from './narrative.ts'

/** All that a case's postmortem and issues are written from. It holds no transcript. */
export interface Postmortem {
  id: string
  title?: string
  /** The root cause that a person wrote in expected.md. */
  truth?: string
  /** The incident, or else the recording. */
  subject: Narrative
  /** The recording, where the subject is the incident. */
  latest?: Narrative
  complaints: Complaint[]
  suggestions?: Suggestions
  sightings: Sighting[]
}

function sightingsOf({ testCase, skills }: GradedCase, { trials, ...finding }: TrialFinding): Sighting[] {
  const tracked = skillNamed(skills?.skills ?? [], finding.skill ?? '')[0]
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

function tell(graded: GradedCase, withItems: boolean): [Narrative | undefined, Sighting[]] {
  const assessment = assess(graded.testCase, graded.trials, graded.items)
  const findings = [...assessment.findings, ...(withItems ? rubricFindings(graded) : [])]
  return [narrativeOf(graded, { ...assessment, findings }), findings.flatMap((one) => sightingsOf(graded, one))]
}

/** Undefined where the case has neither an incident nor a fresh recording. */
export function postmortemOf(graded: GradedCase): Postmortem | undefined {
  const { testCase, rubric, trials, incident } = graded
  if (incident?.fault) throw new ReplayerError(incident.fault)
  const [happened] = incident?.trials ?? []
  const isOnlyIncident =
    happened !== undefined &&
    trials.length === 1 &&
    trials.every((trial) => trial === happened || trialId(trial) === trialId(happened))
  // Items that only the incident fails are history, not open issues.
  const [past, seenThen = []] = incident ? tell(incident, isOnlyIncident) : []
  const [current, seenNow = []] = isFresh(graded) && !isOnlyIncident ? tell(graded, true) : []
  const subject = past ?? current
  return (
    subject && {
      id: testCase.id,
      title: testCase.title,
      truth: rubric.rootCause,
      subject,
      latest: past && current,
      complaints: happened?.complaints ?? [],
      suggestions: happened && readSuggestions(testCase, happened),
      sightings: [...seenThen, ...seenNow].map((sighting) => structuredClone(sighting)),
    }
  )
}

/** What a run leaves for triage to write: a postmortem, why there can be none, or neither. */
export interface WriteUp {
  postmortem?: Postmortem
  fault?: string
}

/** Nothing is written from a stale or unreadable recording. A fault here is no fault of the agent, and changes no outcome. */
export function writeUpOf(graded: GradedCase): WriteUp {
  try {
    return isFresh(graded) ? { postmortem: postmortemOf(graded) } : {}
  } catch (error) {
    return {
      fault: `${graded.testCase.id} was graded, but its postmortem and issues cannot be written: ${messageOf(error)}`,
    }
  }
}
