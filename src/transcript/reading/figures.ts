// Usage as sources spell it. A figure that cannot be read is absent, and never a reason to refuse a transcript.
import type { Json, Usage } from '../transcript.ts'
import type { Entry } from './rounds.ts'
import { fieldsOf } from './rows.ts'

export function amountOf(...values: (Json | undefined)[]): number | undefined {
  return values.find((value): value is number => typeof value === 'number' && Number.isFinite(value) && value >= 0)
}

/** One `usage` object of OpenAI, Anthropic, Codex, pydantic-ai or ATIF. */
export function usageIn(value: Json | undefined): Usage | undefined {
  const given = fieldsOf(value)
  const input = amountOf(given.input_tokens, given.prompt_tokens, given.request_tokens)
  // Only Anthropic leaves the cache out of its input. A gateway that adds `prompt_tokens` has put it back.
  const apart = (amountOf(given.cache_read_input_tokens) ?? 0) + (amountOf(given.cache_creation_input_tokens) ?? 0)
  const inputTokens = amountOf(given.prompt_tokens) ?? (input === undefined ? input : input + apart)
  const output = amountOf(given.output_tokens, given.completion_tokens, given.response_tokens)
  // Some servers count reasoning in the total alone.
  const outputTokens = output && Math.max(output, (amountOf(given.total_tokens) ?? 0) - (inputTokens ?? Infinity))
  const cachedTokens = amountOf(
    given.cache_read_input_tokens,
    given.cached_input_tokens,
    given.cache_read_tokens,
    given.cached_tokens,
    fieldsOf(given.prompt_tokens_details ?? given.input_tokens_details).cached_tokens,
  )
  const cost = amountOf(given.cost_usd, given.cost)
  // A server that counts nothing reports zeros, and every request has some input.
  if (!inputTokens) return cost ? { cost } : undefined
  return { inputTokens, cachedTokens, outputTokens, cost }
}

const WORK: readonly Entry['kind'][] = ['user', 'text', 'call', 'result', 'data']

/** From each message of the user's to the end of the work on it. The wait for the next message is left out. */
export function workingSeconds(lines: readonly { time: number; entries: readonly Entry[] }[]): number | undefined {
  const timed = lines.filter(({ time, entries }) => time > 0 && entries.some(({ kind }) => WORK.includes(kind)))
  let latest: number | undefined
  let milliseconds = 0
  for (const { time, entries } of timed) {
    const isPrompt = entries.some(({ kind }) => kind === 'user')
    if (latest === undefined && !isPrompt) return undefined
    if (!isPrompt) milliseconds += Math.max(0, time - (latest ?? time))
    latest = Math.max(time, latest ?? time)
  }
  return milliseconds / 1000
}
