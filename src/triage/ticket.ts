import { fitTitle, inertMarkdown, markerFor } from '../github/body.ts'
import type { GitHub } from '../github/github.ts'
import { hasLabel, type Issue, type NewIssue } from '../github/issues.ts'
import { digest } from '../system/files/hash.ts'
import type { Redact } from '../system/redact/redact.ts'
import { forMarkdown, table } from '../system/text/escape.ts'
import { foldCharacters } from '../system/text/fold.ts'
import { clip } from '../system/text/shorten.ts'
import type { Entry } from './registry/entries.ts'

export const TRIAGED = 'replayer-triaged'
const LONGEST_CELL = 2000

/** It never depends on the ID, so that it survives renumbering. A hand-written entry is known by what it says. */
function markerOf({ fingerprint, title, description, affects }: Entry): string {
  const said = [title, description, ...affects.flatMap(({ skill, file }) => [skill, file])]
  const identity = fingerprint ?? JSON.stringify(said.map((text) => foldCharacters(text ?? '').trim()))
  return markerFor(`fingerprint ${/^[\w:.]{1,100}$/.test(identity) ? identity : digest(identity)}`)
}

function titleOf({ id, title }: Entry): string {
  return `[${id}] ${title}`
}

/** An entry as a GitHub issue. Texts are redacted before they are escaped, because escaping can disguise a secret. */
export function ticketFor(entry: Entry, plan: string, redact: Redact): NewIssue {
  const cell = (text = ''): string => forMarkdown(clip(redact(text), LONGEST_CELL)) || '—'
  const affects = entry.affects.map(({ skill, file }) => [skill, file].filter(Boolean).join(' — '))
  const workspace = redact(entry.workspace ?? '')
  const fields = table(
    ['Field', 'Value'],
    [
      ['ID', cell(entry.id)],
      ['Type', cell(entry.type)],
      ['Severity', cell(entry.severity)],
      ['Affects', cell(affects.join(', '))],
      ['Found in', cell(entry.found_in.join(', '))],
      ['Workspace', /^https?:\/\/[\w.:/?=&%~#-]+$/.test(workspace) ? `<${workspace}>` : cell(workspace)],
    ],
  )
  const description = redact(entry.description ?? '')
    .split('\n')
    .map(forMarkdown)
    .join('\n')
    .trim()
  const sections = [`## ${cell(entry.title)}`, fields, '## Description', description || '—', '## Fix Plan']
  return {
    title: titleOf(entry),
    labels: entry.severity ? [TRIAGED, entry.severity] : [TRIAGED],
    body: [...sections, inertMarkdown(redact(plan))].join('\n\n'),
    footer: `---\n_Auto-triaged by replayer Phase 8. Label: \`${TRIAGED}\`._`,
    marker: markerOf(entry),
  }
}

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
