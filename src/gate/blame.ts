import path from 'node:path'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { gradeCase } from '../grade/grade-case.ts'
import { DEFAULT_SKILLS } from '../recording/skills.ts'
import type { Trial } from '../recording/trial-file.ts'
import { priceOf } from '../run/estimate.ts'
import { sampleEach } from '../run/sample.ts'
import type { Session } from '../run/session.ts'
import { ReplayerError } from '../system/errors.ts'
import { isWithin, statOf } from '../system/files/walk.ts'
import { groupBy } from '../system/group.ts'
import type { Base } from './base.ts'
import { Bisection, type Conclusion } from './bisection.ts'
import { isReworded, type View, viewOf } from './compare-case.ts'
import { compareSkills } from './gate.ts'
import { GatedCase } from './gated-case.ts'
import { type Hunk, hunksOf, linesOf } from './hunks.ts'
import { requireOtherSkills, type SkillSource, withSkills } from './other-skills.ts'

/** One trial, with some of the hunks applied. */
export interface Probe {
  applied: ReadonlySet<number>
  passed: boolean
  /** It could not be graded, and so counts for nothing. */
  isUndecided: boolean
  trial?: Trial
  /** Why there is no trial. */
  fault?: string
}

export interface Blame {
  hunks: Hunk[]
  /** The titles of the items in question. */
  titles: string[]
  probes: Probe[]
  /** Absent where no skill of the case changed. */
  conclusion?: Conclusion
}

interface Watched {
  index: number
  view: View
}

/** The items that the gate finds worse. Without stored trials to show that, all that the base met. */
function itemsInQuestion({ pairs, testCase }: GatedCase): Watched[] {
  const own = pairs.flatMap((pair, index) =>
    pair.after ? { ...pair, index, view: viewOf(pair.control ?? pair.before) } : [],
  )
  const sound = own.filter(({ after }) => !after?.item.problem)
  const worse = sound.filter(({ status }) => status === 'regression')
  const met = sound.filter((pair) => pair.before?.[pair.view].result === 'met' && !isReworded(pair))
  const chosen = [worse, met, sound.filter(({ after }) => !after?.item.known)].find(({ length }) => length)
  if (chosen) return chosen
  throw new ReplayerError(
    `cases/${testCase.id}/expected.md has no item that can be graded, so there is nothing to blame.`,
  )
}

/** Today's skill files, less the hunks that are not applied. */
function filesWith(
  today: ReadonlyMap<string, SkillSource>,
  hunks: readonly Hunk[],
  applied: ReadonlySet<number>,
): Map<string, SkillSource> {
  const files = new Map(today)
  for (const [file, own] of groupBy([...hunks.entries()], ([, { change }]) => change.file)) {
    const kept = own.filter(([number]) => applied.has(number)).map(([, hunk]) => hunk)
    if (kept.length === own.length) continue
    const { onBase } = own[0][1].change
    const lines = kept.length ? linesOf(onBase) : undefined
    for (const { at = 0, removed, added } of kept.toReversed()) lines?.splice(at, removed.length, ...added)
    if (statOf(onBase)?.isFile()) files.set(file, { from: onBase, text: lines?.join('') })
    else files.delete(file)
  }
  return files
}

/** Looks for the hunk of the skills' diff that made a case worse. All else stays as it is today, and nothing is stored. */
export async function blame(
  session: Session,
  base: Base,
  id: string,
  budget: number,
  onStart: (hunks: number, price?: number) => void,
): Promise<Blame> {
  const { skills: changes, comparison } = compareSkills(session, base)
  const gated = await GatedCase.replay(comparison, id)
  const { testCase, rubric } = gated
  const { root } = session.project
  requireOtherSkills(session, testCase, 'blame')
  const watched = itemsInQuestion(gated)
  const titles = watched.map(({ index }) => rubric.items[index]?.title ?? '')
  const tracked = [testCase, gated.base?.testCase ?? testCase].flatMap(
    ({ settings }) => settings.skills ?? DEFAULT_SKILLS,
  )
  const own = changes.filter(({ file }) =>
    tracked.some((entry) => isWithin(path.resolve(root, entry), path.resolve(root, file))),
  )
  const whole = own.find(({ location }) => statOf(location)?.isDirectory())
  if (whole)
    throw new ReplayerError(
      `${whole.file} is in a submodule or a linked folder that changed, whose old text is not at hand. Run blame where those skills are files of the repository.`,
    )
  const hunks = own.flatMap(hunksOf)
  if (!hunks.length) return { hunks, titles, probes: [] }
  onStart(hunks.length, priceOf(session, testCase))

  const today = session.checkout.skillsOf(testCase)
  const files = new Map(today.files.map((file) => [file.path, { from: path.resolve(root, file.path) }]))
  const verdicts = new CaseVerdicts(testCase, session.judge)
  const followUps = watched.some(({ view }) => view === 'final') ? undefined : 0
  const bisection = new Bisection(hunks.length)
  const probes: Probe[] = []
  const probe = (applied: ReadonlySet<number>): Promise<Probe | undefined> =>
    withSkills(root, filesWith(files, hunks, applied), async (made) => {
      const skills = {
        ...made,
        withheld: today.skills.filter(({ folder }) => !made.skills.some((one) => one.folder === folder)),
      }
      const target = await session.openTarget(testCase, undefined, skills)
      const sampling = { testCase, rubric, target, verdicts, followUps }
      const {
        trials: [trial],
        fault,
      } = await sampleEach(session, sampling, probes.length + 1, 1)
      if (session.signal.aborted || session.spending.fault) return undefined
      // A hunk can do its harm by making the agent crash, or run out of time.
      if (!trial) return fault === undefined ? undefined : { applied, fault, passed: false, isUndecided: false }
      const graded = await gradeCase({ testCase, rubric, trials: [trial], skills }, verdicts.grade)
      const items = watched.flatMap(({ index }) => graded.items[index] ?? [])
      const broken = items.find(({ outcome }) => outcome === 'error')
      if (broken)
        throw new ReplayerError(
          `cases/${id}/expected.md:${broken.item.line} could not be graded. ${broken.shown.reason}`,
        )
      const results = watched.map(({ view }, at) => items[at]?.[view].result)
      const isUndecided = !results.includes('unmet') && results.includes('undecided')
      return { applied, trial, isUndecided, passed: results.every((result) => result === 'met') }
    })
  while (bisection.conclusion.outcome === 'undecided' && probes.length < budget) {
    const made = await probe(probes.at(-1)?.fault && probes.every(({ fault }) => fault) ? new Set() : bisection.next())
    if (!made) break
    probes.push(made)
    if (made.fault && !made.applied.size) throw new ReplayerError(`${id} fails with no hunk applied. ${made.fault}`)
    if (!made.isUndecided) bisection.observe(made.applied, made.passed)
    else if (probes.filter(({ isUndecided }) => isUndecided).length > 2 + probes.length / 2) break
  }
  return { hunks, titles, probes, conclusion: bisection.conclusion }
}
