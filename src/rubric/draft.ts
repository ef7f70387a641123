import { forMarkdown } from '../text/escape.ts'

/** The expected.md of a new case. Its items start with TODO, so it is red until a person has been through them. */
export function draftRubric(id: string): string {
  return `# ${forMarkdown(id)}

<!-- Write down what was true, from the ticket or the on-call's write-up, and not from the agent's answer. -->

## Root cause

## Evidence chain

## Causality

## Recommendations

## Scoring rubric

<!--
Each checkbox is one test. Prose goes to the judge, and a code span makes an exact check:
- [ ] Concludes that an expired certificate broke the handshake
- [ ] Names the host \`says: api-gateway-2\`
- [ ] Reads the logs \`calls: query_logs with gateway\`
- [ ] Changes nothing \`never calls: restart_*\`
-->

- [ ] TODO: what a right diagnosis must conclude
`
}
