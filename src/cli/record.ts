import { type Case, caseOf, chooseCases } from '../config/cases.ts'
import { staleness } from '../grade/grade-case.ts'
import { describeUsage } from '../judge/open-judge.ts'
import { readRecording } from '../recording/recording.ts'
import type { Trial } from '../recording/trial-file.ts'
import { describeResult } from '../report/terminal.ts'
import type { RunOptions } from '../run/run-case.ts'
import type { Session } from '../run/session.ts'
import { ReplayerError } from '../system/errors.ts'
import { forShell } from '../system/text/escape.ts'
import { openTarget } from '../target/open-target.ts'
import type { Target } from '../target/target.ts'
import { type CaseReport, Suite } from '../triage/suite.ts'
import { type ExitCode, say, tell } from './output.ts'
import { openSession } from './session.ts'

interface Options {
  stale?: boolean
  profile?: string
  workspace?: string
  followUps?: number
  trials?: number
  more?: number
  yes?: boolean
}

/** The recorded trials, where they are readable and nothing that they depend on has changed. */
function freshTrials(session: Session, testCase: Case): Trial[] {
  try {
    const trials = readRecording(testCase)
    return staleness(session, testCase, trials).every(({ kind }) => kind === 'trials') ? trials : []
  } catch {
    return []
  }
}

/** What to keep and how many trials to run, or undefined where the case needs none. */
function planOf(session: Session, testCase: Case, options: Options): Pick<RunOptions, 'earlier' | 'count'> | undefined {
  const wanted = options.trials ?? testCase.settings.trials
  if (!options.stale && !options.more) return { count: wanted }
  const earlier = freshTrials(session, testCase)
  if (!options.more && earlier.at(-1)?.source.unsettled) return { earlier, count: Math.max(2, wanted - earlier.length) }
  if (!options.more) return earlier.length < wanted ? { earlier, count: wanted - earlier.length } : undefined
  if (earlier.length) return { earlier, count: options.more }
  const remedy = `Record it first: npx replayer record ${forShell(testCase.id)}`
  throw new ReplayerError(`${testCase.id} has no fresh recording for --more to add to. ${remedy}`)
}

async function reusedWorkspace(session: Session, testCase: Case, workspace: string, options: Options): Promise<Target> {
  const { connect } = await import('../target/investibook/connect.ts')
  const { existingConversation } = await import('../target/investibook/investibook-target.ts')
  const { clearWorkspace } = await import('./clear-workspace.ts')
  const api = connect(session.project, { profile: options.profile, target: testCase.settings.target })
  await clearWorkspace(session, api, workspace, options.yes)
  return { open: () => existingConversation(api, workspace, 0) }
}

export async function run(ids: string[], options: Options): Promise<ExitCode> {
  const session = openSession('record')
  const { project } = session
  const { profile, followUps, workspace } = options
  const chosen = chooseCases(project.root, ids).map((id) => caseOf(project, id))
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
  if (!project.entries.size || plans.length === 1) {
    if (!workspace) await openTarget(project, first.testCase, session.redact, profile)
  }
  const target = workspace ? await reusedWorkspace(session, first.testCase, workspace, options) : undefined
  const suite = new Suite(session)
  const recordCase = async ({ testCase, ...plan }: (typeof plans)[number]): Promise<CaseReport> => {
    const report = await suite.report(testCase.id, { ...plan, profile, followUps, target })
    const print = report.result.fault ? tell : say
    print(describeResult(report.result))
    return report
  }
  const reports = await Promise.all(plans.map(recordCase))
  if (session.usage.calls) tell(`judge: ${describeUsage(session.usage)}`)
  await suite.writePostmortems(reports.flatMap(({ review }) => review ?? []))
  if (reports.some(({ result }) => result.fault)) return 2
  return reports.every(({ result }) => result.items.every(({ green }) => green)) ? 0 : 1
}
