import type { TargetSettings } from '../../config/settings.ts'
import type { Session } from '../../run/session.ts'
import { messageOf } from '../../system/errors.ts'
import { type Observation, ok, problem } from '../../system/observation.ts'
import { investibookSettings } from '../../target/investibook/investibook.ts'
import { TARGETS } from '../../target/target-types.ts'
import type { DoctorOptions } from './examination.ts'

async function* examineTarget(session: Session, target: TargetSettings): AsyncIterable<Observation> {
  const own = TARGETS.of(target).examine?.(target, session.project)
  if (own) return yield* own
  await session.openTarget(session.project, target)
  yield ok(`The ${target.type} target loads. It was not run.`)
}

export async function* examineTargets(session: Session, { profile }: DoctorOptions): AsyncIterable<Observation> {
  const { settings, entries } = session.project
  const configured = [settings, ...entries.values()].flatMap(({ target }) => target ?? [])
  const all = profile ? [investibookSettings(settings.target, profile)] : configured
  for (const target of new Map(all.map((one) => [JSON.stringify(one), one])).values()) {
    try {
      yield* examineTarget(session, target)
    } catch (error) {
      yield problem(`The target failed: ${messageOf(error)}`)
    }
  }
}
