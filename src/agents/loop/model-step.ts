import {
  APICallError,
  type FinishReason,
  type JSONSchema7,
  jsonSchema,
  type LanguageModel,
  type ModelMessage,
  streamText,
  type ToolSet,
} from 'ai'
import { z } from 'zod'
import { retryRequest } from '../../model/model-fault.ts'
import { jsonSchema as anyJson } from '../../transcript/schema.ts'
import { answerText, type Call, type Json, type Round } from '../../transcript/transcript.ts'
import type { Tool } from './tool.ts'

/** What the model said and asked for in one request. */
export interface ModelStep {
  text: string
  calls: { id: string; name: string; input: Json }[]
  finishReason: FinishReason
  inputTokens: number
  outputTokens: number
  /** The reply as the provider wants it back, signed reasoning included. */
  messages: ModelMessage[]
}

interface StepRequest {
  model: LanguageModel
  system: string
  messages: ModelMessage[]
  tools: readonly Tool[]
  signal: AbortSignal
  onText(delta: string): void
}

/** Longer than a judge's, because a failed request loses the whole round. */
const FIRST_WAIT_MS = 2000

/** Tools are only declared here. The loop checks their arguments and runs them, so that every fault becomes a call's error. */
function declared({ name, description, input }: Tool): [string, ToolSet[string]] {
  const { $schema, ...schema } = z.toJSONSchema(input, { io: 'input' })
  return [name, { description, inputSchema: jsonSchema(schema as JSONSchema7) }]
}

/** A request that fails after some of its text was shown is not made again, since that text would be shown twice. */
export function requestStep({ model, system, messages, tools, signal, onText }: StepRequest): Promise<ModelStep> {
  let hasShown = false
  async function stream(): Promise<ModelStep> {
    const reply = streamText({
      model,
      system,
      messages,
      tools: Object.fromEntries(tools.map(declared)),
      abortSignal: signal,
      maxRetries: 0,
      onError(): void {},
    })
    const calls: ModelStep['calls'] = []
    for await (const part of reply.fullStream) {
      if (part.type === 'error') throw part.error
      if (part.type === 'text-delta') {
        hasShown = true
        onText(part.text)
      }
      if (part.type === 'tool-call')
        calls.push({ id: part.toolCallId, name: part.toolName, input: anyJson.safeParse(part.input).data ?? {} })
    }
    signal.throwIfAborted()
    const { inputTokens = 0, outputTokens = 0 } = await reply.usage
    const own = (await reply.response).messages.filter(({ role }) => role === 'assistant')
    const finishReason = await reply.finishReason
    return { text: await reply.text, calls, finishReason, inputTokens, outputTokens, messages: own }
  }
  const mayPass = (error: unknown): boolean => !hasShown && APICallError.isInstance(error) && error.isRetryable
  return retryRequest(stream, { mayPass, firstWaitMs: FIRST_WAIT_MS, signal })
}

export function resultMessage(results: readonly (readonly [id: string, call: Call])[]): ModelMessage {
  return {
    role: 'tool',
    content: results.map(([toolCallId, { name, status, result = 'The call was stopped.' }]) => ({
      type: 'tool-result',
      toolCallId,
      toolName: name,
      output: { type: status === 'ok' ? 'text' : 'error-text', value: result || '(no output)' },
    })),
  }
}

/** Earlier rounds, as the model is shown them. */
export function historyMessages(rounds: readonly Round[]): ModelMessage[] {
  return rounds.flatMap((round, number): ModelMessage[] => [
    { role: 'user', content: round.message },
    ...round.steps.flatMap((step, index): ModelMessage[] => {
      if (step.type === 'remark') return [{ role: 'assistant', content: step.text }]
      const toolCallId = `call_${number}_${index}`
      const input = step.arguments !== null && typeof step.arguments === 'object' ? step.arguments : {}
      return [
        { role: 'assistant', content: [{ type: 'tool-call', toolCallId, toolName: step.name, input }] },
        resultMessage([[toolCallId, step]]),
      ]
    }),
    { role: 'assistant', content: answerText(round) || '(This round was stopped before its answer.)' },
  ])
}
