import { type Case, caseOf } from '../config/cases.ts'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { staleness } from '../grade/grade-case.ts'
import { type GradeProse, gradeTrial } from '../grade/grade-trial.ts'
import { judgeId } from '../judge/open-judge.ts'
import { type Override, readOverrides } from '../judge/override-file.ts'
import { readVerdicts } from '../judge/verdict-file.ts'
import type { Change } from '../recording/pins.ts'
import type { Trial } from '../recording/trial-file.ts'
import type { Rubric } from '../rubric/rubric.ts'
import { readRubric } from '../rubric/rubric.ts'
import { requireStoredTrials } from '../run/run-case.ts'
import { Session } from '../run/session.ts'
import { messageOf } from '../system/errors.ts'
import type { Base } from './base.ts'
import { compareCase, type Row } from './compare-case.ts'
import { errorStanding, type Standing, standingOf } from './standing.ts'

/** Reads what may be damaged. The grading that needs it says so. */
function orNone<T>(read: () => T[]): T[] {
  try {
    return read()
  } catch {
    return []
  }
}

async function standings(
  testCase: Case,
  { items }: Rubric,
  trials: readonly Trial[],
  gradeProse: GradeProse,
  stale: boolean,
): Promise<Standing[]> {
  const graded = await Promise.all(trials.map(({ transcript }) => gradeTrial(items, transcript, gradeProse, '')))
  return items.map((item, index) =>
    standingOf(
      item,
      graded.flatMap((trial) => trial[index] ?? []),
      testCase.settings.minPassRate,
      stale,
    ),
  )
}

/** A case as it was at the base. Its results are taken as recorded, even if the base had let them go stale. */
export interface BaseCase {
  testCase: Case
  rubric: Rubric
  overrides: Override[]
  standings: Standing[]
}

export async function readBaseCase(base: Base, id: string): Promise<BaseCase | undefined> {
  if (!base.ids.includes(id)) return undefined
  const testCase = caseOf(base.project, id)
  const rubric = readRubric(testCase)
  const { grade } = new CaseVerdicts(new Session(base.project, 'replay'), testCase, false)
  const trials = orNone(() => requireStoredTrials(testCase))
  return {
    testCase,
    rubric,
    overrides: orNone(() => readOverrides(testCase)),
    standings: await standings(testCase, rubric, trials, grade, false),
  }
}

/** A case of the working tree, and its base. */
export class GatedCase {
  readonly testCase: Case
  readonly rubric: Rubric
  readonly base?: BaseCase
  readonly #session: Session

  constructor(session: Session, id: string, base?: BaseCase) {
    this.#session = session
    this.testCase = caseOf(session.project, id)
    this.rubric = readRubric(this.testCase)
    this.base = base
  }

  overrides(): Override[] {
    return orNone(() => readOverrides(this.testCase))
  }

  /** The committed recording, or why there is none to grade. */
  stored(): { trials: Trial[]; changes: Change[]; fault?: string } {
    try {
      const trials = requireStoredTrials(this.testCase)
      return { trials, changes: staleness(this.#session, this.testCase, trials) }
    } catch (error) {
      return { trials: [], changes: [], fault: messageOf(error) }
    }
  }

  faulted(cause: string): Row[] {
    return compareCase({
      before: this.base?.standings,
      after: this.rubric.items.map((item) => errorStanding(item, cause)),
    }).filter(({ after }) => after)
  }

  /** Grades trials on today's rubric and on the base's, and compares both with the base's results. */
  async compare(
    trials: readonly Trial[],
    stale: boolean,
    verdicts = new CaseVerdicts(this.#session, this.testCase, false),
  ): Promise<Row[]> {
    const { base, testCase } = this
    const after = await standings(testCase, this.rubric, trials, verdicts.grade, stale)
    if (!base) return compareCase({ after })
    const { settings } = base.testCase
    const hasSameJudge = judgeId(settings.judge) === judgeId(testCase.settings.judge)
    const judged = hasSameJudge
      ? verdicts
      : new CaseVerdicts(
          new Session({ ...this.#session.project, settings }, 'replay'),
          { ...testCase, settings },
          false,
        )
    const gradeProse = judged.withPrecedents(
      orNone(() => readVerdicts(base.testCase)),
      base.overrides,
    )
    const strict = await standings(
      base.testCase,
      base.rubric,
      trials,
      gradeProse,
      !stale && trials.length < settings.trials,
    )
    return compareCase({ before: base.standings, after, strict })
  }
}
