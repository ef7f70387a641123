import path from 'node:path'
import type { TargetSettings } from '../../config/settings.ts'
import type { Session } from '../../run/session.ts'
import { messageOf } from '../../system/errors.ts'
import { statOf } from '../../system/files/walk.ts'
import { findProgram } from '../../system/process/programs.ts'
import { openTarget } from '../../target/open-target.ts'
import { type DoctorOptions, type Observation, ok, problem } from './examination.ts'

async function* checkTarget(session: Session, target?: TargetSettings, profile?: string): AsyncIterable<Observation> {
  const { project } = session
  if (profile || target?.type === 'investibook') {
    const { connect } = await import('../../target/investibook/connect.ts')
    const { walkInvestibook } = await import('./investibook.ts')
    yield* walkInvestibook(connect(project, { profile, target }), project.settings.timeout)
  } else if (target?.type === 'command') {
    const [program = ''] = target.command
    const found = /[/\\]/.test(program)
      ? statOf(path.resolve(project.root, program))
      : findProgram(program, project.env)
    yield found
      ? ok(`The target's program, ${program}, is there. It was not run.`)
      : problem(`The target's program, ${program}, was not found. Install it, or mend "command" in replayer.yaml.`)
  } else if (target) {
    await openTarget(project, { settings: { ...project.settings, target } }, session.redact)
    yield ok(`The ${target.type} target loads. It was not run.`)
  }
}

export async function* checkTargets(session: Session, { profile }: DoctorOptions): AsyncIterable<Observation> {
  const { settings, entries } = session.project
  const all = profile ? [settings.target] : [settings.target, ...[...entries.values()].map(({ target }) => target)]
  for (const target of new Map(all.map((one) => [JSON.stringify(one), one])).values()) {
    try {
      yield* checkTarget(session, target, profile)
    } catch (error) {
      yield problem(`The target failed: ${messageOf(error)}`)
    }
  }
}
