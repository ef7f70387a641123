import path from 'node:path'
import { type Calibration, calibrate, type LabelledVerdict } from '../judge/calibration.ts'
import { describeJudgeUsage } from '../judge/judge.ts'
import { JUDGES, judgeId } from '../judge/judge-types.ts'
import { readLabelledRows } from '../judge/labelled-rows.ts'
import { type LabelledTranscript, overrideLabels } from '../run/override-labels.ts'
import type { Session } from '../run/session.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { packageFile } from '../system/files/walk.ts'
import { describeRate } from '../system/statistics.ts'
import { oneLine, plural } from '../system/text/shorten.ts'
import { redactTranscript } from '../transcript/redact-transcript.ts'
import { plainAnswer } from '../transcript/transcript.ts'
import { openSession } from './context.ts'
import { type ExitCode, say, sayJson, tell } from './output.ts'

const MOST_DISAGREEMENTS = 10

async function judgeRow(session: Session, { id, transcript, items }: LabelledTranscript): Promise<LabelledVerdict[]> {
  const { redact } = session
  const labels = items.map(({ item, met }) => ({ row: id, item: redact(item).replace(/\s+/g, ' '), met }))
  try {
    const verdicts = await session.judge(
      labels.map(({ item }) => item),
      redactTranscript(transcript, redact),
    )
    return labels.map((label, index) => ({ ...label, result: 'error', reason: 'no verdict', ...verdicts[index] }))
  } catch (error) {
    return labels.map((label) => ({ ...label, result: 'error', reason: messageOf(error) }))
  }
}

function describe(figures: Calibration): string[] {
  const line = (name: string, cells: readonly unknown[]): string =>
    name.padEnd(16) + cells.map((cell) => String(cell).padStart(11)).join('')
  const worst = figures.disagreements
    .slice(0, MOST_DISAGREEMENTS)
    .flatMap(({ row, item, met, result, quote, reason }) => [
      `  ${met ? `met, but ${result}` : 'FALSE PASS'}  ${oneLine(row, 60)}: ${oneLine(item, 120)}`,
      `    ${oneLine(reason)}${quote ? ` "${oneLine(quote)}"` : ''}`,
    ])
  return [
    line('', Object.keys(figures.confusion.met)),
    line('labelled met', Object.values(figures.confusion.met)),
    line('labelled unmet', Object.values(figures.confusion.unmet)),
    '',
    `Met items passed   ${describeRate(figures.recall, 1)}`,
    `False passes       ${describeRate(figures.falsePass, 1)}`,
    `False fails        ${describeRate(figures.falseFail, 1)}`,
    `Balanced accuracy  ${figures.balancedAccuracy?.toFixed(3) ?? 'needs both labels'}`,
    `Cohen's kappa      ${figures.kappa?.toFixed(3) ?? 'needs both labels'}`,
    'Intervals are 95% Wilson. In the last two figures, undecided and error count as not met.',
    ...(worst.length ? ['', 'Worst disagreements:', ...worst] : []),
  ]
}

function rowsOf({ project }: Session, file: string | undefined, fromOverrides = false): LabelledTranscript[] {
  if (!fromOverrides) {
    const rows = readLabelledRows(file ? path.resolve(file) : packageFile('data', 'traps.jsonl'))
    return rows.map(({ text, ...row }) => ({ ...row, transcript: plainAnswer(text) }))
  }
  if (file) throw new ReplayerError('Give a file or --overrides, and not both.')
  const { rows, orphans } = overrideLabels(project)
  if (orphans) tell(`warning: ${plural(orphans, 'override')} left out, for a transcript that is no longer stored.`)
  if (rows.length) return rows
  throw new ReplayerError('No stored transcript has an override. Settle some verdicts first: npx replayer review')
}

export async function run(
  file: string | undefined,
  options: { json?: boolean; overrides?: boolean },
): Promise<ExitCode> {
  const session = openSession('grade')
  const rows = rowsOf(session, file, options.overrides)
  const judge = judgeId(session.project.settings.judge)
  let done = 0
  const judgeAndCount = async (row: LabelledTranscript): Promise<LabelledVerdict[]> => {
    const results = await judgeRow(session, row)
    if (!JUDGES.of(session.project.settings.judge).instant) tell(`${++done}/${rows.length} ${oneLine(row.id, 60)}`)
    return results
  }
  const judged = (await Promise.all(rows.map(judgeAndCount))).flat()
  const errors = judged.filter(({ result }) => result === 'error')
  if (errors.length === judged.length) throw new ReplayerError(`The judge gave no verdict at all. ${errors[0]?.reason}`)
  const figures = calibrate(judged)
  if (options.json)
    sayJson({ version: 1, judge, rows: rows.length, items: judged.length, ...figures, usage: session.judgeUsage })
  else {
    const cost = session.judgeUsage.calls ? ` (${describeJudgeUsage(session.judgeUsage)})` : ''
    const source = options.overrides
      ? " of this project's overrides"
      : file
        ? ''
        : ' of the shipped, model-labelled traps'
    say(
      [
        `${judge} on ${plural(judged.length, 'item')} in ${plural(rows.length, 'row')}${source}${cost}`,
        '',
        ...describe(figures),
      ].join('\n'),
    )
  }
  if (errors.length) tell(`The judge failed on ${plural(errors.length, 'item')}. The first: ${errors[0]?.reason}`)
  return errors.length ? 2 : 0
}
