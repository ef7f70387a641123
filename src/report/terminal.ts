import { countOutcomes, type Grade, type GradedCase, type GradedItem, isUnverified } from '../grade/graded-case.ts'
import { recordAdvice } from '../recording/recording.ts'
import { describeUse, totalUse } from '../recording/snapshot-use.ts'
import { forTerminal } from '../system/text/escape.ts'
import { oneLine } from '../system/text/shorten.ts'
import { describeRefused } from '../transcript/refused-calls.ts'

const MOST_CHANGES_SHOWN = 8

function evidence({ wanted, closest, reason }: Grade): string[] {
  const rows = { wanted, closest, reason }
  return Object.entries(rows).flatMap(([label, text]) => (text ? `${label.padEnd(8)} ${oneLine(text, 400)}` : []))
}

/** What has changed since the recording, and the command that gets a new one. */
export function describeStaleness({ changes, testCase }: GradedCase): string[] {
  const more = changes.length - MOST_CHANGES_SHOWN
  const lines = changes.slice(0, MOST_CHANGES_SHOWN).map(({ message }) => `${message}.`)
  return [...lines, ...(more > 0 ? [`And ${more} more.`] : []), recordAdvice(testCase)]
}

/** A refused call may be why an item failed, and is then no fault of the skill. */
function refusals({ trials }: GradedCase): string[] {
  const refused = describeRefused(trials.map(({ transcript }) => transcript))
  if (!refused) return []
  return [
    `refused  ${refused}`,
    'If the agent needs that, list its program or server under "tools" in replayer.yaml. See docs/clients.md.',
  ]
}

function whyRed({ outcome, shown, item, trials, unaided, final }: GradedItem, graded: GradedCase): string[] {
  if (outcome === 'error') return (shown.reason ?? '').split('\n')
  if (outcome === 'stale') return describeStaleness(graded)
  const advice = recordAdvice(graded.testCase)
  if (outcome === 'assisted')
    return ['Met only after a follow-up, and "assisted: fail" is set.', ...evidence(unaided.shown), advice]
  const title = `${item.title}${final.of > 1 ? ` (met in ${final.met}/${final.of} trials)` : ''}`
  if (outcome === 'undecided') return [`No verdict on: ${title}`, ...evidence(shown), shown.advice ?? '']
  const withdrawn = trials.some(({ first, last }) => first.result === 'met' && last.result === 'unmet')
  return [
    `${title}${withdrawn ? ': met at first, but no longer after the last round' : ''}`,
    ...evidence(shown),
    ...refusals(graded),
    ...describeUse(totalUse(graded.trials)),
    `Mend the skill, or mark the item \`known: ISS-NNNN\`. ${advice}`,
  ]
}

/** Why an item is red: what was wanted, what the agent came closest with, and the next command. */
export function explain(item: GradedItem, graded: GradedCase): string {
  return forTerminal(whyRed(item, graded).join('\n  '))
}

/** What a reader should know about an item although it is green. */
export function remarksOn({ outcome, item, trials, green, unaided, final }: GradedItem): string[] {
  if (!green) return []
  const override = trials.flatMap(({ first, last }) => [last, first]).find(({ overridden }) => overridden)
  const { met, of } = outcome === 'assisted' ? final : unaided
  return [
    outcome === 'known' && `known failure (${item.known})`,
    outcome === 'assisted' && 'assisted: met only after a follow-up',
    outcome !== 'known' && met < of && `flaky: met in ${met}/${of} trials`,
    override && `settled by an override: ${oneLine(override.reason ?? '')}`,
    outcome === 'pass' && item.known && `now met: remove \`known: ${item.known}\``,
  ].filter((remark) => typeof remark === 'string')
}

/** A case for a person to read: a line for each item, and the reason for each that is red. */
export function describeCase(graded: GradedCase): string {
  const { testCase, items, fault, changes } = graded
  const head = `${testCase.id}: ${countOutcomes(items)}${isUnverified(graded) ? ' (skill version unverified)' : ''}`
  if (fault) return `${head}\n  ${fault.replaceAll('\n', '\n  ')}`
  if (changes.length) return [head, ...describeStaleness(graded)].join('\n  ')
  const details = (one: GradedItem): string[] =>
    one.green ? remarksOn(one) : one.outcome === 'fail' ? evidence(one.shown) : whyRed(one, graded)
  const lines = items.flatMap((one) => [
    `  ${one.outcome.padEnd(9)} expected.md:${one.item.line}  ${one.item.title}`,
    ...details(one).map((line) => `            ${line}`),
  ])
  lines.push(...[...refusals(graded), ...describeUse(totalUse(graded.trials))].map((line) => `  ${line}`))
  return [head, ...lines].join('\n')
}
