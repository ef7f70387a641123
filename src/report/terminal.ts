import {
  type CaseResult,
  findGrade,
  type Grade,
  type ItemResult,
  isMetAtLast,
  isMetUnaided,
} from '../grade/graded-case.ts'
import { forTerminal } from '../system/text/escape.ts'
import { oneLine } from '../system/text/shorten.ts'
import { countOutcomes } from './run-summary.ts'

const MOST_CHANGES_SHOWN = 8

function evidence({ wanted, closest, reason }: Grade): string[] {
  const rows = { wanted, closest, reason }
  return Object.entries(rows).flatMap(([label, text]) => (text ? `${label.padEnd(8)} ${oneLine(text, 400)}` : []))
}

function tally({ trials }: ItemResult): string {
  return trials.length > 1 ? ` (met in ${trials.filter(isMetAtLast).length}/${trials.length} trials)` : ''
}

export function describeChanges({ changes }: CaseResult): string[] {
  const more = changes.length - MOST_CHANGES_SHOWN
  const lines = changes.slice(0, MOST_CHANGES_SHOWN).map(({ message }) => `${message}.`)
  return more > 0 ? [...lines, `And ${more} more.`] : lines
}

function whyRed(result: ItemResult, run: CaseResult): string[] {
  const { outcome, shown, item, trials } = result
  if (outcome === 'error') return (shown.reason ?? '').split('\n')
  if (outcome === 'stale') return [...describeChanges(run), run.advice]
  if (outcome === 'assisted') {
    const first = trials.find((trial) => !isMetUnaided(trial))?.first ?? shown
    return ['Met only after a follow-up, and "assisted: fail" is set.', ...evidence(first), run.advice]
  }
  if (outcome === 'undecided') {
    return [`No verdict on: ${item.title}${tally(result)}`, ...evidence(shown), shown.advice ?? '']
  }
  const withdrawn = trials.some(({ first, last }) => first.result === 'met' && last.result === 'unmet')
  return [
    `${item.title}${tally(result)}${withdrawn ? ': met at first, but no longer after the last round' : ''}`,
    ...evidence(shown),
    `Mend the skill, or mark the item \`known: ISS-NNNN\`. ${run.advice}`,
  ]
}

/** Why an item is red: what was wanted, what the agent came closest with, and the next command. */
export function explain(result: ItemResult, run: CaseResult): string {
  return forTerminal(whyRed(result, run).join('\n  '))
}

/** What a reader should know about an item although it is green. */
export function remarksOn(result: ItemResult): string[] {
  const { outcome, item, trials, green } = result
  if (!green) return []
  const override = findGrade(trials, ({ overridden }) => overridden)
  const met = trials.filter(outcome === 'assisted' ? isMetAtLast : isMetUnaided).length
  return [
    outcome === 'known' && `known failure (${item.known})`,
    outcome === 'assisted' && 'assisted: met only after a follow-up',
    outcome !== 'known' && met < trials.length && `flaky: met in ${met}/${trials.length} trials`,
    override && `settled by an override: ${oneLine(override.reason ?? '')}`,
    outcome === 'pass' && item.known && `now met: remove \`known: ${item.known}\``,
  ].filter((remark) => typeof remark === 'string')
}

/** A case's result for a person to read: a line for each item, and the reason for each that is red. */
export function describeResult(run: CaseResult): string {
  const head = `${run.id}: ${countOutcomes(run.items)}${run.fault || run.skillsVerified ? '' : ' (skill version unverified)'}`
  if (run.fault) return `${head}\n  ${run.fault.replaceAll('\n', '\n  ')}`
  if (run.changes.length) return [head, ...describeChanges(run), run.advice].join('\n  ')
  const lines = run.items.flatMap((result) => [
    `  ${result.outcome.padEnd(9)} expected.md:${result.item.line}  ${result.item.title}`,
    ...(result.green ? remarksOn(result) : details(result, run)).map((line) => `            ${line}`),
  ])
  return [head, ...lines].join('\n')
}

function details(result: ItemResult, run: CaseResult): string[] {
  return result.outcome === 'fail' ? evidence(result.shown) : whyRed(result, run)
}
