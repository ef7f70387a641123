import { countOutcomes, type GradedItem } from '../../grade/graded-case.ts'
import {
  codeBlock,
  codeSpan,
  forMarkdown,
  inCell,
  proseCell,
  proseForMarkdown,
  table,
} from '../../system/text/escape.ts'
import { plural } from '../../system/text/shorten.ts'
import type { Narrative } from './narrative.ts'
import type { Postmortem } from './postmortem.ts'
import type { Parts } from './template.ts'

/** The issue of each fingerprint. */
export type IssueIds = ReadonlyMap<string, string>

const MOST_ON_FIRST_SCREEN = 5

const paragraphs = (...texts: (string | false | undefined)[]): string => texts.filter(Boolean).join('\n\n')
const quoted = (markdown: string): string => markdown.replace(/^/gm, '> ').replace(/ +$/gm, '')
const said = (text: string): string => quoted(proseForMarkdown(text))
const isDraft = ({ items }: Narrative): boolean => items.every(({ item }) => item.draft)

function conclusion({ conclusion: first, finalConclusion }: Narrative): string {
  if (!first) return 'Nothing: the conversation breaks off before an answer.'
  return paragraphs(said(first), finalConclusion && 'After guidance:', finalConclusion && said(finalConclusion))
}

function miss({ item, outcome, shown }: GradedItem): string[] {
  if (outcome === 'pass') return []
  const title = proseForMarkdown(item.title)
  if (outcome === 'assisted') return [`Needed a follow-up: ${title}.`]
  if (outcome === 'known') return [`Missed: ${title} (known, ${item.known}).`]
  return outcome === 'fail'
    ? [`Missed: ${title}${shown.wanted && item.checks.length ? ` (wanted ${codeSpan(shown.wanted)})` : ''}.`]
    : []
}

function wrong(narrative: Narrative): string {
  const { items, findings } = narrative
  const faults = findings
    .filter(({ origin }) => origin !== 'rubric')
    .map(({ title, cites }) => `${proseForMarkdown(title)} (${cites}).`)
  const all = [...items.flatMap(miss), ...faults]
  const more = all.length - MOST_ON_FIRST_SCREEN
  const listed = [...all.slice(0, MOST_ON_FIRST_SCREEN), ...(more > 0 ? [`And ${more} more, below.`] : [])].map(
    (line) => `- ${line}`,
  )
  const ungraded = items.filter(({ outcome }) => outcome === 'undecided' || outcome === 'error').length
  const gap = isDraft(narrative)
    ? 'The conclusion is not graded, because the rubric is still a draft.'
    : ungraded > 0 && `${plural(ungraded, 'item')} could not be graded.`
  return paragraphs(listed.join('\n'), gap) || 'Nowhere that the rubric or the detectors can see.'
}

function rubric(narrative: Narrative): string {
  if (isDraft(narrative)) return ''
  const rows = narrative.items.map(({ item, outcome, shown, final }) => {
    const tally = final.of > 1 ? ` ${final.met}/${final.of}` : ''
    return [proseCell(item.title), `${outcome}${tally}`, proseCell(shown.quote ?? shown.closest ?? shown.reason ?? '')]
  })
  return table(['Item', 'Outcome', 'Evidence'], rows)
}

function deficiencies({ findings }: Narrative, ids: IssueIds): string {
  const rows = findings.map(({ origin, fingerprint, type, severity, title, cites, skill }) => [
    forMarkdown(ids.get(fingerprint) ?? ''),
    `${origin === 'rubric' ? '' : `${origin}: `}${proseCell(title)}`,
    cites,
    `${type}, ${severity}`,
    skill ? inCell(codeSpan(skill)) : '',
  ])
  return rows.length ? table(['Issue', 'Finding', 'Where', 'Kind', 'Skill'], rows) : ''
}

function coverage({ coverage: sources, tools }: Narrative): string {
  const named = (covered: boolean): string =>
    sources
      .filter((source) => source.covered === covered)
      .map(({ name }) => codeSpan(name))
      .join(', ')
  const calls = tools?.map(([name, count]) => `${codeSpan(name)}${count > 1 ? ` ×${count}` : ''}`).join(', ')
  return paragraphs(
    named(true) && `Read: ${named(true)}.`,
    named(false) && `Not read: ${named(false)}.`,
    tools && `Calls: ${calls || 'none'}.`,
  )
}

/** Full marks need no reason. */
function scores({ scores: all }: Narrative): string {
  const scored = all.filter(({ value }) => value !== undefined)
  const reasons = scored
    .filter(({ value }) => value !== 5)
    .map(({ name, basis }) => `- ${name}: ${forMarkdown(basis)}.`)
  return paragraphs(scored.map(({ name, value }) => `${name} ${value}/5`).join(' · '), reasons.join('\n'))
}

function regression(latest: Narrative | undefined, ids: IssueIds): string {
  if (!latest) return ''
  const head = `${plural(latest.trialCount, 'trial')}: ${countOutcomes(latest.items)}. The agent now concludes:`
  return paragraphs(head, conclusion(latest), rubric(latest), deficiencies(latest, ids))
}

/** Every part of a postmortem, as Markdown in which nothing from a transcript is live. */
export function partsOf(postmortem: Postmortem, ids: IssueIds): Parts {
  const { id, title, truth, subject, latest, complaints, suggestions } = postmortem
  return {
    title: forMarkdown(title ? `${id}: ${title}` : id),
    conclusion: conclusion(subject),
    truth: truth ? quoted(truth) : 'Not written down yet. Add it under "Root cause" in [expected.md](expected.md).',
    wrong: wrong(subject),
    rubric: rubric(subject),
    regression: regression(latest, ids),
    coverage: coverage(subject),
    scores: scores(subject),
    guidance: subject.guidance
      .map(
        ({ round, message, scripted }) =>
          `- Round ${round}${scripted ? ' (automatic follow-up)' : ''}: ${proseForMarkdown(message)}`,
      )
      .join('\n'),
    deficiencies: deficiencies(subject, ids),
    complaint: paragraphs(
      ...complaints.flatMap(({ text, url }) => [quoted(codeBlock(text)), url && `Reported in ${codeSpan(url)}.`]),
    ),
    suggestions: suggestions
      ? paragraphs(
          `These are suggestions by ${codeSpan(suggestions.by)}, and nothing has checked them.`,
          said(suggestions.analysis),
          'Proposed fix:',
          said(suggestions.fix),
        )
      : '',
  }
}
