import { z } from 'zod'
import type { Json } from '../transcript.ts'
import { child, Damage, elementsAt, type Fields, fieldsOf, maybeText, type Row, read, textOf } from './rows.ts'

export interface Span {
  at: string
  name?: string
  parent?: Span
  start: number
  end: number
  failed: boolean
  statusMessage?: string
  attributes: Fields
  events: { name: string; attributes: Fields }[]
}

const time = z.union([z.number(), z.string().regex(/^\d+$/).transform(Number)]).optional()
const spanSchema = z.object({
  startTimeUnixNano: time,
  endTimeUnixNano: time,
  start_time_unix_nano: time,
  end_time_unix_nano: time,
  status: z.object({ code: z.union([z.number(), z.string()]).nullish(), message: maybeText }).nullish(),
})
const attributeSchema = z.object({ key: z.string() })

function under(row: Row, ...keys: string[]): Row[] {
  return keys.flatMap((key) => elementsAt(row, key))
}

/** Every span of an OTLP or Tempo export, once each, with parents before their children. */
export function readSpans(rows: Row[]): Span[] {
  const spanRows = rows
    .flatMap((row) => [row, child(row, 'trace')])
    .flatMap((row) => under(row, 'resourceSpans', 'resource_spans', 'batches'))
    .flatMap((row) => under(row, 'scopeSpans', 'scope_spans', 'instrumentationLibrarySpans'))
    .flatMap((row) => under(row, 'spans'))
  const spans = new Map<string, { span: Span; parent: string }>()
  for (const row of spanRows) {
    const fields = fieldsOf(row.value)
    const trace = textOf(fields.traceId ?? fields.trace_id)
    const parent = `${trace} ${textOf(fields.parentSpanId ?? fields.parent_span_id)}`
    spans.set(`${trace} ${textOf(fields.spanId ?? fields.span_id) ?? row.at}`, { span: spanOf(row), parent })
  }
  const children = new Map<Span | undefined, Span[]>()
  for (const { span, parent } of spans.values()) {
    span.parent = spans.get(parent)?.span
    const siblings = children.get(span.parent) ?? []
    siblings.push(span)
    children.set(span.parent, siblings)
  }
  const ordered = [...(children.get(undefined) ?? [])]
  for (const span of ordered) for (const next of children.get(span) ?? []) ordered.push(next)
  if (ordered.length < spans.size) throw new Damage('its spans are their own ancestors')
  return ordered
}

function spanOf(row: Row): Span {
  const span = read(spanSchema, row)
  const attributes = attributesOf(row, 'attributes')
  const start = span.startTimeUnixNano ?? span.start_time_unix_nano ?? 0
  return {
    at: row.at,
    name: textOf(fieldsOf(row.value).name),
    start,
    end: Math.max(start, span.endTimeUnixNano ?? span.end_time_unix_nano ?? 0),
    failed: /^2$|ERROR/i.test(String(span.status?.code)) || 'error.type' in attributes,
    statusMessage: span.status?.message || undefined,
    attributes,
    events: under(row, 'events').map((event) => ({
      name: textOf(fieldsOf(event.value).name) ?? '',
      attributes: attributesOf(event, 'attributes'),
    })),
  }
}

function attributesOf(row: Row, key: string): Fields {
  return Object.fromEntries(
    under(row, key).map((pair) => [read(attributeSchema, pair).key, plainValue(child(pair, 'value'))]),
  )
}

function plainValue(row: Row): Json {
  const [kind = '', value = null] = Object.entries(fieldsOf(row.value))[0] ?? []
  if (kind.startsWith('array')) return under(child(row, kind), 'values').map(plainValue)
  if (kind.startsWith('kvlist')) return attributesOf(child(row, kind), 'values')
  return kind.startsWith('int') && typeof value === 'string' && Number.isSafeInteger(Number(value))
    ? Number(value)
    : value
}
