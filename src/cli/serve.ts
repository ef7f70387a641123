import { randomBytes } from 'node:crypto'
import { requireAgent } from '../agents/loop/run-agent.ts'
import { startServer } from '../agents/server/server.ts'
import { redactorOf, SHORTEST_TOKEN } from '../config/credentials.ts'
import { ReplayerError } from '../system/errors.ts'
import { beforeInterrupt } from '../system/process/interrupt.ts'
import { currentProject } from './context.ts'
import { type ExitCode, redactOutput, say, tell } from './output.ts'

export async function run({ port, publish = false }: { port: number; publish?: boolean }): Promise<ExitCode> {
  const project = currentProject()
  requireAgent(project)
  const configured = project.env.INVESTIBOOK_TOKEN?.trim()
  const token = configured || randomBytes(24).toString('hex')
  if (/[^ -~]/.test(token))
    throw new ReplayerError('A token cannot hold a line break or a non-ASCII character. Fix INVESTIBOOK_TOKEN.')
  const redact = redactorOf(project, token.length < SHORTEST_TOKEN ? [] : [token])
  const server = await startServer({ project, redact, token, port, publish, warn: (text) => tell(`warning: ${text}`) })
  beforeInterrupt(server.close)
  // The link is the one place where a made token is shown, so it comes before the redactor.
  say(`Autopilot is at ${server.url}${configured ? '' : `/#token=${token}`}`)
  redactOutput(redact)
  tell(
    configured
      ? 'The page asks for INVESTIBOOK_TOKEN. Ctrl-C stops the server.'
      : 'The token in the link lasts until Ctrl-C. Set INVESTIBOOK_TOKEN to keep one.',
  )
  // The server keeps the process alive until it is interrupted.
  return 0
}
