import { holdsCall, strayCalls } from '../reading/call-signs.ts'
import { isAdkModelCall } from '../reading/otel-adk.ts'
import { type Exchange, exchangeOf } from '../reading/otel-messages.ts'
import { readSpans, type Span } from '../reading/otel-spans.ts'
import { Timeline } from '../reading/otel-timeline.ts'
import { spansUsage } from '../reading/otel-usage.ts'
import { buildTranscript } from '../reading/rounds.ts'
import { Damage, type Fields, fieldsOf, isFields, listed, type Row, textOf, unpack } from '../reading/rows.ts'
import { type UnreadEntry, unread } from '../reading/unread.ts'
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

/** How OpenInference, OpenLLMetry, LangSmith, Langfuse and the AI SDK mark a tool's span. */
function isForeignTool({ attributes, name }: Span): boolean {
  return (
    /^(?:execute_tool|tools\/call)\b/.test(name ?? '') ||
    Object.entries(attributes).some(
      ([key, value]) =>
        /^(?:ai\.toolCall|tool)\.name$/.test(key) ||
        (/\.(?:span\.kind|observation\.type)$/.test(key) && /^tool$/i.test(textOf(value) ?? '')),
    )
  )
}

/** Spans and events that tell of a tool in other conventions, unless that tool's calls were read from the messages. */
function unreadTools(spans: Span[], called: Set<string>): UnreadEntry[] {
  const wasRead = ({ name = '', attributes }: Span): boolean =>
    [
      ...name.split(' '),
      attributes['tool.name'],
      attributes['ai.toolCall.name'],
      attributes['traceloop.entity.name'],
    ].some((tool) => called.has(textOf(tool) ?? ''))
  return spans.flatMap((span) => [
    ...(!toolOf(span) && isForeignTool(span) && !wasRead(span)
      ? [unread("a tool's span in other conventions", span.at)]
      : []),
    ...span.events.flatMap(({ name }) =>
      !name.startsWith('gen_ai.') && !toolOf(span) && holdsCall({ type: name })
        ? unread('an event', span.at, name)
        : [],
    ),
  ])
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
  const strays = rows.flatMap((row) => [
    ...('resourceLogs' in fieldsOf(row.value) ? [unread('log records', row.at)] : []),
    ...(Object.keys(fieldsOf(row.value)).some((key) => /^(?:resource|batches$|trace$)/.test(key))
      ? []
      : [unread('a line that is no export', row.at)]),
    ...strayCalls(row, []),
  ])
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
    // pydantic-ai's output tool may have any name, and only the agent's span shows that it was accepted.
    const data = unpack(span.attributes.final_result)
    if (isFields(data) && !span.failed) moments.push({ time: span.end, run: () => timeline.output(data) })
    // The model was asked again, so what it said before is not its last word.
    if (isAdkModelCall(span) && !exchange && !wraps(span)) moments.push({ time: span.start, run: cut })
    if (exchange)
      model = textOf(span.attributes['gen_ai.response.model'] ?? span.attributes['gen_ai.request.model']) ?? model
    if (span.failed && (exchange || /^(?:chat|generate_content|text_completion|invoke_agent)$/.test(operationOf(span))))
      moments.push({ time: span.end, run: cut })
  }
  for (const { run } of moments.sort((a, b) => a.time - b.time)) run()
  const called = new Set(timeline.entries.flatMap((entry) => (entry.kind === 'call' ? entry.name : [])))
  return {
    ...buildTranscript([...timeline.entries, ...strays, ...unreadTools(spans, called)]),
    showsCalls: true,
    model,
    usage: spansUsage(spans, [...exchanges.keys()]),
  }
}
