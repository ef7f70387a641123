import type { Attribution } from './attribute.ts'

type Markup = (text: string) => string

/** One sentence, which ends in a colon where a quotation follows. What came from the transcript or the rubric goes through `code` or `prose`. */
export function sentenceOf(attribution: Attribution, code: Markup = String, prose: Markup = String): string {
  if (attribution.kind === 'unsought') return `It never looked: ${prose(attribution.missing)}.`
  const call = `call ${attribution.number} (${code(attribution.call)})`
  if (attribution.kind === 'failed')
    return attribution.quote ? `It looked, and ${call} failed:` : `It looked, and ${call} never returned.`
  return attribution.bySubagent
    ? `Its subagent saw this in ${call}, and the answer does not use it:`
    : `It saw this in ${call} and did not use it:`
}

export const quoteOf = (attribution: Attribution): string | undefined =>
  attribution.kind === 'unsought' ? undefined : attribution.quote

/** On one line of plain text. */
export const describeAttribution = (attribution: Attribution): string =>
  `${sentenceOf(attribution)} ${quoteOf(attribution) ?? ''}`.trim()

/** Each of the three has a different remedy. */
export function remedyOf(attribution: Attribution): string {
  if (attribution.kind === 'unsought')
    return 'Add reading this to the skill, as a step that comes before any conclusion.'
  return attribution.kind === 'failed'
    ? `Mend what made call ${attribution.number} fail. Have the skill name another way to this data, and say when it is missing.`
    : `The agent had the evidence, so it needs no new tool. Have the skill check its conclusion against results like that of call ${attribution.number}, and explain any that do not fit.`
}
