import fs from 'node:fs'
import { withBase } from '../gate/base.ts'
import { type GateOptions, gate } from '../gate/gate.ts'
import { estimate } from '../gate/stopping-rule.ts'
import { fitBody } from '../github/body.ts'
import { describeJudgeUsage } from '../judge/judge.ts'
import { annotations } from '../report/gate-annotations.ts'
import { gateSummary } from '../report/gate-summary.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { git } from '../system/process/git.ts'
import { plural } from '../system/text/shorten.ts'
import { openSession } from './context.ts'
import { type ExitCode, say, sayJson, tell } from './output.ts'

interface Options extends Omit<GateOptions, 'onEstimate'> {
  base: string
  publish?: boolean
  pr?: number
  json?: boolean
}

/** A step summary holds 1 MiB, and a character takes up to three bytes. */
const MOST_STEP_SUMMARY = 340_000

function tellEstimate(cases: number, fewest: number, budget: number | undefined): void {
  const { usual, most } = estimate(fewest, cases)
  const limit = budget === undefined ? '' : ` The budget is ${budget}.`
  tell(
    cases
      ? `Estimate: ${plural(cases, 'affected case')}, at least ${fewest} diagnoses, usually ${usual}, at most ${most}.${limit}`
      : 'No case is affected, so none runs live.',
  )
}

export async function run(options: Options): Promise<ExitCode> {
  if (options.budget !== undefined && !options.live)
    throw new ReplayerError('--budget limits --live. Add that, or leave it out.')
  const session = openSession(options.live ? 'record' : 'replay')
  const { project } = session
  const onEstimate = (cases: number, fewest: number): void => tellEstimate(cases, fewest, options.budget)
  const report = await withBase(project, options.base, (base) => gate(session, base, { ...options, onEstimate }))
  const summary = session.redact(gateSummary(report))
  if (options.json) sayJson(report)
  else say(summary)
  if (session.judgeUsage.calls) tell(`judge: ${describeJudgeUsage(session.judgeUsage)}`)
  const prefix = git(project.root, ['rev-parse', '--show-prefix']).stdout.trim()
  if (project.env.GITHUB_ACTIONS === 'true') {
    // These are the only workflow commands that the product prints, so they bypass the output's escaping.
    const stream = options.json ? process.stderr : process.stdout
    for (const command of annotations(report, prefix)) stream.write(`${session.redact(command)}\n`)
  }
  const stepSummary = project.env.GITHUB_STEP_SUMMARY
  try {
    if (stepSummary) fs.appendFileSync(stepSummary, `${fitBody(summary, { most: MOST_STEP_SUMMARY })}\n`)
  } catch (error) {
    tell(`warning: the step summary was not written: ${messageOf(error)}`)
  }
  const verdict = report.verdict === 'pass' ? 0 : 1
  if (!options.publish) return verdict
  const { publishSummary } = await import('../gate/publish.ts')
  try {
    tell(await publishSummary(project, summary, prefix, options.pr))
    return verdict
  } catch (error) {
    tell(`replayer: the summary was not published. ${messageOf(error)}`)
    return verdict || 2
  }
}
