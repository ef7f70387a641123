import type { Usage } from '../transcript.ts'
import { sumUsage } from '../usage.ts'
import { amountOf } from './figures.ts'
import type { Span } from './otel-spans.ts'

function tokensIn({ attributes }: Span): Usage | undefined {
  const figure = (...names: string[]): number | undefined =>
    amountOf(...names.map((name) => attributes[`gen_ai.usage.${name}`]))
  const input = figure('input_tokens', 'prompt_tokens')
  if (!input) return undefined
  const cachedTokens = figure('cache_read.input_tokens', 'cache_read_input_tokens', 'details.cache_read_tokens') ?? 0
  const cache = cachedTokens + (figure('cache_creation.input_tokens', 'cache_creation_input_tokens') ?? 0)
  return {
    // A part cannot exceed its whole, so such an instrumentation has left the cache out.
    inputTokens: cache > input ? input + cache : input,
    cachedTokens,
    outputTokens: figure('output_tokens', 'completion_tokens'),
    cost: figure('cost'),
  }
}

function lineage(span: Span): Span[] {
  const spans: Span[] = []
  for (let at: Span | undefined = span; at; at = at.parent) spans.push(at)
  return spans
}

/** The time in which any span was open. */
function secondsOf(spans: readonly Span[]): number | undefined {
  if (spans.some(({ start }) => !start)) return undefined
  let [nanoseconds, reached] = [0, 0]
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    nanoseconds += Math.max(0, end - Math.max(start, reached))
    reached = Math.max(reached, end)
  }
  return Math.round(nanoseconds / 1e6) / 1000
}

/** Wrappers repeat the count of a model's span, so each request is counted at the nearest span that has one. */
export function spansUsage(spans: readonly Span[], requests: readonly Span[]): Usage {
  const counts = new Map(spans.map((span) => [span, tokensIn(span)]))
  const owners = new Set(requests.map((request) => lineage(request).find((span) => counts.get(span))))
  const above = new Set(requests.flatMap(lineage))
  // A request whose messages were not captured cost something too.
  for (const span of spans) {
    if (counts.get(span) && !above.has(span) && !lineage(span).some((one) => owners.has(one))) owners.add(span)
  }
  return { ...sumUsage([...owners].map((span) => span && counts.get(span))), seconds: secondsOf(spans) }
}
