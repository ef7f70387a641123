import { type Case, caseOf, chooseLiveCases } from '../config/cases.ts'
import { describeCase } from '../report/terminal.ts'
import { describeEstimate, priceOf } from '../run/estimate.ts'
import { NOT_AFFORDED, type RunOptions, runCase } from '../run/run-case.ts'
import type { Session } from '../run/session.ts'
import { freshTrials } from '../run/store-trials.ts'
import { requireTools } from '../sandbox/toolset.ts'
import { ReplayerError } from '../system/errors.ts'
import { forShell } from '../system/text/escape.ts'
import { investibookSettings } from '../target/investibook/investibook.ts'
import type { OpenTarget } from '../target/target-types.ts'
import { type WriteUp, writeUpOf } from '../triage/postmortem/postmortem.ts'
import { registerFindings, writePostmortems } from '../triage/postmortem/write.ts'
import { openSession, tellUsage } from './context.ts'
import { type ExitCode, say, tell } from './output.ts'

interface Options {
  stale?: boolean
  profile?: string
  workspace?: string
  followUps?: number
  trials?: number
  more?: number
  yes?: boolean
  capture?: boolean
  forget?: boolean
  maxCost?: number
}

/** What to keep and how many trials to run, or undefined where the case needs none. */
function planOf(session: Session, testCase: Case, options: Options): Pick<RunOptions, 'earlier' | 'count'> | undefined {
  const wanted = options.trials ?? testCase.settings.trials
  if (!options.stale && !options.more) return { count: wanted }
  const fresh = freshTrials(session.checkout, testCase)
  const earlier = fresh.length
  if (!options.more && fresh.at(-1)?.source.unsettled) return { earlier, count: Math.max(2, wanted - earlier) }
  if (!options.more) return earlier < wanted ? { earlier, count: wanted - earlier } : undefined
  if (earlier) return { earlier, count: options.more }
  const remedy = `Record it first: npx replayer record ${forShell(testCase.id)}`
  throw new ReplayerError(`${testCase.id} has no fresh recording for --more to add to. ${remedy}`)
}

/** The target that --profile or --workspace puts in place of the case's own. */
async function standIn(
  session: Session,
  testCase: Case,
  { profile, workspace, yes }: Options,
): Promise<OpenTarget | undefined> {
  if (!profile && !workspace) return undefined
  const settings = investibookSettings(testCase.settings.target, profile)
  const target = await session.openTarget(testCase, settings)
  if (!workspace) return target
  const { reusedWorkspace } = await import('../target/investibook/workspace.ts')
  return { ...target, ...(await reusedWorkspace(session, settings, workspace, { yes, tell })) }
}

export async function run(ids: string[], options: Options): Promise<ExitCode> {
  const session = openSession('record', options)
  const { project } = session
  const { profile, followUps, workspace, forget } = options
  if (options.capture && !ids.length)
    throw new ReplayerError('--capture stores what the tools say now, so name the case whose incident that is.')
  if (options.capture) requireTools(project.settings.tools)
  const onCapture = options.capture ? (lines: string[]): void => tell(lines.join('\n')) : undefined
  const chosen = chooseLiveCases(project.root, ids).map((id) => caseOf(project, id))
  if (!chosen.length) throw new ReplayerError('There is no case to record. Write cases/ID/expected.md first.')
  const plans = chosen.flatMap((testCase) => {
    const plan = planOf(session, testCase, options)
    return plan ? { testCase, ...plan } : []
  })
  const [first] = plans
  if (!first) {
    say('Every recording is fresh.')
    return 0
  }
  if (workspace && (plans.length > 1 || first.count !== 1)) {
    throw new ReplayerError('A workspace holds one trial of one case. Name the case, and add --trials 1.')
  }
  // A target that no case can open is one mistake, and is said once.
  if (!profile && !workspace && (!project.entries.size || plans.length === 1)) await session.openTarget(first.testCase)
  const targets = await Promise.all(plans.map(({ testCase }) => standIn(session, testCase, options)))
  const priced = describeEstimate(plans.map(({ testCase, count = 1 }) => [count, priceOf(session, testCase)]))
  if (priced) tell(`Estimate: about ${priced}.`)
  let code: ExitCode = 0
  const recordCase = async ({ testCase, ...plan }: (typeof plans)[number], index: number): Promise<WriteUp> => {
    const graded = await runCase(session, testCase.id, {
      ...plan,
      followUps,
      forget,
      onCapture,
      target: targets[index],
    })
    const print = graded.fault ? tell : say
    print(describeCase(graded))
    if (graded.fault && graded.fault !== NOT_AFFORDED) code = 2
    else if (graded.items.some(({ green }) => !green)) code ||= 1
    return writeUpOf(graded)
  }
  const writeUps = await Promise.all(plans.map(recordCase))
  const postmortems = writeUps.flatMap(({ postmortem }) => postmortem ?? [])
  writePostmortems(project.root, postmortems, await registerFindings(project.root, postmortems))
  tellUsage(session)
  const faults = writeUps.flatMap(({ fault }) => fault ?? [])
  if (faults.length) throw new ReplayerError(faults.join('\n'))
  if (!session.spending.hasRunOut) return code
  tell('--max-cost was reached before every trial had run. Go on with: npx replayer record --stale')
  return code || 1
}
