import { codeBlock, forMarkdown, printable } from '../system/text/escape.ts'
import { outline } from './outline.ts'
import { parseRubric, RUBRIC_HEADING } from './rubric.ts'

/** What people say happened. The agent's answer is never a source of it. */
export interface Truth {
  rootCause?: string
  evidence?: string
  causality?: string
  recommendations?: string
  items?: string[]
}

/** A tag or a comment outside a code span. An address in angle brackets is a link. */
const CODE_OR_TAG = /(`+)[^`]+\1(?!`)|<(?=[a-z!/?])(?!https?:\/\/[^\s<>]+>)/gi

/**
 * The text keeps its own Markdown. Its headings move below the section's, and one that would start the rubric turns bold.
 * HTML, and a fence that is never closed, would hide what follows, so they are escaped.
 */
function section(heading: string, text = ''): string {
  // The blank line keeps a rule at the top from being read as front matter.
  const source = ['', ...printable(text).trim().split('\n')]
  const lines = outline(source.join('\n'))
  const top = lines.reduce((least, line) => Math.min(least, line.heading?.depth ?? 3), 3)
  const kept = lines.flatMap(({ role, block, heading: own }, index) => {
    const written = source[index] ?? ''
    if (role === 'code' || role === 'indented') return written
    const shown = (raw: string): string => raw.replace(CODE_OR_TAG, (found) => (found === '<' ? '&lt;' : found))
    if (role !== 'text' || own?.buried)
      return shown(written).replace(/^([\s>*+\d.)-]*?)(?=#|```|~~~|[=-]{2,}\s*$)/, '$1\\')
    if (!own) return lines[block - 1]?.heading ? [] : shown(written)
    const title = shown(own.text.replaceAll('\n', ' '))
    return RUBRIC_HEADING.test(title) ? `**${title}**` : `${'#'.repeat(Math.min(6, own.depth + 3 - top))} ${title}`
  })
  const body = kept.join('\n').trim()
  return `## ${heading}\n\n${body && `${isContained(body) ? body : codeBlock(text)}\n\n`}`
}

/** Whether text in a section adds no item to the rubric after it, and hides none. */
function isContained(body: string): boolean {
  const { items } = parseRubric(`## Root cause\n\n${body}\n\n## Rubric\n\n- [ ] Last`)
  return items.length === 1 && items[0]?.title === 'Last'
}

/** The expected.md of a new case. Its items start with TODO, so it is red until a person has been through them. */
export function draftRubric(id: string, truth: Truth = {}): string {
  const items = truth.items?.length ? truth.items.map(forMarkdown) : ['what a right diagnosis must conclude']
  return `# ${forMarkdown(id)}

<!-- Write down what was true, from the ticket or the on-call's write-up, and not from the agent's answer. -->

${section('Root cause', truth.rootCause)}${section('Evidence chain', truth.evidence)}${section('Causality', truth.causality)}${section('Recommendations', truth.recommendations)}## Scoring rubric

<!--
Each checkbox is one test. Prose goes to the judge, and a code span makes an exact check:
- [ ] Concludes that an expired certificate broke the handshake
- [ ] Names the host \`says: api-gateway-2\`
- [ ] Reads the logs \`calls: query_logs with gateway\`
- [ ] Changes nothing \`never calls: restart_*\`
-->

${items.map((item) => `- [ ] TODO: ${item}`).join('\n')}
`
}
