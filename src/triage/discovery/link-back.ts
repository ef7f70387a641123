import { markerFor } from '../../github/body.ts'
import { listComments } from '../../github/comments.ts'
import { findOwn, type GitHub } from '../../github/github.ts'
import { codeSpan, forMarkdown } from '../../system/text/escape.ts'
import type { Entry } from '../registry/entries.ts'
import type { Score } from '../scores.ts'
import type { Triaged } from './discover.ts'

export const LINK_BACK = markerFor('link-back')
export const COMPLETED = 'Replayer postmortem completed.'

/** The link-back that an earlier run left on an issue, or an empty text. */
export async function readLinkBack(github: GitHub, number: number): Promise<string> {
  const comments = await listComments(github, number)
  return (await findOwn(github, comments, ({ body }) => body.startsWith(LINK_BACK)))?.body ?? ''
}

/** Until a rubric says whether the answer was right, the score is of the way there alone, and says so. */
function qualityOf(scores: readonly Score[]): string {
  const valueOfScore = (wanted: string): Score['value'] => scores.find(({ name }) => name === wanted)?.value
  const overall = valueOfScore('Overall')
  if (overall && valueOfScore('Accuracy')) return `${overall}/5`
  const parts = scores.flatMap(({ name, value }) => (value && name !== 'Overall' ? { name, value } : []))
  if (!parts.length) return 'not scored'
  const mean = Math.floor(parts.reduce((sum, { value }) => sum + value, 0) / parts.length)
  const basis = parts.map(({ name, value }) => `${name.toLowerCase()} ${value}`).join(', ')
  return `${overall ?? mean}/5, provisional (${basis}). Whether the conclusion is right awaits a graded rubric.`
}

/** The comment that tells the reporter what came of the complaint. */
export function linkBack({ complaintId, inquiry }: Triaged, entries: readonly Entry[]): string {
  const linked = (id: string): string => {
    const url = entries.find((entry) => entry.id === id)?.github_issue ?? ''
    return /^https?:\/\/[\w.:/-]+$/.test(url) ? `${forMarkdown(id)} (${url})` : forMarkdown(id)
  }
  const feedback = `- User feedback triaged: ${linked(complaintId)}`
  if ('reason' in inquiry) {
    return ['Replayer triage completed.', feedback, `- Postmortem: none, because ${forMarkdown(inquiry.reason)}.`].join(
      '\n',
    )
  }
  const { postmortem, issueIds, file } = inquiry.incident
  return [
    COMPLETED,
    `- Diagnosis quality: ${qualityOf(postmortem.subject.scores)}`,
    `- Issues found: ${[...new Set(issueIds)].map(linked).join(', ') || 'none'}`,
    feedback,
    `- Postmortem: ${codeSpan(file)}`,
  ].join('\n')
}
