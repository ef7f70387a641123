import { chooseLiveCases } from '../config/cases.ts'
import { withBase } from '../gate/base.ts'
import { blame } from '../gate/blame.ts'
import { describeHunk } from '../gate/hunks.ts'
import { blameSummary } from '../report/blame-summary.ts'
import { describeEstimate } from '../run/estimate.ts'
import { plural } from '../system/text/shorten.ts'
import { sumUsage } from '../transcript/usage.ts'
import { openSession, tellUsage } from './context.ts'
import { type ExitCode, say, sayJson, tell } from './output.ts'

interface Options {
  base: string
  budget: number
  maxCost?: number
  json?: boolean
}

export async function run(name: string, options: Options): Promise<ExitCode> {
  const session = openSession('live', options)
  const [id = name] = chooseLiveCases(session.project.root, [name])
  const onStart = (hunks: number, price?: number): void => {
    const usual = Math.min(options.budget, Math.round(9 + 2 * Math.log2(hunks)))
    const money = describeEstimate([[usual, price]])
    tell(
      `Estimate: ${plural(hunks, 'hunk')}, usually ${usual} diagnoses${money ? ` (about ${money})` : ''}, at most ${options.budget}.`,
    )
  }
  const found = await withBase(session.project, options.base, (base) => {
    if (base.lag) tell(`warning: ${base.lag}`)
    return blame(session, base, id, options.budget, onStart)
  })
  tellUsage(session)
  const { conclusion, hunks, probes } = found
  const hunk = conclusion?.outcome === 'culprit' ? hunks[conclusion.hunk] : undefined
  if (options.json) {
    const text = hunk && session.redact(describeHunk(hunk))
    sayJson({
      version: 1,
      culprit: hunk ? { file: hunk.change.file, line: hunk.line, text, probability: conclusion?.probability } : null,
      diagnoses: probes.length,
      outcome: conclusion?.outcome ?? 'none',
      usage: sumUsage(session.trialUsages),
    })
  } else say(blameSummary(id, found))
  return hunk ? 0 : 1
}
