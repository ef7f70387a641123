import type { FinishReason, LanguageModelUsage } from 'ai'
import type { ModelSettings } from '../config/settings.ts'
import { isProvidersOwn } from './open-model.ts'

/** Zero where the server reports none. */
export interface Tokens {
  /** The whole prompt, with the parts that were read from the cache or written to it. */
  input: number
  cacheRead: number
  cacheWrite: number
  output: number
}

export function tokensOf({ inputTokens = 0, outputTokens = 0, inputTokenDetails }: LanguageModelUsage): Tokens {
  const { cacheReadTokens: cacheRead = 0, cacheWriteTokens: cacheWrite = 0 } = inputTokenDetails
  // A part cannot exceed its whole, so such a server has left the cached tokens out of its count.
  const input = cacheRead > inputTokens ? cacheRead + inputTokens : inputTokens
  return { input, cacheRead, cacheWrite, output: outputTokens }
}

/** No server's context is smaller, so a lower count is a placeholder and a shorter prompt was not cut. */
const SMALLEST_CONTEXT = 256

/** Fewer tokens than a tokenizer makes of this text: each word takes at least one. */
export function fewestTokens(text: string): number {
  return 0.8 * (text.match(/\p{Script=Han}{1,3}|\p{L}{1,30}|\d{1,6}/gu)?.length ?? 0)
}

/** Says so where the server counted less than the `fewest` tokens that it was sent. The providers refuse such a prompt. */
export function promptCut({ input }: Tokens, fewest: number, settings: ModelSettings): string | undefined {
  if (isProvidersOwn(settings) || input < SMALLEST_CONTEXT || fewest <= 4 * SMALLEST_CONTEXT || input >= fewest) return
  return `read only ${input} tokens of a prompt of at least ${Math.ceil(fewest)}, so the server cut it. Give the server a larger context (OLLAMA_CONTEXT_LENGTH for Ollama)`
}

/** Says so where the reply met the output limit. The count tells too, as some servers report any tool call as a normal end. */
export function replyCut(
  { finishReason, tokens }: { finishReason: FinishReason; tokens: Tokens },
  { maxOutputTokens }: ModelSettings,
  section: 'agent' | 'judge',
): string | undefined {
  if (finishReason !== 'length' && tokens.output < (maxOutputTokens ?? Number.POSITIVE_INFINITY)) return
  const limit = maxOutputTokens
    ? `Raise ${section}.maxOutputTokens from ${maxOutputTokens}`
    : `Set ${section}.maxOutputTokens`
  return `was cut off before it finished. ${limit}, lower ${section}.reasoningEffort, or give the server a larger context`
}
