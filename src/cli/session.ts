import type { Mode } from '../config/mode.ts'
import { Session } from '../run/session.ts'
import { beforeInterrupt } from '../system/process/interrupt.ts'
import { currentProject } from './current-project.ts'
import { redactOutput } from './output.ts'

/** The session of a command that may talk to an agent or a judge. Ctrl-C stops whatever it has started. */
export function openSession(mode: Mode): Session {
  const session = new Session(currentProject(), mode, { ownsTerminal: true })
  redactOutput(session.redact)
  beforeInterrupt(() => session.stop())
  return session
}
