import { excerptLog } from '../agents/logs/log-file.ts'
import { redactorOf } from '../config/credentials.ts'
import { forTerminal } from '../system/text/escape.ts'
import { currentProject } from './context.ts'
import { type ExitCode, redactOutput, tell } from './output.ts'

export async function run(file: string, options: { lines: number }): Promise<ExitCode> {
  const redact = redactorOf(currentProject())
  redactOutput(redact)
  const { lines } = await excerptLog(file, options.lines, redact)
  if (lines.length === 0) tell('The log has no text.')
  // Not through `say`: redacting the numbered lines again could take a number for a secret, or join two lines.
  process.stdout.write(lines.map(({ number, text }) => `${number}: ${forTerminal(text)}\n`).join(''))
  return 0
}
