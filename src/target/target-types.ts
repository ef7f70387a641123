import type { Env } from '../config/project.ts'
import { TypeList } from '../config/schema-parts.ts'
import type { Settings, TargetSettings } from '../config/settings.ts'
import type { Hashes } from '../recording/pins.ts'
import type { SkillSet } from '../recording/skills.ts'
import type { SandboxWish } from '../sandbox/trial-sandbox.ts'
import { ReplayerError } from '../system/errors.ts'
import { digest } from '../system/files/hash.ts'
import { autopilot } from './autopilot.ts'
import { CLIENT_TARGETS } from './clients/clients.ts'
import { command } from './command.ts'
import { investibook } from './investibook/investibook.ts'
import { investigation } from './investigate.ts'
import { userModule } from './module.ts'
import type { Agent, TargetContext, TargetType } from './target.ts'

export const TARGETS = new TypeList<TargetType>([
  command,
  ...CLIENT_TARGETS,
  investibook,
  userModule,
  autopilot,
  investigation,
])

/** A target that is ready to run a set of skills. */
export interface OpenTarget extends Agent {
  settings: TargetSettings
  skills: SkillSet
}

export async function openTarget(settings: TargetSettings | undefined, context: TargetContext): Promise<OpenTarget> {
  if (settings) return { ...(await TARGETS.of(settings).open(settings, context)), settings, skills: context.skills }
  throw new ReplayerError(
    'A live run needs an agent. Set one in replayer.yaml, such as: target: { type: command, command: [node, agent.mjs] }',
  )
}

/** Hashed like every other pin, because a command line can hold a secret. */
export function targetPins(settings: Settings): Hashes {
  const { target } = settings
  const identity = target ? { type: target.type, ...TARGETS.of(target).identity(target, settings) } : {}
  return Object.fromEntries(Object.entries(identity).map(([key, value]) => [key, digest(JSON.stringify(value))]))
}

export function targetWords(settings: Settings): readonly string[] {
  const { target } = settings
  return (target && TARGETS.of(target).words?.(target, settings)) ?? []
}

export function sandboxWish(target: TargetSettings, inSnapshot: boolean): SandboxWish | undefined {
  return TARGETS.of(target).sandbox?.(target, inSnapshot)
}

/** Whether an agent can be run on other skills than the working tree's. */
export function runsOtherSkills(target: TargetSettings, inSnapshot: boolean): boolean {
  return TARGETS.of(target).takesSkills === true || sandboxWish(target, inSnapshot) !== undefined
}

export function targetSecrets(env: Env): string[] {
  return TARGETS.all.flatMap((type) => type.secrets?.(env) ?? [])
}

export function readsDefaultSources(target: TargetSettings | undefined): boolean {
  return target !== undefined && TARGETS.of(target).readsDefaultSources === true
}
