import type { JSONSchema7 } from 'ai'
import { z } from 'zod'
import { section } from '../../config/schema-parts.ts'
import { modelKeys } from '../../config/settings.ts'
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
  id: (settings) => `model ${settings.model}`,
  open: modelJudge,
  consultant: (settings, context) => ({ maxInputChars: settings.maxInputChars, ask: modelAsker(settings, context) }),
}

/** No server's context is smaller, so a lower count is a placeholder and a shorter prompt was not cut. */
const SMALLEST_CONTEXT = 256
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

/** Fewer tokens than a tokenizer makes of this text: each word takes at least one. */
function fewestTokens(prompt: string): number {
  return 0.8 * (prompt.match(/\p{Script=Han}{1,3}|\p{L}{1,30}|\d{1,6}/gu)?.length ?? 0)
}

function faultOf({ finishReason, rawFinishReason, inputTokens }: Completion, prompt: string): string | undefined {
  if (finishReason === 'length') return 'was cut off before it finished. Give the server a larger context'
  if (finishReason === 'content-filter') return 'refused to grade this transcript. Choose another model'
  if (finishReason !== 'stop' && rawFinishReason && !NATURAL_END.test(rawFinishReason)) {
    return `broke off its reply (${rawFinishReason}). Try again`
  }
  const fewest = fewestTokens(prompt)
  if (inputTokens >= SMALLEST_CONTEXT && fewest > 4 * SMALLEST_CONTEXT && inputTokens < fewest) {
    return `read only ${inputTokens} tokens of a prompt of ${prompt.length} characters, so the server cut it. Give the server a larger context (OLLAMA_CONTEXT_LENGTH for Ollama)`
  }
  return undefined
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
  const failure = (what: string): ReplayerError =>
    new ReplayerError(redact(`The judge's model ${settings.model} ${what}.`))

  function complete(prompt: string, schema: JSONSchema7, stop?: AbortSignal): Promise<Completion> {
    return within({ ms: settings.timeout * 1000, stop }, async (signal) => {
      try {
        return await requestJson(await openModel(settings, env), {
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
    usage.inputTokens += completion.inputTokens
    usage.outputTokens += completion.outputTokens
    const fault = faultOf(completion, prompt)
    if (fault) throw failure(fault)
    return completion.text
  }
}

export function modelJudge(settings: Settings, context: JudgeContext): Judge {
  const askModel = modelAsker(settings, context)
  const ask: Ask = (prompt, count, signal) => askModel(prompt, replySchema(count, settings), signal)
  return promptedJudge(ask, settings.maxInputChars, hidingKey(settings, context))
}
