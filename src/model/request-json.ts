import { setTimeout as sleep } from 'node:timers/promises'
import type { FinishReason, JSONSchema7, LanguageModel } from 'ai'
import { retryAfterMs, wasDropped } from '../system/http.ts'
import { httpFaultOf, overflowsContext } from './model-fault.ts'

/** Parts of a request that some models refuse, and how their servers speak of them. */
const OPTIONAL = {
  temperature: /temperature/i,
  schema: /response_format|schema|output_(?:config|format)|output format|structured output|grammar/i,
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
  inputTokens: number
  outputTokens: number
}

const MOST_RETRIES = 3
const FIRST_WAIT_MS = 500
const LONGEST_WAIT_MS = 60_000

function refusedPart(error: unknown, sent: readonly OptionalPart[]): OptionalPart | undefined {
  const fault = httpFaultOf(error)
  if (fault?.statusCode !== 400 && fault?.statusCode !== 422) return undefined
  return sent.find((part) => OPTIONAL[part].test(fault.responseBody ?? ''))
}

/** How long to wait before another try, or undefined where one is of no use. */
function waitAfter(error: unknown, retries: number): number | undefined {
  const fault = httpFaultOf(error)
  const passing = fault ? [408, 429].includes(fault.statusCode) || fault.statusCode >= 500 : wasDropped(error)
  if (!passing || retries === MOST_RETRIES || overflowsContext(error)) return undefined
  const wait = retryAfterMs(fault?.responseHeaders?.['retry-after']) ?? FIRST_WAIT_MS * 2 ** retries
  return wait <= LONGEST_WAIT_MS ? wait : undefined
}

/** Asks for JSON, with bounded retries. It sets no limit on output: reasoning models spend theirs before they answer. */
export async function requestJson(model: LanguageModel, request: JsonRequest): Promise<Completion> {
  const { generateText, Output } = await import('ai')
  const { prompt, schema, signal, refused } = request
  const constrained = { ...Output.text(), responseFormat: Promise.resolve({ type: 'json' as const, schema }) }
  for (let retries = 0; ; ) {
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
      return {
        text,
        finishReason,
        rawFinishReason,
        inputTokens: usage.inputTokens ?? 0,
        outputTokens: usage.outputTokens ?? 0,
      }
    } catch (error) {
      const part = refusedPart(error, sent)
      if (part) {
        refused.add(part)
        continue
      }
      const wait = waitAfter(error, retries++)
      if (wait === undefined) throw error
      await sleep(wait, undefined, { signal })
    }
  }
}
