import { z } from 'zod'
import { choice } from './choice.ts'
import { investigateSettings } from './investigate-settings.ts'
import { argumentList, list, repo, seconds, section, text, url } from './schema-parts.ts'
import { toolsSettings } from './tools-settings.ts'

const pattern = text
  .refine((source) => {
    try {
      return !new RegExp(source).test('')
    } catch {
      return false
    }
  }, 'expected a JavaScript pattern that does not match empty text')
  .refine((source) => !source.includes('\b'), 'in double quotes, YAML reads \\b as a backspace. Use single quotes')
  .refine((source) => !/^\/.+\/(?:g|i|gi|ig)$/.test(source), 'expected a pattern without slashes and flags around it')

export const modelKeys = {
  provider: z.enum(['openai', 'anthropic']).default('openai'),
  baseUrl: url.optional(),
  model: text,
  apiKeyEnv: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable, not the key itself')
    .optional(),
  api: z.enum(['responses', 'chat-completions']).optional(),
  maxOutputTokens: z.int().min(1).optional(),
  reasoningEffort: z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']).optional(),
}

/** What a bundled agent's recording depends on. Only keys that are set count, so that one made without them stays fresh. */
export function agentIdentity(agent: ModelSettings | undefined): Record<string, unknown> {
  const { model = null, api, maxOutputTokens, reasoningEffort } = agent ?? {}
  const set = Object.entries({ api, maxOutputTokens, reasoningEffort }).filter(([, value]) => value !== undefined)
  return { model, ...Object.fromEntries(set) }
}

/** The other keys of a target, or of a judge, are known only to the module of its type. */
export interface TargetSettings {
  type: string
}

export interface JudgeSettings {
  type: string
  apiKeyEnv?: string
}

/** The schemas that those modules bring. */
export interface TypeSchemas {
  target: z.ZodType<TargetSettings>
  judge: z.ZodType<JudgeSettings>
}

const agent = section({
  ...modelKeys,
  maxSteps: z.int().min(1).default(40),
  maxTokens: z.int().min(1).default(2_000_000),
  timeout: seconds.default(600),
})

const autopilot = section({
  /** Beside `github.repo`, the repositories that it may read. */
  repos: list.pipe(z.array(text.regex(/^[\w.-]+\/([\w.-]+|\*)$/, 'expected owner/name or owner/*'))).default([]),
  /** Beside the token's own, the accounts whose done marker counts. */
  doneBy: list
    .pipe(z.array(text.regex(/^@?[\w-]+(\[bot\])?$/, 'expected a login, such as octocat or my-app[bot]')))
    .default([]),
  checkouts: list.default(['.']),
  scratch: text.optional(),
  argocd: section({ context: text.optional(), namespace: text.default('argocd') }).optional(),
})

export const DETECTORS = ['D1', 'D2', 'D3', 'D4', 'D5', 'D6', 'D7', 'D8', 'D9', 'D10'] as const

/** The settings that cases.yaml may override for one case. */
export const caseSettings = {
  skills: list.optional(),
  target: z.custom<TargetSettings>().optional(),
  trials: z.int().min(1).max(1000).optional(),
  followUps: z.int().min(0).max(3).optional(),
}

const settings = section({
  ...caseSettings,
  trials: caseSettings.trials.default(1),
  followUps: caseSettings.followUps.default(3),
  judge: z.custom<JudgeSettings>(),
  tools: toolsSettings.prefault({}),
  agent: agent.optional(),
  autopilot: autopilot.prefault({}),
  investigate: investigateSettings.prefault({}),
  minPassRate: z.number().gt(0).max(1).default(0.66),
  gate: section({ strict: z.boolean().default(false) }).prefault({}),
  assisted: z.enum(['pass', 'fail']).default('pass'),
  concurrency: z.int().min(1).default(4),
  timeout: seconds.default(600),
  github: section({
    repo: repo.optional(),
    tokenCommand: argumentList.optional(),
  }).prefault({}),
  evaluation: section({ off: list.pipe(z.array(z.enum([...DETECTORS, 'coverage', 'scores']))).default([]) }).prefault(
    {},
  ),
  coverage: choice.optional(),
  quality: choice.optional(),
  redact: list.pipe(z.array(pattern)).default([]),
})

export function settingsSchemaOf({ target, judge }: TypeSchemas): z.ZodType<Settings> {
  return settings.extend({ target: target.optional(), judge: judge.default({ type: 'builtin' }) }).prefault({})
}

export type Settings = z.infer<typeof settings>
export type ModelSettings = z.infer<z.ZodObject<typeof modelKeys>>
export type AgentSettings = z.infer<typeof agent>
