import { isExampleCase } from '../../config/cases.ts'
import { type GradedCase, isFresh } from '../../grade/graded-case.ts'
import { sawAnswers } from '../../grade/saw-answers.ts'
import { skillNamed } from '../../recording/skills.ts'
import { type Complaint, type Trial, trialId } from '../../recording/trial-file.ts'
import { messageOf, ReplayerError } from '../../system/errors.ts'
import { digest } from '../../system/files/hash.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { describeRefused } from '../../transcript/refused-calls.ts'
import { skillsLoadedBy } from '../../transcript/skill-loads.ts'
import { answerText, callsOf, describeCall } from '../../transcript/transcript.ts'
import { assess, type TrialFinding } from '../assess.ts'
import { type Gap, gapsOf } from '../attribution/attribute.ts'
import { describeAttribution, remedyOf } from '../attribution/wording.ts'
import type { Sighting } from '../finding.ts'
import { readSuggestions, type Suggestions } from '../suggestions.ts'
import { type Narrative, narrativeOf, toldTrial } from './narrative.ts'

const MOST_CALLS = 12

/** A failed item is a fault of reasoning. One with a `known:` mark has its issue already. */
function rubricFindings(
  { testCase: { id }, items, trials, rubric }: GradedCase,
  gapsIn: (trial: number) => Gap[],
): TrialFinding[] {
  return items.flatMap(({ item, outcome, shown, trials: grades }): TrialFinding[] => {
    const failing = outcome === 'fail' ? trials.filter((_, index) => grades[index]?.outcome === 'fail') : []
    const rounds = failing[0]?.transcript.rounds
    if (!rounds) return []
    const calls = callsOf(rounds)
    const gaps = gapsIn(grades.findIndex((grade) => grade.outcome === 'fail'))
    const own = gaps.find(({ line }) => line === item.line)?.attribution
    const related = own ? undefined : gaps.find(({ line }) => line === undefined)
    const cited = own ?? related?.attribution
    const at = cited && cited.kind !== 'unsought' ? cited.number : calls.length
    const from = Math.max(0, Math.min(at - MOST_CALLS / 2, calls.length - MOST_CALLS))
    const truth = rubric.rootCause && `What was true: ${oneLine(rubric.rootCause, 600)}`
    const cause = own
      ? describeAttribution(own)
      : related &&
        `The calls show nothing of this item itself. The write-up says: ${oneLine(related.expected, 300)} ${describeAttribution(related.attribution)}`
    const closest = shown.closest ? ` Closest: ${oneLine(shown.closest, 300)}` : ''
    const refused = describeRefused(failing.map(({ transcript }) => transcript))
    return [
      {
        origin: 'rubric',
        fingerprint: digest(`rubric\n${id}\n${item.text}`),
        type: 'REASONING',
        severity: 'P2-medium',
        title: `${id} misses: ${oneLine(item.title, 120)}`,
        description: `The rubric asks: ${oneLine(item.text, 300)}.${closest}`,
        cites: `answer ${rounds.length}`,
        skill: calls.flatMap(skillsLoadedBy).at(-1),
        trials: failing,
        plan: {
          observed: oneLine(rounds.map(answerText).at(-1) ?? '', 1500),
          sequence: calls
            .map((call, index) => `${index + 1}. ${describeCall(call)}: ${call.status}`)
            .slice(from, from + MOST_CALLS),
          cause: cause ?? `The calls do not show why the agent missed this. ${truth ?? ''}`.trim(),
          steps: [
            ...(refused ? [`The client refused ${refused}. If the agent needs that, list it under "tools".`] : []),
            own ? remedyOf(own) : 'Find the step at which the calls above leave the evidence for this item.',
            ...(item.hint ? [`Teach the skill what the hint says: ${item.hint}`] : []),
            "Word the change as a general rule, without this case's answer.",
          ],
        },
      },
    ]
  })
}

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

function narrate(graded: GradedCase, withItems: boolean): [Narrative | undefined, Sighting[]] {
  const gaps: Gap[][] = []
  const gapsIn = (trial: number): Gap[] => {
    gaps[trial] ??= gapsOf(graded, trial)
    return gaps[trial]
  }
  const told = gapsIn(toldTrial(graded))
  const assessment = assess(graded.testCase, graded.trials, graded.items, told)
  const findings = [...assessment.findings, ...(withItems ? rubricFindings(graded, gapsIn) : [])]
  return [narrativeOf(graded, { ...assessment, findings }, told), findings.flatMap((one) => sightingsOf(graded, one))]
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
  const [past, seenThen = []] = incident ? narrate(incident, isOnlyIncident) : []
  const [current, seenNow = []] = isFresh(graded) && !isOnlyIncident ? narrate(graded, true) : []
  const subject = past ?? current
  // What an agent does once it has the answers says nothing about its skills.
  const ifFair = (seen: Sighting[], run: readonly Trial[] = []): Sighting[] =>
    seen.length && run.some(({ transcript }) => sawAnswers(testCase.id, rubric, transcript)) ? [] : seen
  const sightings = [...ifFair(seenThen, incident?.trials), ...ifFair(seenNow, trials)]
  return (
    subject && {
      id: testCase.id,
      title: testCase.title,
      truth: rubric.rootCause,
      subject,
      latest: past && current,
      complaints: happened?.complaints ?? [],
      suggestions: happened && readSuggestions(testCase, happened),
      sightings: sightings.map((sighting) => structuredClone(sighting)),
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
  // A postmortem beside the example would count as an edit to it, and its findings are about no real agent.
  if (isExampleCase(graded.testCase)) return {}
  try {
    return isFresh(graded) ? { postmortem: postmortemOf(graded) } : {}
  } catch (error) {
    return {
      fault: `${graded.testCase.id} was graded, but its postmortem and issues cannot be written: ${messageOf(error)}`,
    }
  }
}
