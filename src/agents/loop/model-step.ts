import {
  APICallError,
  type FinishReason,
  InvalidResponseDataError,
  type JSONSchema7,
  jsonSchema,
  type LanguageModel,
  type ModelMessage,
  streamText,
  type ToolSet,
} from 'ai'
import { z } from 'zod'
import { type Tokens, tokensOf } from '../../model/cut-short.ts'
import { mayPass, retryRequest, StreamFault, streamFaultOf } from '../../model/model-fault.ts'
import { jsonSchema as anyJson } from '../../transcript/schema.ts'
import type { Json } from '../../transcript/transcript.ts'
import type { Tool } from './tool.ts'

/** What the model said and asked for in one request. */
export interface ModelStep {
  /** Without any reasoning that the server left in it. */
  text: string
  calls: { id: string; name: string; input: Json; signature: string | null }[]
  finishReason: FinishReason
  tokens: Tokens
  /** The reply as the provider wants it back, signed reasoning included. */
  messages: ModelMessage[]
}

export type TextEvent =
  /** A piece of the model's text, as it streams. It is not redacted: a secret may span two pieces. */
  | { type: 'text'; delta: string }
  /** The text since the last call is void: its request failed, and the next try says something else. */
  | { type: 'retract' }

interface StepRequest {
  model: LanguageModel
  system: string
  messages: ModelMessage[]
  tools: readonly Tool[]
  signal: AbortSignal
  onText(event: TextEvent): void
}

/** Longer than a judge's, because a failed request loses the whole round. */
const FIRST_WAIT_MS = 2000

/** Anthropic caches a prompt only up to a message with this mark. Other providers ignore it. */
const CACHED = { anthropic: { cacheControl: { type: 'ephemeral' } } }

/** Tools are only declared here. The loop checks their arguments and runs them, so that every fault becomes a call's error. */
function declared({ name, description, input }: Tool): [string, ToolSet[string]] {
  const { $schema, ...schema } = z.toJSONSchema(input, { io: 'input' })
  return [name, { description, inputSchema: jsonSchema(schema as JSONSchema7) }]
}

/** Marks the end of this request, and of the one before: Anthropic looks only 20 blocks back for what it has cached. */
function markedForCache(messages: ModelMessage[]): ModelMessage[] {
  const ends: ModelMessage[] = messages.filter(({ role }) => role !== 'assistant').slice(-2)
  return messages.map((message) => (ends.includes(message) ? { ...message, providerOptions: CACHED } : message))
}

/** Some chat templates put the opening mark in the prompt, so that only the closing one is seen. */
function withoutThinking(text: string): string {
  const closing = text.includes('</think') ? [...text.matchAll(/(?<!`)<\/think(?:ing)?>\s*/g)].at(-1) : undefined
  const rest = closing ? text.slice(closing.index + closing[0].length) : text
  const start = rest.trimStart().slice(0, 10)
  return ['<think>', '<thinking>'].some((mark) => start.startsWith(mark) || mark.startsWith(start)) ? '' : rest
}

/** One try. `onText` gets all of its text so far. */
async function streamStep(
  { model, system, messages, tools, signal }: StepRequest,
  onText: (text: string) => void,
): Promise<ModelStep> {
  const reply = streamText({
    model,
    system: { role: 'system', content: system, providerOptions: CACHED },
    messages: markedForCache(messages),
    tools: Object.fromEntries(tools.map(declared)),
    abortSignal: signal,
    maxRetries: 0,
    onError(): void {},
  })
  const endedEarly = new StreamFault('the stream ended before the reply was complete')
  const calls: ModelStep['calls'] = []
  let text = ''
  let hasBegun = false
  for await (const part of reply.fullStream) {
    if (part.type === 'error') {
      // Before any content, the same error means that this is no model's stream at all.
      throw hasBegun && InvalidResponseDataError.isInstance(part.error) ? endedEarly : streamFaultOf(part.error)
    }
    hasBegun ||= part.type.endsWith('-start')
    if (part.type === 'text-delta') {
      text += part.text
      onText(withoutThinking(text))
    }
    if (part.type === 'tool-call') {
      const input = anyJson.safeParse(part.input).data ?? {}
      const signature = z.string().safeParse(part.providerMetadata?.google?.thoughtSignature).data ?? null
      calls.push({ id: part.toolCallId, name: part.toolName, input, signature })
    }
  }
  signal.throwIfAborted()
  const finishReason = await reply.finishReason
  if (finishReason === 'other' && !(await reply.rawFinishReason)) throw endedEarly
  const own = (await reply.response).messages.filter(({ role }) => role === 'assistant')
  return { text: withoutThinking(text), calls, finishReason, tokens: tokensOf(await reply.usage), messages: own }
}

/** Calls are returned only from a whole reply, so another try runs no tool twice. Text that it repeats is not shown twice. */
export async function requestStep(request: StepRequest): Promise<ModelStep> {
  const { onText, signal } = request
  let shown = ''
  function show(text: string): void {
    if (!text.startsWith(shown)) {
      onText({ type: 'retract' })
      shown = ''
    }
    if (text !== shown) onText({ type: 'text', delta: text.slice(shown.length) })
    shown = text
  }
  const step = await retryRequest(() => streamStep(request, (text) => shown.startsWith(text) || show(text)), {
    // An error with no status is a server that cannot be reached, and it may be restarting.
    mayPass: (error) => mayPass(error) || (APICallError.isInstance(error) && !error.statusCode && error.isRetryable),
    firstWaitMs: FIRST_WAIT_MS,
    signal,
  })
  show(step.text)
  return step
}
