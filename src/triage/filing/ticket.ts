import { inertMarkdown, markerFor } from '../../github/body.ts'
import type { NewIssue } from '../../github/issues.ts'
import { digest } from '../../system/files/hash.ts'
import { forMarkdown, table } from '../../system/text/escape.ts'
import { foldCharacters } from '../../system/text/fold.ts'
import type { Redact } from '../../system/text/redact.ts'
import { clip } from '../../system/text/shorten.ts'
import type { Entry } from '../registry/entries.ts'

export const TRIAGED = 'replayer-triaged'
const LONGEST_CELL = 2000

/** It never depends on the ID, so that it survives renumbering. A hand-written entry is known by what it says. */
export function markerOf({ fingerprint, title, description, affects }: Entry): string {
  const said = [title, description, ...affects.flatMap(({ skill, file }) => [skill, file])]
  const identity = fingerprint ?? JSON.stringify(said.map((text) => foldCharacters(text ?? '').trim()))
  return markerFor(`fingerprint ${/^[\w:.]{1,100}$/.test(identity) ? identity : digest(identity)}`)
}

export function titleOf({ id, title }: Entry): string {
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
