import type { JSONSchema7, LanguageModel } from 'ai'
import { z } from 'zod'
import { section } from '../../config/schema-parts.ts'
import { modelKeys } from '../../config/settings.ts'
import { fewestTokens, promptCut, replyCut } from '../../model/cut-short.ts'
import { describeModelFault } from '../../model/model-fault.ts'
import { keyNameOf, openModel } from '../../model/open-model.ts'
import { type Completion, type OptionalPart, requestJson } from '../../model/request-json.ts'
import { within } from '../../system/deadline.ts'
import { ReplayerError } from '../../system/errors.ts'
import { createRedactor, type Redact } from '../../system/redact/redact.ts'
import { type Judge, type JudgeContext, type JudgeType, KINDS } from '../judge.ts'
import { type Ask, LIMITS, promptedJudge } from './prompted-judge.ts'
import { RESULTS } from './reply.ts'

const settingsSchema = section({ type: z.literal('model'), ...modelKeys, ...LIMITS })
type Settings = z.infer<typeof settingsSchema>

export const model: JudgeType<Settings> = {
  schema: settingsSchema,
  id: ({ model, reasoningEffort }) => `model ${model}${reasoningEffort ? ` at ${reasoningEffort} effort` : ''}`,
  open: modelJudge,
  consultant: (settings, context) => ({ maxInputChars: settings.maxInputChars, ask: modelAsker(settings, context) }),
}

const SHORTEST_KEY = 8
/** What some compatible servers say in place of `stop`. */
const NATURAL_END = /^(?:stop|eos|end|complete)/i

/** OpenAI's strict mode wants every property required and no others allowed. */
function strictObject(properties: Record<string, JSONSchema7>): JSONSchema7 {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false }
}

/** The verdict comes last, so that the model has reasoned and quoted before it decides. */
function replySchema(count: number, { provider }: Settings): JSONSchema7 {
  const items = strictObject({
    item: { type: 'integer' },
    kinds: { type: 'array', items: { type: 'string', enum: [...KINDS] } },
    reason: { type: 'string' },
    quotes: { type: 'array', items: { type: 'string' } },
    missing: { type: 'string' },
    verdict: { type: 'string', enum: [...RESULTS] },
  })
  // Anthropic's schemas cannot bound an array.
  const bounds = provider === 'openai' ? { minItems: count, maxItems: count } : {}
  return strictObject({ verdicts: { type: 'array', items, ...bounds } })
}

function faultOf(completion: Completion, prompt: string, settings: Settings): string | undefined {
  const { finishReason, rawFinishReason, tokens } = completion
  const cut = replyCut(completion, settings, 'judge')
  if (cut) return cut
  if (finishReason === 'content-filter') return 'refused to grade this transcript. Choose another model'
  if (finishReason !== 'stop' && rawFinishReason && !NATURAL_END.test(rawFinishReason)) {
    return `broke off its reply (${rawFinishReason}). Try again`
  }
  return promptCut(tokens, fewestTokens(prompt), settings)
}

/** The key's variable may have any name, so the project's redactor need not know it. */
function hidingKey(settings: Settings, { env, redact }: JudgeContext): Redact {
  const key = env[keyNameOf(settings) ?? ''] ?? ''
  if (key.length < SHORTEST_KEY) return redact
  const hideKey = createRedactor({ secrets: [key] })
  return (text) => hideKey(redact(text))
}

/** Asks a model at an OpenAI-compatible or Anthropic endpoint. `timeout` covers one prompt with its retries. */
function modelAsker(
  settings: Settings,
  context: JudgeContext,
): (prompt: string, schema: JSONSchema7, signal?: AbortSignal) => Promise<string> {
  const { env, usage } = context
  const redact = hidingKey(settings, context)
  const refused = new Set<OptionalPart>()
  let opened: Promise<LanguageModel> | undefined
  const failure = (what: string): ReplayerError =>
    new ReplayerError(redact(`The judge's model ${settings.model} ${what}.`))

  function complete(prompt: string, schema: JSONSchema7, stop?: AbortSignal): Promise<Completion> {
    return within({ ms: settings.timeout * 1000, stop }, async (signal) => {
      try {
        opened ??= openModel(settings, env)
        return await requestJson(await opened, {
          prompt,
          schema,
          signal,
          refused,
          onRequest: () => usage.calls++,
        })
      } catch (error) {
        if (stop?.aborted) throw failure('was stopped')
        if (signal.aborted) throw failure(`did not answer within ${settings.timeout} s. Raise judge.timeout`)
        // The library's error holds the request and the reply unredacted, so it is not kept as a cause.
        throw new ReplayerError(describeModelFault(error, settings, redact))
      }
    })
  }

  return async (prompt, schema, signal) => {
    const completion = await complete(prompt, schema, signal)
    usage.inputTokens += completion.tokens.input
    usage.outputTokens += completion.tokens.output
    const fault = faultOf(completion, prompt, settings)
    if (fault) throw failure(fault)
    return completion.text
  }
}

export function modelJudge(settings: Settings, context: JudgeContext): Judge {
  const askModel = modelAsker(settings, context)
  const ask: Ask = (prompt, count, signal) => askModel(prompt, replySchema(count, settings), signal)
  return promptedJudge(ask, settings.maxInputChars, hidingKey(settings, context))
}
