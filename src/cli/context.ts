import { findRoot, type Mode, type Project } from '../config/project.ts'
import type { GitHub } from '../github/github.ts'
import { describeJudgeUsage } from '../judge/judge.ts'
import { openProject } from '../run/open-project.ts'
import { Session } from '../run/session.ts'
import { beforeInterrupt } from '../system/process/interrupt.ts'
import { plural } from '../system/text/shorten.ts'
import { describeUsage, sumUsage } from '../transcript/usage.ts'
import { redactOutput, tell } from './output.ts'

/** The project that the current folder is in. */
export function currentProject(): Project {
  return openProject(findRoot(process.cwd()))
}

/** The session of a command that may talk to an agent or a judge. Ctrl-C stops whatever it has started. */
export function openSession(mode: Mode, { maxCost }: { maxCost?: number } = {}): Session {
  const session = new Session(currentProject(), mode, { ownsTerminal: true, maxCost })
  redactOutput(session.redact)
  beforeInterrupt(() => session.stop())
  return session
}

/** Says what the agent and the judge took, and throws where `--max-cost` could not be kept. */
export function tellUsage({ trialUsages, judgeUsage, spending }: Session): void {
  const taken = [plural(trialUsages.length, 'trial'), describeUsage(sumUsage(trialUsages))]
  if (trialUsages.length) tell(`agent: ${taken.filter(Boolean).join(', ')}`)
  if (judgeUsage.calls) tell(`judge: ${describeJudgeUsage(judgeUsage)}`)
  if (spending.excess) tell(spending.excess)
  if (spending.fault) throw spending.fault
}

/** Opens GitHub for a command: the token stays out of the output, and a warning about it is shown. */
export async function connectGitHub(project: Project): Promise<GitHub | undefined> {
  const github = await (await import('../github/github.ts')).openGitHub(project)
  if (github) redactOutput(github.redact)
  if (github?.warning) tell(`Warning: ${github.warning}`)
  return github
}
