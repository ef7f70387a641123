import { isAdkModelCall } from '../reading/otel-adk.ts'
import { type Exchange, exchangeOf } from '../reading/otel-messages.ts'
import { readSpans, type Span } from '../reading/otel-spans.ts'
import { Timeline } from '../reading/otel-timeline.ts'
import { buildTranscript } from '../reading/rounds.ts'
import { Damage, type Fields, fieldsOf, listed, type Row, textOf } from '../reading/rows.ts'
import type { Transcript } from '../transcript.ts'

function operationOf({ attributes }: Span): string {
  return textOf(attributes['gen_ai.operation.name']) ?? textOf(attributes['llm.request.type']) ?? ''
}

function toolOf(span: Span): string | undefined {
  const name = textOf(span.attributes['gen_ai.tool.name'])
  if (!name && operationOf(span) === 'execute_tool')
    throw new Damage(`${span.at} is a tool's span with no gen_ai.tool.name`)
  return /^(?:execute_tool)?$/.test(operationOf(span)) ? name : undefined
}

export const marks = [
  /"(?:resourceSpans|scopeSpans|instrumentationLibrarySpans)"\s*:/,
  /"batches"\s*:\s*\[\s*\{\s*"resource"/,
]

export function detect(objects: Fields[]): boolean {
  return objects
    .flatMap((row) => [row, fieldsOf(row.trace)])
    .some(
      (top) =>
        'resourceSpans' in top ||
        'resource_spans' in top ||
        listed(top, 'batches').some((batch) => 'scopeSpans' in batch || 'instrumentationLibrarySpans' in batch),
    )
}

export function readTranscript(rows: Row[]): Transcript {
  const spans = readSpans(rows)
  const enclosingTools = new Map<Span, Span | undefined>()
  for (const span of spans) {
    const { parent } = span
    if (parent) enclosingTools.set(span, toolOf(parent) ? parent : enclosingTools.get(parent))
  }
  // Frameworks wrap a model's span in their own, which repeats its messages. The innermost is read.
  const wrappers = new Set<Span | undefined>()
  // ADK runs the agent that it transfers to inside the model call that asked for it, which is then no wrapper.
  const adkWrappers = new Set<Span | undefined>()
  const wraps = (span: Span): boolean => (isAdkModelCall(span) ? adkWrappers : wrappers).has(span)
  const exchanges = new Map<Span, Exchange>()
  for (const span of spans.toReversed()) {
    if (toolOf(span)) continue
    const exchange = wraps(span) || /^embed|^retriev/.test(operationOf(span)) ? undefined : exchangeOf(span)
    if (exchange) exchanges.set(span, exchange)
    if (exchange || wrappers.has(span)) wrappers.add(span.parent)
    if (!isAdkModelCall(span) && (exchange || adkWrappers.has(span))) adkWrappers.add(span.parent)
  }
  if (!exchanges.size) throw new Damage('no span holds GenAI messages (turn on message capture in the instrumentation)')

  const timeline = new Timeline()
  const moments: { time: number; run: () => void }[] = []
  let model: string | undefined
  for (const span of spans) {
    const exchange = exchanges.get(span)
    const within = enclosingTools.get(span)
    const tool = toolOf(span)
    const cut = (): void => timeline.add([{ kind: 'cut' }])
    // ADK sums up parallel calls in one more span.
    if (tool && !tool.startsWith('(merged'))
      moments.push({ time: span.start, run: () => timeline.tool(span, tool, within) })
    if (exchange) {
      moments.push({ time: span.start, run: () => timeline.input(exchange.input, within) })
      // A span may stay open while the calls that it asked for run.
      const time = exchange.output.some(({ kind }) => kind === 'call') ? span.start : span.end
      moments.push({ time, run: () => timeline.add(exchange.output, within) })
    }
    if (within || tool) continue
    // The model was asked again, so what it said before is not its last word.
    if (isAdkModelCall(span) && !exchange && !wraps(span)) moments.push({ time: span.start, run: cut })
    if (exchange)
      model = textOf(span.attributes['gen_ai.response.model'] ?? span.attributes['gen_ai.request.model']) ?? model
    if (span.failed && (exchange || /^(?:chat|generate_content|text_completion|invoke_agent)$/.test(operationOf(span))))
      moments.push({ time: span.end, run: cut })
  }
  for (const { run } of moments.sort((a, b) => a.time - b.time)) run()
  return { ...buildTranscript(timeline.entries), showsCalls: true, model }
}
