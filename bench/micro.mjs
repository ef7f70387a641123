import assert from 'node:assert/strict'
import { Bench } from 'tinybench'
import { evaluateCheck } from '../build/src/rubric/check.js'
import { parseRubric } from '../build/src/rubric/rubric.js'
import { createRedactor } from '../build/src/system/redact/redact.js'
import { readShell } from '../build/src/system/shell/read-shell.js'
import { loadImporter } from '../build/src/transcript/import.js'
import { redactTranscript } from '../build/src/transcript/redact-transcript.js'
import { IssueIndex } from '../build/src/triage/registry/similar.js'
import { printRow, startTable, whole } from './support/markdown.mjs'
import { CHECKS, conversationOf, rubricOf } from './support/workload.mjs'

const importTranscript = await loadImporter()

const ISSUES = 5000
const SECRET = 'bench-credential-0123456789'
const FAULTS = ['times out', 'returns no rows', 'rejects its arguments', 'is called in a loop', 'is denied access']

const issueOf = (n) => ({
  id: `ISS-${n}`,
  title: `tool${n % 97} ${FAULTS[n % FAULTS.length]} on table${n % 389}`,
  affects: [{ skill: `skill-${n % 20}`, file: 'SKILL.md' }],
})

/** Each task is its name, its work, and a test of what the work returns. */
function tasks() {
  const rubric = rubricOf(0)
  const checks = parseRubric(rubric).items.flatMap((item) => item.checks)
  const { transcript } = importTranscript(JSON.stringify(conversationOf(0)), { name: 'bench.json' })
  const leaky = structuredClone(transcript)
  leaky.rounds[0].message += ` ${SECRET}`
  const issues = Array.from({ length: ISSUES }, (_, n) => issueOf(n))
  const index = new IssueIndex(issues)
  return [
    ['Parse a rubric of 8 items', () => parseRubric(rubric), ({ items }) => items.length === CHECKS],
    [
      'Read a shell line of 4 commands',
      () => readShell('cd app && sudo kubectl -n shop logs web 2>&1 | tail -5'),
      ({ commands }) => commands.length === 4,
    ],
    [
      'Grade 8 checks on a 60 kB transcript',
      // New objects each time, as in a replay, so that nothing remembered about the last ones can answer.
      () => {
        const rounds = transcript.rounds.map((round) => ({ ...round, steps: round.steps.map((step) => ({ ...step })) }))
        return checks.map((check) => evaluateCheck(check, { ...transcript, rounds }, 1))
      },
      (results) => results.filter(({ result }) => result === 'met').length === CHECKS,
    ],
    [
      'Redact a 60 kB transcript',
      () => redactTranscript(leaky, createRedactor({ secrets: [SECRET] })),
      (redacted) => !JSON.stringify(redacted).includes(SECRET),
    ],
    [
      `Index ${whole(ISSUES)} issues for dedup`,
      () => new IssueIndex(issues),
      (built) => built.possibleDuplicates(issueOf(7)).includes('ISS-7'),
    ],
    [
      `Find an issue's duplicates among ${whole(ISSUES)}`,
      () => index.possibleDuplicates(issueOf(7)),
      (ids) => ids.includes('ISS-7'),
    ],
  ]
}

export async function measure() {
  startTable('Parts', 'Measured by tinybench, in one warm process.', [
    'Work',
    'Median, ms',
    '99th percentile',
    'Samples',
  ])
  for (const [name, work, isRight] of tasks()) {
    assert.ok(isRight(work()), `"${name}" gave a wrong result.`)
    const [task] = await new Bench({ time: 1000, throws: true }).add(name, work).run()
    const { p50, p99, samplesCount } = task.result.latency
    printRow([name, p50.toFixed(3), p99.toFixed(3), whole(samplesCount)])
  }
  return []
}
