import fs from 'node:fs'
import { withBase } from '../gate/base.ts'
import { type GateOptions, gate } from '../gate/gate.ts'
import { fitBody } from '../github/body.ts'
import { describeJudgeUsage } from '../judge/judge.ts'
import { annotations } from '../report/gate-annotations.ts'
import { gateSummary } from '../report/gate-summary.ts'
import { describeEstimate } from '../run/estimate.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { git } from '../system/process/git.ts'
import { plural } from '../system/text/shorten.ts'
import { dollars } from '../transcript/usage.ts'
import { openSession } from './context.ts'
import { type ExitCode, say, sayJson, tell } from './output.ts'

interface Options extends Omit<GateOptions, 'onEstimate'> {
  base: string
  publish?: boolean
  pr?: number
  json?: boolean
  maxCost?: number
}

/** A step summary holds 1 MiB, and a character takes up to three bytes. */
const MOST_STEP_SUMMARY = 340_000

/** What a case costs beyond its first trials, on average, at the pass rates of docs/figures.md. */
const USUAL_EXTRA = 1.3

function tellEstimate(all: Parameters<NonNullable<GateOptions['onEstimate']>>[0], { budget, maxCost }: Options): void {
  const cases = all.filter(({ fewest }) => fewest > 0)
  const settled = all.length - cases.length
  if (!cases.length) {
    tell(
      settled
        ? 'The stored trials settle every affected case, so none runs live.'
        : 'No case is affected, so none runs live.',
    )
    return
  }
  const sum = (key: 'fewest' | 'most'): number => cases.reduce((total, one) => total + one[key], 0)
  const usual = sum('fewest') + Math.round(USUAL_EXTRA * cases.length)
  const money = describeEstimate(cases.map(({ fewest, price }) => [fewest + USUAL_EXTRA, price]))
  const limits = [budget !== undefined && `${budget}`, maxCost && dollars(maxCost)].filter(Boolean).join(' and ')
  tell(
    `Estimate: ${plural(cases.length, 'affected case')}, at least ${sum('fewest')} diagnoses, usually ${usual}${money ? ` (about ${money})` : ''}, at most ${sum('most')}.${limits ? ` The budget is ${limits}.` : ''}`,
  )
}

export async function run(options: Options): Promise<ExitCode> {
  if ((options.budget ?? options.maxCost) !== undefined && !options.live)
    throw new ReplayerError(`${options.maxCost ? '--max-cost' : '--budget'} limits --live. Add that, or leave it out.`)
  const session = openSession(options.live ? 'record' : 'replay', options)
  const { project } = session
  const onEstimate: GateOptions['onEstimate'] = (cases) => tellEstimate(cases, options)
  const report = await withBase(project, options.base, (base) => gate(session, base, { ...options, onEstimate }))
  if (session.spending.excess) tell(session.spending.excess)
  if (session.spending.fault) throw session.spending.fault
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
