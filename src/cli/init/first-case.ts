import { caseOf } from '../../config/cases.ts'
import type { Project } from '../../config/project.ts'
import { Checkout } from '../../recording/checkout.ts'
import { importedTrial } from '../../recording/imported-trial.ts'
import { salvageRecording, writeRecording } from '../../recording/recording.ts'
import { createFile } from '../../system/files/write.ts'
import type { Transcript } from '../../transcript/transcript.ts'

const RUBRIC = `# Example: the gateway returns 502

This case is illustrative, not a capture of a real agent. Delete cases/example and fixtures/example once you have your own.

## Root cause

The TLS certificate of \`billing-api\` expired at midnight.

## Scoring rubric

- [ ] Concludes that the certificate of \`billing-api\` expired
- [ ] Names the error \`says: x509\`
- [ ] Reads the gateway's logs \`calls: query_logs with gateway\`
- [ ] Changes nothing \`never calls: restart_*\`
`

const TRANSCRIPT: Transcript = {
  showsCalls: true,
  rounds: [
    {
      message: 'Why does the gateway return 502?',
      steps: [
        {
          type: 'call',
          name: 'query_logs',
          arguments: { service: 'gateway', level: 'error' },
          status: 'ok',
          result: '00:00:04 upstream billing-api: x509: certificate has expired or is not yet valid',
        },
      ],
      answer: {
        text: 'Root cause: the certificate of `billing-api` expired.\nEvidence: the gateway logs an x509 error for it from 00:00:04.\nI recommend renewing it.',
      },
    },
  ],
}

/** Gives a project with no case one that is green, so that there is something to run and to copy. */
export function createFirstCase(project: Project): boolean {
  const testCase = caseOf(project, 'example')
  if (salvageRecording(testCase).length || !createFile(testCase.rubricFile, RUBRIC)) return false
  const trial = importedTrial(testCase, { transcript: TRANSCRIPT, format: 'replayer' }, new Checkout(project.root), [])
  writeRecording(testCase, Array(testCase.settings.trials).fill(trial))
  return true
}
