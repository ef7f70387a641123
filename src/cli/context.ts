import { findRoot, type Mode, type Project } from '../config/project.ts'
import type { GitHub } from '../github/github.ts'
import { openProject } from '../run/open-project.ts'
import { Session } from '../run/session.ts'
import { beforeInterrupt } from '../system/process/interrupt.ts'
import { redactOutput, tell } from './output.ts'

/** The project that the current folder is in. */
export function currentProject(): Project {
  return openProject(findRoot(process.cwd()))
}

/** The session of a command that may talk to an agent or a judge. Ctrl-C stops whatever it has started. */
export function openSession(mode: Mode): Session {
  const session = new Session(currentProject(), mode, { ownsTerminal: true })
  redactOutput(session.redact)
  beforeInterrupt(() => session.stop())
  return session
}

/** Opens GitHub for a command: the token stays out of the output, and a warning about it is shown. */
export async function connectGitHub(project: Project): Promise<GitHub | undefined> {
  const github = await (await import('../github/github.ts')).openGitHub(project)
  if (github) redactOutput(github.redact)
  if (github?.warning) tell(`Warning: ${github.warning}`)
  return github
}
