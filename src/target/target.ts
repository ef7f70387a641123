import type { Env, Project } from '../config/project.ts'
import type { TypedSection } from '../config/schema-parts.ts'
import type { Settings, TargetSettings } from '../config/settings.ts'
import type { SkillSet } from '../recording/skills.ts'
import type { SandboxWish, TrialSandbox } from '../sandbox/trial-sandbox.ts'
import type { Observation } from '../system/observation.ts'
import type { Redact } from '../system/redact/redact.ts'
import type { Round, Transcript } from '../transcript/transcript.ts'

/** One trial of one case. */
export interface TrialContext {
  case: string
  /** From 1. */
  trial: number
  /** The case's folder, which holds its `inputs/`. */
  folder: string
  /** The trial's own copy of the project, where the target has `isolate: true` or the case a snapshot. */
  sandbox?: string
  /** Aborts on a timeout, Ctrl-C or `--bail`. */
  signal: AbortSignal
}

export interface RoundContext {
  /** From 0. */
  round: number
  /** The rounds before this one. They are not redacted. */
  history: readonly Round[]
  /** Aborts on a timeout, Ctrl-C or `--bail`. */
  signal: AbortSignal
  /** Call it for each tool call as it happens, to have it counted in the progress lines. */
  onCall(): void
}

/** A fresh conversation with the agent. */
export interface Conversation<Reply = string | object> {
  /** Runs one round. Returns it as text or JSON, in any format that `replayer import` reads. Throws if it failed. */
  send(message: string, context: RoundContext): Promise<Reply>
  /** Called after a round that failed or was interrupted, to end work that is still going on elsewhere. */
  stop?(): Promise<void>
  /** Called after `stop`. What it returns is kept under .replayer/ for debugging. */
  partial?(): Promise<unknown>
  /** Called last, however the trial ended, to release what `open` took. */
  close?(): void | Promise<void>
  /** The SHA-256 of each skill file that the agent has, by path. They must match the checkout. */
  skills?: Record<string, string>
  /** The backend's name for this conversation. */
  workspace?: string
}

/** An agent under test. The default export of a `module` target implements it. */
export interface Target<Reply = string | object> {
  open(context: TrialContext): Conversation<Reply> | Promise<Conversation<Reply>>
}

/** A target as the product holds it. Its conversations give transcripts, so whatever the agent sent is imported once. */
export interface Agent {
  /** `sandbox` is there where the target's type asked for one. The caller closes it. */
  open(context: TrialContext, sandbox?: TrialSandbox): Conversation<Transcript> | Promise<Conversation<Transcript>>
}

/** What a target is opened with. `skills` are those that the agent is to run, which need not be the working tree's. */
export interface TargetContext {
  project: Project
  skills: SkillSet
  /** The agent must not read the working tree, because `skills` or `project` stand in for it. */
  standsIn?: boolean
  redact: Redact
}

/** All that the product knows of one `target.type`. `open` and `examine` load their code only when they are called. */
export interface TargetType<Own extends TargetSettings = TargetSettings> {
  schema: TypedSection<Own>
  /** What a recording depends on, beside the type. A change to one of these values makes it stale. */
  identity(own: Own, settings: Settings): Record<string, unknown>
  /** The words of its settings that may name files of the project. A live recording depends on those files too. */
  words?(own: Own, settings: Settings): readonly string[]
  /** The sandbox that each of its trials runs in, if any. */
  sandbox?(own: Own, inSnapshot: boolean): SandboxWish | undefined
  /** Whether its agent runs whichever skills it is handed, with no sandbox. */
  takesSkills?: true
  open(own: Own, context: TargetContext): Promise<Agent>
  /** For `doctor`, where there is more to test than that it opens. */
  examine?(own: Own, project: Project): AsyncIterable<Observation>
  /** Credentials that it keeps in files of its own. They are redacted whichever target is in use. */
  secrets?(env: Env): string[]
  /** Whether its agent is expected to read the default data sources. */
  readsDefaultSources?: true
}
