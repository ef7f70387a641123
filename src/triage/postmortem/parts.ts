import { countOutcomes } from '../../grade/graded-case.ts'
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
import { isDraft, type Narrative } from './narrative.ts'
import type { Postmortem } from './postmortem.ts'
import type { Parts } from './template.ts'
import { wrong } from './wrong.ts'

/** The issue of each fingerprint. */
export type IssueIds = ReadonlyMap<string, string>

const paragraphs = (...texts: (string | false | undefined)[]): string => texts.filter(Boolean).join('\n\n')
const quoted = (markdown: string): string => markdown.replace(/^/gm, '> ').replace(/ +$/gm, '')
const said = (text: string): string => quoted(proseForMarkdown(text))

function conclusion({ conclusion: first, finalConclusion }: Narrative): string {
  if (!first) return 'Nothing: the conversation breaks off before an answer.'
  return paragraphs(said(first), finalConclusion && 'After guidance:', finalConclusion && said(finalConclusion))
}

function filledColumns(head: string[], rows: string[][]): string {
  const kept = (cells: string[]): string[] => cells.filter((_, column) => rows.some((row) => row[column]))
  return table(kept(head), rows.map(kept))
}

function rubric(narrative: Narrative): string {
  if (isDraft(narrative)) return ''
  const rows = narrative.items.map(({ item, outcome, shown, final }) => {
    const tally = final.of > 1 ? ` ${final.met}/${final.of}` : ''
    return [proseCell(item.title), `${outcome}${tally}`, proseCell(shown.quote ?? shown.closest ?? shown.reason ?? '')]
  })
  return filledColumns(['Item', 'Outcome', 'Evidence'], rows)
}

function deficiencies({ findings }: Narrative, ids: IssueIds): string {
  const rows = findings.map(({ origin, fingerprint, type, severity, title, cites, skill, isSlip }) => [
    forMarkdown(ids.get(fingerprint) ?? (isSlip ? 'none: a slip' : '')),
    `${origin === 'rubric' ? '' : `${origin}: `}${proseCell(title)}`,
    cites,
    `${type}, ${severity}`,
    skill ? inCell(codeSpan(skill)) : '',
  ])
  return rows.length ? filledColumns(['Issue', 'Finding', 'Where', 'Kind', 'Skill'], rows) : ''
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
  return paragraphs(
    head,
    conclusion(latest),
    latest.gaps.length > 0 && wrong(latest),
    rubric(latest),
    deficiencies(latest, ids),
  )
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
