import type { Project } from '../../config/project.ts'
import type { SkillSet } from '../../recording/skills.ts'
import type { Rubric } from '../../rubric/rubric.ts'
import type { CaseReport } from '../../triage/suite.ts'

/** What the grader starts with. The project and its skills are the main thread's, so both see the same, read once. */
export interface Assignment {
  project: Project
  skillSets: Map<string, SkillSet>
  /** The cases, in the order in which they run. */
  ids: string[]
  /** How many cases each message holds. */
  batchSize: number
}

export interface GradedCase {
  id: string
  rubric: Rubric
  report: CaseReport
}
