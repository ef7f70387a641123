import type { GradedItem } from '../../grade/graded-case.ts'
import { groupBy } from '../../system/group.ts'
import { codeBlock, codeSpan, forMarkdown, proseForMarkdown } from '../../system/text/escape.ts'
import { oneLine, plural } from '../../system/text/shorten.ts'
import type { Gap } from '../attribution/attribute.ts'
import { describeAttribution, quoteOf, sentenceOf } from '../attribution/wording.ts'
import { isDraft, type Narrative } from './narrative.ts'

const MOST_ON_FIRST_SCREEN = 5
const MOST_EXPECTATIONS = 3

const closed = (text: string): string => (/[.!?。！？]$/.test(text) ? text : `${text}.`)

function miss({ item, outcome, shown, final }: GradedItem): string | undefined {
  if (outcome === 'pass' && final.met === final.of) return undefined
  const title = proseForMarkdown(item.title)
  if (outcome === 'pass') return `Met in only ${final.met} of ${final.of} trials: ${closed(title)}`
  if (outcome === 'assisted') return `Needed a follow-up: ${closed(title)}`
  if (outcome === 'known') return `Missed: ${title} (known, ${item.known}).`
  if (outcome !== 'fail') return undefined
  const isInTitle = item.checks.every(({ source }) => item.title.includes(source))
  return `Missed: ${shown.wanted && !isInTitle ? `${title} (wanted ${codeSpan(shown.wanted)}).` : closed(title)}`
}

/** One piece of evidence is told once, with all that hung on it. */
function attributed(gaps: [Gap, ...Gap[]], items: readonly GradedItem[]): string {
  const [{ attribution }] = gaps
  const quote = quoteOf(attribution)
  const expectations = gaps.map(({ line, expected }) => {
    const graded = items.find(({ item }) => item.line === line)
    const text = closed(proseForMarkdown(oneLine(expected, 300)))
    return graded ? (miss(graded) ?? `The rubric expects: ${text}`) : `The write-up says: ${text}`
  })
  const shown = expectations.filter((_, index) => index < MOST_EXPECTATIONS || gaps[index]?.line)
  const body = [quote && codeBlock(quote), shown.map((text) => `- ${text}`).join('\n')].filter(Boolean).join('\n\n')
  return `${sentenceOf(attribution, codeSpan, forMarkdown)}\n\n${body}`
}

/** The section that is read first: what became of the evidence, then the other misses, then the faults that matter. */
export function wrong(narrative: Narrative): string {
  const { items, findings, gaps, trial, trialCount } = narrative
  const told = [...groupBy(gaps, ({ attribution }) => describeAttribution(attribution)).values()].slice(
    0,
    MOST_ON_FIRST_SCREEN,
  )
  const explained = new Set(told.flat().map(({ line }) => line))
  const failures = new Set(
    told.flatMap(([{ attribution }]) => (attribution.kind === 'failed' ? `call ${attribution.number}` : [])),
  )
  const faults = findings.filter(({ origin, cites }) => origin !== 'rubric' && !failures.has(cites))
  const misses = items.filter(({ item }) => !explained.has(item.line)).flatMap((item) => miss(item) ?? [])
  const grave = faults.filter(({ severity }) => severity !== 'P3-low' || !(told.length || misses.length))
  const rest = [...misses, ...grave.map(({ title, cites }) => `${proseForMarkdown(title)} (${cites}).`)]
  const more = rest.length - MOST_ON_FIRST_SCREEN
  const listed = [...rest.slice(0, MOST_ON_FIRST_SCREEN), ...(more > 0 ? [`And ${more} more, below.`] : [])]
  const ungraded = items.filter(({ outcome }) => outcome === 'undecided' || outcome === 'error').length
  const caveat = isDraft(narrative)
    ? 'The conclusion is not graded, because the rubric is still a draft.'
    : ungraded > 0 && `${plural(ungraded, 'item')} could not be graded.`
  const paragraphs = [
    told.length > 0 && trialCount > 1 && `In trial ${trial} of ${trialCount}:`,
    ...told.map((same) => attributed(same, items)),
    told.length > 0 && listed.length > 0 && 'Also:',
    listed.map((line) => `- ${line}`).join('\n'),
    caveat,
  ]
  return paragraphs.filter(Boolean).join('\n\n') || 'Nowhere that the rubric or the detectors can see.'
}
