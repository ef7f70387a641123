import { markerFor } from '../../github/body.ts'
import { codeSpan, forMarkdown } from '../../system/text/escape.ts'
import type { Entry } from '../registry/entries.ts'
import type { Triaged } from './triage-report.ts'

export const LINK_BACK = markerFor('link-back')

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
  const overall = postmortem.subject.scores.at(-1)?.value
  return [
    'Replayer postmortem completed.',
    `- Diagnosis quality: ${overall === undefined ? 'not scored' : `${overall}/5`}`,
    `- Issues found: ${[...new Set(issueIds)].map(linked).join(', ') || 'none'}`,
    feedback,
    `- Postmortem: ${codeSpan(file)}`,
  ].join('\n')
}
