import { fitTitle } from '../../github/body.ts'
import type { GitHub } from '../../github/github.ts'
import { hasLabel, type Issue } from '../../github/issues.ts'
import { foldCharacters } from '../../system/text/fold.ts'
import type { Entry } from '../registry/entries.ts'
import { markerOf, TRIAGED, titleOf } from './ticket.ts'

const ANY_MARKER = '<!-- replayer:fingerprint '

/** Anyone can write a marker or a title. The account that relays complaints may be this one, but the words are not its own. */
async function isTrusted(github: GitHub, issue: Issue): Promise<boolean> {
  return hasLabel(issue, TRIAGED) || (!hasLabel(issue, 'auto-created') && (await github.isOwn(issue.user)))
}

function comparable(title: string): string {
  return foldCharacters(title).trim()
}

/** The GitHub issue that an entry was filed as: the one with its fingerprint, or else with its ID and title. */
export async function findFiled(github: GitHub, entry: Entry, issues: readonly Issue[]): Promise<Issue | undefined> {
  const marker = markerOf(entry)
  const title = comparable(fitTitle(github.redact(titleOf(entry))))
  // A derived fingerprint changes when a person rewords the description, so there another one proves nothing.
  const isOtherFault = ({ body }: Issue): boolean => !!entry.fingerprint && body.includes(ANY_MARKER)
  const candidates = [
    ...issues.filter(({ body }) => body.includes(marker)),
    ...issues.filter((issue) => comparable(issue.title) === title && !isOtherFault(issue)),
  ]
  for (const issue of candidates) if (await isTrusted(github, issue)) return issue
  return undefined
}
