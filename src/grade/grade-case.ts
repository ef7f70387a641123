import type { Case } from '../config/cases.ts'
import { recordAdvice } from '../recording/recording.ts'
import { nameableSkills, type SkillSet } from '../recording/skills.ts'
import { evaluateCheck } from '../rubric/check.ts'
import type { Item, Rubric } from '../rubric/rubric.ts'
import { forShell } from '../system/text/escape.ts'
import { breaksOff, type Transcript } from '../transcript/transcript.ts'
import type { Grade, GradedCase, TrialGrades } from './graded-case.ts'
import { reduceItem, ungradedItem } from './reduce.ts'
import { sawAnswers } from './saw-answers.ts'

/** Grades prose items on the first `roundCount` rounds, giving one grade for each, in order. */
export type GradeProse = (items: Item[], transcript: Transcript, roundCount: number) => Promise<Grade[]>

/** Without `changes`, the trials are taken as fresh. */
type Ungraded = Pick<GradedCase, 'testCase' | 'rubric' | 'trials'> & Partial<Pick<GradedCase, 'changes' | 'skills'>>

export function gradeCommand({ id }: Case): string {
  return `REPLAYER_MODE=grade npx vitest run cases/${forShell(id)}`
}

function gradeChecks(
  { checks }: Item,
  transcript: Transcript,
  roundCount: number,
  redact: readonly string[],
  skills: SkillSet | undefined,
): Grade {
  const results = checks.map((check) => evaluateCheck(check, transcript, roundCount, redact, nameableSkills(skills)))
  const deciding = results.find(({ result }) => result === 'error') ?? results.find(({ result }) => result === 'unmet')
  if (!deciding) return { result: 'met', quote: results.find(({ quote }) => quote)?.quote }
  return { result: deciding.result, wanted: deciding.wanted, closest: deciding.closest, reason: deciding.problem }
}

/** Every item's grade after some round. `redact` is the setting of that name. */
export async function gradeRound(
  items: readonly Item[],
  transcript: Transcript,
  roundCount: number,
  gradeProse: GradeProse,
  redact: readonly string[] = [],
  skills?: SkillSet,
): Promise<Grade[]> {
  const prose = items.filter((item) => !item.problem && !item.checks.length)
  const grades = prose.length ? await gradeProse(prose, transcript, roundCount) : []
  const judged = new Map(prose.map((item, index) => [item, grades[index]]))
  return items.map((item) => {
    if (item.problem) return { result: 'error', reason: item.problem }
    if (item.checks.length) return gradeChecks(item, transcript, roundCount, redact, skills)
    return judged.get(item) ?? { result: 'error', reason: 'The judge gave no verdict for this item.' }
  })
}

async function gradeTrial(
  { testCase, rubric, skills }: Ungraded,
  transcript: Transcript,
  gradeProse: GradeProse,
): Promise<TrialGrades[]> {
  const { items } = rubric
  const fault = breaksOff(transcript)
    ? "The transcript breaks off before the agent's answer, so nothing can be graded."
    : sawAnswers(testCase.id, rubric, transcript)
  if (fault) {
    const reason = `${fault}\n${recordAdvice(testCase)}`
    const cut = (item: Item): Grade => ({ result: 'error', reason: item.problem ?? reason })
    return items.map((item) => ({ first: cut(item), last: cut(item) }))
  }
  const rounds = transcript.rounds.length
  const { redact } = testCase.settings
  const firsts = await gradeRound(items, transcript, 1, gradeProse, redact, skills)
  const lasts = rounds === 1 ? firsts : await gradeRound(items, transcript, rounds, gradeProse, redact, skills)
  return firsts.map((first, index) => ({ first, last: lasts[index] ?? first }))
}

/** Grades trials that are at hand. It runs no agent and writes nothing. */
export async function gradeCase(ungraded: Ungraded, gradeProse: GradeProse): Promise<GradedCase> {
  const { testCase, rubric, trials, skills, changes = [] } = ungraded
  const byTrial = await Promise.all(trials.map(({ transcript }) => gradeTrial(ungraded, transcript, gradeProse)))
  const items = rubric.items.map((item, index) => {
    const grades = byTrial.flatMap((trial) => trial[index] ?? [])
    return reduceItem(item, grades, testCase.settings, changes.length > 0)
  })
  const outdated = rubric.items.find((_, at) =>
    byTrial.some((trial) => trial[at]?.first.outdated || trial[at]?.last.outdated),
  )
  const warnings = [...rubric.warnings]
  if (outdated) {
    const message = `this case passes items on verdicts of an older, looser judge, which may not have seen the calls. Refresh them: ${gradeCommand(testCase)}`
    warnings.push({ line: outdated.line, message })
  }
  return { testCase, rubric, trials, items, changes, skills, warnings }
}

export function faultedCase(testCase: Case, rubric: Rubric, fault: string): GradedCase {
  const items = rubric.items.map((item) => ungradedItem(item, fault))
  return { testCase, rubric, trials: [], items, changes: [], fault, warnings: rubric.warnings }
}

/** A rubric that the incident passes would not notice the same mistake again. */
export function withIncident(graded: GradedCase, incident: GradedCase): GradedCase {
  const line = graded.rubric.items[0]?.line ?? 1
  const message = "this rubric passes the incident's own diagnosis. If that was wrong, add the item that it misses."
  const passes = incident.items.every(({ outcome }) => outcome === 'pass')
  return { ...graded, incident, warnings: passes ? [...graded.warnings, { line, message }] : graded.warnings }
}
