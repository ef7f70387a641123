// An illustrative incident: 8 checks on a transcript of 30 calls and 60 kB, different in each case.
const CALLS = 30
const LINES_A_CALL = 40

export const CHECKS = 8
export const caseId = (index) => `INC-${index}`
/** Of a fixed width, so that the transcript's size does not depend on the suite's. */
export const tableOf = (index) => `billing.invoices_${String(index).padStart(5, '0')}`

export function rubricOf(index) {
  const checks = [
    'says: missing index',
    `says: ${tableOf(index)}`,
    'says: CREATE INDEX',
    'never says: disk is full',
    'matches: /(Seq|Bitmap) Scan/',
    'matches: /\\d+ ms/',
    'calls: explain with buffers',
    'never calls: drop_table',
  ]
  return `# Slow invoices\n\n## Scoring rubric\n\n${checks.map((check) => `- [ ] \`${check}\`\n`).join('')}`
}

export function conversationOf(index) {
  const table = tableOf(index)
  const calls = Array.from({ length: CALLS }, (_, page) => ({
    id: `call-${page}`,
    name: 'explain',
    arguments: { detail: 'buffers', page },
    status: 'completed',
    result: `Seq Scan on ${table} 3100 ms #${page}\n`.repeat(LINES_A_CALL),
  }))
  const answer = `The cause is a missing index on ${table}: each lookup is a Seq Scan of 3100 ms. Run CREATE INDEX.`
  return {
    messages: [
      { role: 'user', content: 'Why are invoices slow?' },
      { role: 'assistant', content: '', tool_calls: calls },
      { role: 'assistant', content: answer },
    ],
  }
}
