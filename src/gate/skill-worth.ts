import path from 'node:path'
import type { Case } from '../config/cases.ts'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { gradeCase } from '../grade/grade-case.ts'
import type { GradedItem } from '../grade/graded-case.ts'
import { type SkillFile, type SkillSet, skillNamed } from '../recording/skills.ts'
import { readRubric } from '../rubric/rubric.ts'
import { sampleEach } from '../run/sample.ts'
import type { Session } from '../run/session.ts'
import { isWithin } from '../system/files/walk.ts'
import { fisherExact, wilson } from '../system/statistics.ts'
import { type Effort, effortOf } from './effort.ts'
import { withSkills } from './other-skills.ts'

/** Unaided, with a 95% interval. An undecided trial counts as not met. */
interface Share {
  met: number
  of: number
  undecided: number
  low: number
  high: number
}

/** What a skill adds to one case. */
export interface SkillWorth {
  id: string
  items: { line: number; title: string; with: Share; without: Share; p: number; error?: string }[]
  with?: Effort
  without?: Effort
  /** Why a trial did not finish. */
  error?: string
}

/** The files of a skill, which may be given by its name, or by the path of a folder or a file. */
export function filesOfSkill({ root, files, skills }: SkillSet, name: string): SkillFile[] {
  const named = skillNamed(skills, name)
  if (named.length) return files.filter(({ skill }) => skill && named.includes(skill))
  const place = path.resolve(root, name.replace(/(?<=\/)SKILL\.md$/, ''))
  return name ? files.filter((file) => isWithin(place, path.resolve(root, file.path))) : []
}

function shareOf(graded: GradedItem | undefined): Share {
  const { met = 0, of = 0, undecided = 0 } = graded?.unaided ?? {}
  const { low, high } = wilson(met, of)
  return { met, of, undecided, low, high }
}

/** Runs a case with a skill and without it, and stores nothing. */
export async function skillWorth(session: Session, testCase: Case, name: string, count: number): Promise<SkillWorth> {
  const { root } = session.project
  const all = session.checkout.skillsOf(testCase)
  const left = new Set(filesOfSkill(all, name))
  const kept = all.files.filter((file) => !left.has(file))
  const files = new Map(kept.map((file) => [file.path, { from: path.resolve(root, file.path) }]))
  const [rubric, verdicts] = [readRubric(testCase), new CaseVerdicts(testCase, session.judge)]
  return withSkills(root, files, async (rest) => {
    const withheld = all.skills.filter(({ guide }) => !files.has(guide))
    const sides = await Promise.all(
      [all, { ...rest, withheld }].map(async (skills) => ({
        target: await session.openTarget(testCase, undefined, skills),
        label: skills === all ? `with ${name}` : `without ${name}`,
      })),
    )
    // The sides take turns, so that an outage, or the end of the money, falls on both alike.
    const turns = await Promise.all(
      Array.from({ length: count }, (_, done) =>
        Promise.all(
          sides.map((side) => sampleEach(session, { testCase, rubric, verdicts, followUps: 0, ...side }, done + 1, 1)),
        ),
      ),
    )
    const [has, lacks] = await Promise.all(
      sides.map(({ target: { skills } }, side) => {
        const trials = turns.flatMap((turn) => turn[side]?.trials ?? [])
        return gradeCase({ testCase, rubric, trials, skills }, verdicts.grade)
      }),
    )
    return {
      id: testCase.id,
      items: rubric.items.map(({ line, title }, index) => {
        const [one, other] = [has?.items[index], lacks?.items[index]]
        const error = [one, other].find((graded) => graded?.outcome === 'error' && graded.trials.length)?.shown.reason
        return {
          line,
          title,
          with: shareOf(one),
          without: shareOf(other),
          p: fisherExact(shareOf(one), shareOf(other)),
          error,
        }
      }),
      with: effortOf(has?.trials ?? []),
      without: effortOf(lacks?.trials ?? []),
      error: turns.flat().find(({ fault }) => fault)?.fault,
    }
  })
}
