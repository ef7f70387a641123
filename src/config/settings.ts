import { z } from 'zod'
import { FORMATS } from '../transcript/formats.ts'
import { investigateSettings } from './investigate-settings.ts'
import { command, list, repo, seconds, section, text, url } from './schema-parts.ts'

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

const modelKeys = {
  provider: z.enum(['openai', 'anthropic']).default('openai'),
  baseUrl: url.optional(),
  model: text,
  apiKeyEnv: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable, not the key itself')
    .optional(),
}

const route = z
  .string()
  .regex(
    /^((GET|POST|PUT|PATCH|DELETE) +)?\/(?![/\\])\S*$/,
    'expected a path, or a method and a path, such as "POST /api/workspace/{id}/chat"',
  )
  .optional()

const routes = section({
  create: route,
  addSource: route,
  prepare: route,
  sources: route,
  diagnose: route,
  read: route,
  stop: route,
  clear: route,
})

const target = z.discriminatedUnion('type', [
  section({ type: z.literal('command'), command, format: z.enum(FORMATS).optional() }),
  section({
    type: z.literal('investibook'),
    baseUrl: url.optional(),
    profile: text.optional(),
    routes: routes.optional(),
  }),
  section({ type: z.literal('module'), path: text }),
  section({ type: z.literal('autopilot') }),
  section({ type: z.literal('investigate') }),
])

const judgeLimits = { timeout: seconds.default(300), maxInputChars: z.int().min(1000).default(200_000) }

const judge = z.discriminatedUnion('type', [
  section({ type: z.literal('builtin') }),
  section({
    type: z.literal('local'),
    model: text.default('Xenova/DeBERTa-v3-base-mnli-fever-anli'),
    threshold: z.number().min(0.5).max(1).optional(),
  }),
  section({ type: z.literal('model'), ...modelKeys, ...judgeLimits }),
  section({ type: z.literal('command'), command, ...judgeLimits }),
])

const agent = section({
  ...modelKeys,
  maxSteps: z.int().min(1).default(40),
  maxTokens: z.int().min(1).default(2_000_000),
  timeout: seconds.default(600),
})

const autopilot = section({
  /** Beside `github.repo`, the repositories that it may read. */
  repos: list.pipe(z.array(repo)).default([]),
  checkouts: list.default(['.']),
  scratch: text.optional(),
  argocd: section({ context: text.optional(), namespace: text.default('argocd') }).optional(),
})

export const DETECTORS = ['D1', 'D2', 'D3', 'D4', 'D5', 'D6', 'D7', 'D8', 'D9', 'D10'] as const

/** The settings that cases.yaml may override for one case. */
export const caseSettings = {
  skills: list.optional(),
  target: target.optional(),
  trials: z.int().min(1).max(1000).optional(),
  followUps: z.int().min(0).max(3).optional(),
}

export const settingsSchema = section({
  ...caseSettings,
  trials: caseSettings.trials.default(1),
  followUps: caseSettings.followUps.default(3),
  judge: judge.default({ type: 'builtin' }),
  agent: agent.optional(),
  autopilot: autopilot.prefault({}),
  investigate: investigateSettings.prefault({}),
  minPassRate: z.number().gt(0).max(1).default(0.66),
  assisted: z.enum(['pass', 'fail']).default('pass'),
  concurrency: z.int().min(1).default(4),
  timeout: seconds.default(600),
  github: section({
    repo: repo.optional(),
    tokenCommand: command.optional(),
  }).prefault({}),
  evaluation: section({ off: list.pipe(z.array(z.enum([...DETECTORS, 'coverage', 'scores']))).default([]) }).prefault(
    {},
  ),
  coverage: z.record(z.string(), text).optional(),
  redact: list.pipe(z.array(pattern)).default([]),
}).prefault({})

export type Settings = z.infer<typeof settingsSchema>
export type TargetSettings = z.infer<typeof target>
export type JudgeSettings = z.infer<typeof judge>
export type ModelSettings = z.infer<z.ZodObject<typeof modelKeys>>
export type AgentSettings = z.infer<typeof agent>
