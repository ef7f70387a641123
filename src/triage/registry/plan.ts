import { codeBlock, codeSpan, forMarkdown, forShell } from '../../system/text/escape.ts'
import type { Sighting } from '../finding.ts'
import type { Entry } from './entries.ts'

export const planPathOf = (id: string): string => `${id}/plan.md`

const heading = ({ title }: Entry): string => `# ${forMarkdown(title)}`

/** A plan never states its ID, so it stays right when the issue is renumbered. */
function document(entry: Entry, sections: Record<string, (string | undefined)[]>): string {
  const parts = Object.entries(sections).flatMap(([name, paragraphs]) =>
    paragraphs.some(Boolean) ? [`## ${name}`, ...paragraphs] : [],
  )
  const signature = entry.fingerprint && `Fingerprint: ${codeSpan(entry.fingerprint)}`
  return `${[heading(entry), ...parts, signature].filter(Boolean).join('\n\n')}\n`
}

function facts(cases: readonly string[], { workspace, affects }: Pick<Entry, 'workspace' | 'affects'>): string {
  return [
    ...cases.map((id) => `- Case: ${codeSpan(id)}`),
    ...(workspace ? [`- Workspace: ${codeSpan(workspace)}`] : []),
    ...affects.map(({ skill, file }) => `- Skill: ${[skill, file].filter(Boolean).map(codeSpan).join(', ')}`),
  ].join('\n')
}

function verification({ finding, case: id }: Sighting): string {
  if (finding.origin === 'complaint') {
    return 'Repeat what the reporter did, and confirm the result with them. Then set `status: fixed` in issues.yaml.'
  }
  const record = `Run ${codeSpan(`npx replayer record ${forShell(id)}`)}, or import a new run`
  const wanted = finding.origin === 'rubric' ? 'The rubric item must pass' : 'This fault must be gone from the new run'
  return `${record}. ${wanted}. Then set \`status: fixed\` in issues.yaml; a new recording with the fault reopens it.`
}

export function renderPlan(entry: Entry, sighting: Sighting): string {
  const { description, cites, plan } = sighting.finding
  const { observed = '', sequence = [], cause = '', steps = [] } = plan ?? {}
  return document(entry, {
    Background: [forMarkdown(sighting.background), facts([sighting.case], sighting)],
    'Observed errors': [
      forMarkdown(cites ? `${description} (${cites})` : description),
      observed && codeBlock(observed),
    ],
    'Call sequence': sequence.length ? [codeBlock(sequence.join('\n'))] : [],
    'Likely cause': [forMarkdown(cause)],
    Steps: [steps.map((step, index) => `${index + 1}. ${forMarkdown(step)}`).join('\n')],
    Verification: [verification(sighting)],
  })
}

/** What can still be said of an issue whose plan was lost in a merge. */
export function renderLostPlan(entry: Entry): string {
  return document(entry, {
    Background: [facts(entry.found_in, entry)],
    'Observed errors': [forMarkdown(entry.description ?? '')],
    Steps: ['The full plan was lost in a merge. Delete this file, and the next run that finds the fault writes it.'],
  })
}

/** Whether a plan was written for this entry, as against another with the same ID. */
export function isPlanOf(entry: Entry, plan: string): boolean {
  if (entry.fingerprint && /^Fingerprint: /m.test(plan)) return plan.includes(codeSpan(entry.fingerprint))
  return entry.title !== '' && (plan.includes(entry.title) || plan.includes(heading(entry)))
}
