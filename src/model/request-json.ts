import type { FinishReason, JSONSchema7, LanguageModel } from 'ai'
import { type Tokens, tokensOf } from './cut-short.ts'
import { httpFaultOf, mayPass, retryRequest } from './model-fault.ts'

/** Parts of a request that some models refuse, and how their servers speak of them. */
const OPTIONAL = {
  temperature: /temperature/i,
  schema: /response_format|text\.format|schema|output_(?:config|format)|output format|structured output|grammar/i,
}
export type OptionalPart = keyof typeof OPTIONAL

export interface JsonRequest {
  prompt: string
  schema: JSONSchema7
  signal: AbortSignal
  /** What this model has refused so far. It grows, so that later requests leave those parts out at once. */
  refused: Set<OptionalPart>
  onRequest: () => void
}

export interface Completion {
  /** Unparsed, because a server may ignore the schema. */
  text: string
  finishReason: FinishReason
  /** In the server's own words. */
  rawFinishReason: string | undefined
  tokens: Tokens
}

const FIRST_WAIT_MS = 500

function refusedPart(error: unknown, sent: readonly OptionalPart[]): OptionalPart | undefined {
  const fault = httpFaultOf(error)
  if (fault?.statusCode !== 400 && fault?.statusCode !== 422) return undefined
  return sent.find((part) => OPTIONAL[part].test(fault.responseBody ?? ''))
}

/** Asks for JSON, with bounded retries. It sets no limit on output of its own: reasoning models spend theirs before they answer. */
export async function requestJson(model: LanguageModel, request: JsonRequest): Promise<Completion> {
  const { generateText, Output } = await import('ai')
  const { prompt, schema, signal, refused } = request
  const constrained = { ...Output.text(), responseFormat: Promise.resolve({ type: 'json' as const, schema }) }

  async function ask(): Promise<Completion> {
    signal.throwIfAborted()
    const sent = (['temperature', 'schema'] as const).filter((part) => !refused.has(part))
    request.onRequest()
    try {
      const { text, finishReason, rawFinishReason, usage } = await generateText({
        model,
        prompt,
        temperature: sent.includes('temperature') ? 0 : undefined,
        output: sent.includes('schema') ? constrained : undefined,
        // The provider's other way, a forced tool, discards the reply of a server that answers in text.
        providerOptions: { anthropic: { structuredOutputMode: 'outputFormat' } },
        abortSignal: signal,
        maxRetries: 0,
      })
      return { text, finishReason, rawFinishReason, tokens: tokensOf(usage) }
    } catch (error) {
      const part = refusedPart(error, sent)
      if (!part) throw error
      refused.add(part)
      return ask()
    }
  }
  return retryRequest(ask, { mayPass, firstWaitMs: FIRST_WAIT_MS, signal })
}
