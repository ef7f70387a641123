import { caseOf, chooseLiveCases } from '../config/cases.ts'
import { sumEfforts } from '../gate/effort.ts'
import { requireOtherSkills } from '../gate/other-skills.ts'
import { filesOfSkill, type SkillWorth, skillWorth } from '../gate/skill-worth.ts'
import { effortTable } from '../report/gate-summary.ts'
import { readRubric } from '../rubric/rubric.ts'
import { describeEstimate, priceOf } from '../run/estimate.ts'
import { ReplayerError } from '../system/errors.ts'
import { describeP, describeRate, wilson } from '../system/statistics.ts'
import { nearest } from '../system/text/compare.ts'
import { forMarkdown, proseCell, table } from '../system/text/escape.ts'
import { plural } from '../system/text/shorten.ts'
import { openSession, tellUsage } from './context.ts'
import { type ExitCode, say, sayJson, tell } from './output.ts'

interface Options {
  without: string
  trials: number
  maxCost?: number
  json?: boolean
}

function summary(skill: string, cases: readonly SkillWorth[]): string {
  const cell = ({ met, of, undecided }: SkillWorth['items'][number]['with']): string =>
    `${describeRate(wilson(met, of))}${undecided ? `, ${undecided} undecided` : ''}`
  const rows = cases.flatMap(({ id, items }) =>
    items.map((item) => [
      forMarkdown(id),
      proseCell(item.title),
      cell(item.with),
      cell(item.without),
      describeP(item.p),
    ]),
  )
  return [
    `## What ${forMarkdown(skill)} adds`,
    table(['Case', 'Item', 'With', 'Without', 'p'], rows),
    effortTable([
      ['With', sumEfforts(cases.map((one) => one.with))],
      ['Without', sumEfforts(cases.map((one) => one.without))],
    ]),
    "Unaided pass rates, with 95% intervals and Fisher's exact test.",
  ]
    .filter(Boolean)
    .join('\n\n')
}

export async function run(ids: string[], options: Options): Promise<ExitCode> {
  const session = openSession('live', options)
  const { project, checkout } = session
  const { without, trials } = options
  const chosen = chooseLiveCases(project.root, ids).map((id) => caseOf(project, id))
  const tracking = chosen.filter((testCase) => filesOfSkill(checkout.skillsOf(testCase), without).length)
  const lacking = chosen.find((testCase) => !tracking.includes(testCase))
  if (lacking && (ids.length || !tracking.length)) {
    const names = checkout.skillsOf(lacking).skills.map(({ name }) => name)
    const remedy = names.length ? `Did you mean ${nearest(without, names)}?` : 'Set "skills" in replayer.yaml.'
    throw new ReplayerError(`${lacking.id} tracks no skill called ${without}. ${remedy}`)
  }
  const ready = tracking.filter((testCase) => {
    const { line, problem } = readRubric(testCase).items.find((item) => item.problem) ?? {}
    const why = problem && `cases/${testCase.id}/expected.md:${line} cannot be graded. ${problem}`
    if (why && ids.length) throw new ReplayerError(why)
    if (why) tell(`warning: ${testCase.id} is left out. ${why}`)
    return !why
  })
  if (!ready.length) throw new ReplayerError('There is no case to compare on. Write cases/ID/expected.md first.')
  for (const testCase of ready) requireOtherSkills(session, testCase, 'compare')
  const money = describeEstimate(ready.map((testCase) => [2 * trials, priceOf(session, testCase)]))
  tell(
    `Estimate: ${plural(ready.length, 'case')}, ${2 * trials * ready.length} diagnoses${money ? ` (about ${money})` : ''}.`,
  )
  const cases = await Promise.all(ready.map((testCase) => skillWorth(session, testCase, without, trials)))
  tellUsage(session)
  if (options.json) sayJson({ version: 1, cases })
  else say(summary(without, cases))
  const errors = cases.flatMap(({ id, error, items }) =>
    [error, ...items.map((item) => item.error)].flatMap((one) => (one ? `${id}: ${one}` : [])),
  )
  if (errors.length) throw new ReplayerError(`The figures leave out what failed.\n${[...new Set(errors)].join('\n')}`)
  if (session.spending.hasRunOut) tell('--max-cost was reached before every trial had run.')
  const isUndecided = cases.some(({ items }) => items.some((item) => item.with.undecided || item.without.undecided))
  return session.spending.hasRunOut || isUndecided ? 1 : 0
}
