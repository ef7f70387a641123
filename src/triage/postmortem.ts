import path from 'node:path'
import { lineEndOf, rewriteFile } from '../files/edit.ts'
import type { CaseResult } from '../replay/result.ts'
import { forMarkdown, table } from '../text/escape.ts'
import { oneLine } from '../text/shorten.ts'
import type { Finding } from './finding.ts'

const MARKER = '<!-- replayer:postmortem. Rewritten on each run, down to the Notes heading. -->'

function render({ id, items }: CaseResult, findings: readonly Finding[]): string {
  const rows = items.map(({ item, outcome, shown }) =>
    [item.title, outcome, oneLine(shown.quote ?? shown.closest ?? shown.reason ?? '')].map(forMarkdown),
  )
  const failed = findings.map(({ cites, description }) => `- ${cites}: ${forMarkdown(description)}`)
  const sections = [
    `# Postmortem: ${forMarkdown(id)}`,
    MARKER,
    '## Rubric',
    table(['Item', 'Outcome', 'Evidence'], rows),
  ]
  return [...sections, ...(failed.length ? ['## Failed calls', failed.join('\n')] : []), ''].join('\n\n')
}

/** Writes all but the Notes section, and leaves alone a postmortem that a person wrote. */
export function writePostmortem(root: string, result: CaseResult, findings: readonly Finding[]): void {
  rewriteFile(path.join(root, 'cases', result.id, 'postmortem.md'), (old) => {
    const notes = old === undefined ? '## Notes\n' : old.includes(MARKER) && /^## Notes[\s\S]*/m.exec(old)?.[0]
    return notes ? render(result, findings).replaceAll('\n', lineEndOf(old)) + notes : undefined
  })
}
