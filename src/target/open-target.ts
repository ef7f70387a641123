import type { Case } from '../config/cases.ts'
import type { Project } from '../config/project.ts'
import { ReplayerError } from '../system/errors.ts'
import type { Redact } from '../system/text/redact.ts'
import type { Target } from './target.ts'

/** A case's target. A profile stands in for the configured one: it names a remote Investibook. */
export async function openTarget(
  project: Project,
  { settings }: Pick<Case, 'settings'>,
  redact: Redact,
  profile?: string,
): Promise<Target> {
  const { target } = settings
  if (profile || target?.type === 'investibook') {
    const { connect } = await import('./investibook/connect.ts')
    const { investibookTarget } = await import('./investibook/investibook-target.ts')
    return investibookTarget(connect(project, { profile, target }))
  }
  switch (target?.type) {
    case 'command':
      return (await import('./command-target.ts')).commandTarget(target, project, redact)
    case 'module':
      return (await import('./module-target.ts')).moduleTarget(target, project)
    case 'autopilot':
      return (await import('./autopilot-target.ts')).autopilotTarget(project, settings, redact)
    case 'investigate':
      return (await import('./investigate-target.ts')).investigateTarget(project, settings, redact)
    default:
      throw new ReplayerError(
        'A live run needs an agent. Set one in replayer.yaml, such as: target: { type: command, command: [node, agent.mjs] }',
      )
  }
}
