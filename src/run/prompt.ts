import fs from 'node:fs'
import path from 'node:path'
import { type Case, promptOf } from '../config/cases.ts'
import { type Earlier, sameRun } from '../recording/imported-trial.ts'
import { createFile } from '../system/files/write.ts'
import { REDACTED } from '../system/redact/redact.ts'
import type { Imported } from '../transcript/import.ts'
import { questionOf } from '../transcript/question.ts'

const ATTACHMENT = /\[(?:image|pasted text)\b[^\]\n]{0,40}\]/i

/**
 * Gives a case with no prompt.md the question of these redacted runs, and calls `store`, which pins them to it and
 * replaces what the case is graded on. Returns a line for the user, if the file was written.
 */
export function storeWithPrompt(
  testCase: Case,
  runs: readonly Imported[],
  earlier: Earlier,
  store: () => void,
): string | undefined {
  const file = path.join(testCase.folder, 'prompt.md')
  const [question, ...others] = new Set(runs.flatMap(({ transcript }) => questionOf(transcript) ?? []))
  const isWritten =
    question !== undefined &&
    !fs.existsSync(file) &&
    question !== promptOf(testCase) &&
    // A run that the case has already keeps its pins, so a new file would make it stale.
    !runs.some((run) => sameRun(run, earlier)) &&
    createFile(file, `${question}\n`)
  try {
    store()
  } catch (error) {
    if (isWritten) fs.rmSync(file)
    throw error
  }
  if (!isWritten) return undefined
  const gap = question.includes(REDACTED) ? REDACTED : ATTACHMENT.exec(question)?.[0]
  return [
    `The question is in cases/${testCase.id}/prompt.md, which \`record\` sends.`,
    ...(others.length ? ["It is the first run's: the runs were not all asked the same."] : []),
    ...(gap ? [`The agent will see only "${gap}" where something was left out.`] : []),
  ].join(' ')
}
