import { forMarkdown, printable } from '../system/text/escape.ts'

/** What people say happened. The agent's answer is never a source of it. */
export interface Truth {
  rootCause?: string
  evidence?: string
  causality?: string
  recommendations?: string
  items?: string[]
}

/** The text keeps its own Markdown, less what could start a section, an item or a comment in the rubric. */
function section(heading: string, text = ''): string {
  const lines = printable(text)
    .trim()
    .replace(/^([ \t>]*)(?=#|[=-]{2,}\s*$|```|~~~)/gm, '$1\\')
    .replace(/\[(?=[ xX]?\])/g, '\\[')
    .replaceAll('<', '&lt;')
  return `## ${heading}\n\n${lines && `${lines}\n\n`}`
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
