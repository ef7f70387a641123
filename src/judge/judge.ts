import type { JSONSchema7 } from 'ai'
import type { Env } from '../config/project.ts'
import type { TypedSection } from '../config/schema-parts.ts'
import type { JudgeSettings } from '../config/settings.ts'
import type { Redact } from '../system/redact/redact.ts'
import { plural } from '../system/text/shorten.ts'
import type { Transcript, Usage } from '../transcript/transcript.ts'
import { describeUsage } from '../transcript/usage.ts'

/** What an item can ask of the agent. Each takes its own evidence. */
export const KINDS = ['says', 'does', 'never says', 'never does'] as const
export type Kind = (typeof KINDS)[number]

/** What a judge says of one prose item. */
export interface Verdict {
  result: 'met' | 'unmet' | 'undecided'
  /** The agent's own words that the verdict rests on. Code has found them in the transcript. */
  quote?: string
  /** The rest of the evidence for a pass, where one sentence does not cover the item. */
  moreQuotes?: string[]
  /** What the judge took a passed item to ask. An item with several parts may have several. */
  kinds?: Kind[]
  /** One sentence on why. */
  reason: string
}

/**
 * Gives exactly one verdict for each prose item, in order, on all the rounds of a redacted transcript.
 * Where it cannot, it throws: a broken judge is never the agent's failure.
 */
export type Judge = (items: readonly string[], transcript: Transcript, signal?: AbortSignal) => Promise<Verdict[]>

/** Raise it when a change to the prompt, or to how replies are read, could change a verdict. `grade` then asks again. */
export const PROMPT_VERSION = 2

/** What judging has cost so far. Failed and repeated requests count too. */
export interface JudgeUsage extends Usage {
  calls: number
  inputTokens: number
  outputTokens: number
}

export function describeJudgeUsage(usage: JudgeUsage): string {
  return [plural(usage.calls, 'call'), describeUsage(usage)].filter(Boolean).join(', ')
}

/** What a judge needs of the project. */
export interface JudgeContext {
  root: string
  env: Env
  redact: Redact
  /** The judge adds to it. */
  usage: JudgeUsage
}

/** Something that reads any prompt of up to `maxInputChars`, and replies with JSON of a given shape. */
export interface Consultant {
  maxInputChars: number
  ask(prompt: string, shape: JSONSchema7, signal?: AbortSignal): Promise<string>
}

/** All that the product knows of one `judge.type`. */
export interface JudgeType<Settings extends JudgeSettings = JudgeSettings> {
  schema: TypedSection<Settings>
  /** Names it in recorded verdicts. Addresses and keys are left out: they differ between machines. */
  id(settings: Settings): string
  open(settings: Settings, context: JudgeContext): Judge
  /** Where it costs nothing and always agrees with itself. It is then asked in every mode, and never recorded. */
  instant?: Judge
  /** Where it can also take questions other than verdicts. */
  consultant?(settings: Settings, context: JudgeContext): Consultant
}
