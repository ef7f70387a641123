import { caseOf, frozenOnly, ownCaseIds } from '../config/cases.ts'
import { EXAMPLE, hasRoomForExample, isUntouchedExample, markExample, removeExample } from '../config/example.ts'
import { findRoot, type Project } from '../config/project.ts'
import { Checkout } from '../recording/checkout.ts'
import { importedTrial } from '../recording/imported-trial.ts'
import { writeRecording } from '../recording/recording.ts'
import { openProject } from '../run/open-project.ts'
import { createFile } from '../system/files/write.ts'
import type { Step, Transcript } from '../transcript/transcript.ts'
import { tell } from './output.ts'

const RUBRIC = `# Example: the gateway returns 502

This case is illustrative, not a capture of a real agent. It goes away with your first case, unless you edit it.

## Root cause

The TLS certificate of \`billing-api\` expired at midnight.

## Scoring rubric

- [ ] Concludes that the certificate of \`billing-api\` expired
- [ ] Names the error \`says: x509\`
- [ ] Reads the gateway's logs \`calls: query_logs with gateway\`
- [ ] Changes nothing \`never calls: restart_*\`
`

/** Only the built-in judge decides prose in a replay. Any other would have to be asked first. */
function rubricFor({ judge }: Project['settings']): string {
  const exact = 'Names the cause `says: certificate of billing-api expired`'
  return judge.type === 'builtin' ? RUBRIC : RUBRIC.replace(/Concludes that .*/, exact)
}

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

/** With a call for each built-in source, which a tool of that name covers. Otherwise the example would register an issue. */
function exampleFor({ coverage }: Project['settings']): Transcript {
  const looks = [coverage ?? []]
    .flat()
    .flatMap((name): Step[] =>
      typeof name === 'string' ? [{ type: 'call', name, arguments: {}, status: 'ok', result: 'Nothing unusual.' }] : [],
    )
  return { ...TRANSCRIPT, rounds: TRANSCRIPT.rounds.map((round) => ({ ...round, steps: [...round.steps, ...looks] })) }
}

const hasOwnCase = (root: string): boolean => ownCaseIds(root).length > 0 || frozenOnly(root).length > 0

/** Gives a project with no case one that is green, so that there is something to run and to copy. */
export function createExample(root: string): boolean {
  if (hasOwnCase(root) || !hasRoomForExample(root)) return false
  const project = openProject(root)
  const testCase = caseOf(project, EXAMPLE)
  if (!createFile(testCase.rubricFile, rubricFor(project.settings))) return false
  const trial = importedTrial(
    testCase,
    { transcript: exampleFor(project.settings), format: 'replayer' },
    new Checkout(root),
  )
  writeRecording(testCase, Array(testCase.settings.trials).fill(trial))
  markExample(root)
  return true
}

/** Removes the untouched example once the user has a case. */
export function retireExample(): void {
  const root = findRoot(process.cwd())
  if (!isUntouchedExample(root) || !hasOwnCase(root)) return
  removeExample(root)
  tell(`Removed the example that init wrote (cases/${EXAMPLE}, fixtures/${EXAMPLE}): you have a case of your own.`)
}
