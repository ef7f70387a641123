// Stands before the real Prometheus. It sets the clock to the freeze, and lets no question look answered that was not.

import { NOT_HELD } from '../../recording/snapshot-use.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { fieldsOf, unpack } from '../../transcript/reading/rows.ts'
import { timeStamp } from '../store.ts'
import { type Asked, addCommand, jsonReply, type Reply, type SnapshotContext, type Visit } from '../visit.ts'
import { LEAD_MS } from './freeze.ts'
import type { FrozenSamples } from './frozen-samples.ts'
import { fits, isWithinSelector, type Read, readsOf, type Span, selectorIn } from './reach.ts'
import type { Window } from './samples.ts'

const QUERY = /^\/api\/v1\/query(?:_range)?$/
const LOOKUP = /^\/api\/v1\/(?:series|labels|label\/[^/]+\/values)$/
const NEEDS_NO_SAMPLE = /^\/(?:-\/(?:ready|healthy)|api\/v1\/(?:format_query|parse_query|status\/buildinfo))$/

class NotFrozen extends Error {
  /** What a freeze would have to change to hold it. */
  readonly wish?: { match?: string; since?: string }

  constructor(why: string, wish?: NotFrozen['wish']) {
    super(why)
    this.wish = wish
  }
}

const timeOf = (text: string | null): number =>
  /^[\d.e+-]+$/.test(text ?? '') ? Number(text) * 1000 : Date.parse(text ?? '')

function requireWithin({ from, to }: Span, { start, end }: Window, lead = 0): void {
  if (from >= Date.parse(start) - lead && to <= Date.parse(end)) return
  const held = `its samples are from ${start} to ${end}, and a query with no time is asked at that end`
  if (!Number.isFinite(new Date(from).getTime() + new Date(to).getTime()))
    throw new NotFrozen(`${held}. Write each range and offset as a plain duration`)
  const outside = `${held}. This one reads from ${timeStamp(from)} to ${timeStamp(to)}`
  if (to > Date.parse(end))
    throw new NotFrozen(
      `${outside}. Ask for ${end} in place of the clock's time (promtool: --time, or --start and --end)`,
    )
  throw new NotFrozen(outside, { since: `${Math.ceil((Date.parse(end) - from) / 60_000)}m` })
}

/** Throws where a selector finds nothing only because it was not frozen. Returns a warning where it may find too little. */
async function coverageOf(frozen: FrozenSamples, { selector, matchers }: Read): Promise<string[]> {
  const { match, lacks } = frozen.window
  const names = matchers.filter(({ label }) => label === '__name__')
  const lacked = names.length
    ? Object.keys(lacks).find((name) => names.every((matcher) => fits(matcher, name)))
    : undefined
  if (lacked) throw new NotFrozen(`${lacked} was left out, as ${lacks[lacked]}`)
  if (!match.length || match.some((text) => isWithinSelector(matchers, selectorIn(text) ?? []))) return []
  const found = await frozen.ask('/api/v1/labels', new URLSearchParams({ 'match[]': selector }))
  const { data } = fieldsOf(unpack(await found.text()))
  const held = `only the series of ${match.join(' and ')}`
  if (Array.isArray(data) && !data.length)
    throw new NotFrozen(`it holds ${held}, and so none of ${selector}`, { match: selector })
  return [`This snapshot holds ${held}, so ${selector} may have had more.`]
}

/** Fills in the times that a request leaves out, and returns the warnings for its reply. */
async function admit(frozen: FrozenSamples, route: string, query: URLSearchParams, redact: Redact): Promise<string[]> {
  const { window } = frozen
  const isInstant = route.endsWith('/query')
  const defaults = isInstant ? { time: window.end } : LOOKUP.test(route) ? { start: window.start, end: window.end } : {}
  for (const [name, value] of Object.entries(defaults)) if (!query.get(name)) query.set(name, value)
  const asked = {
    from: timeOf(query.get(isInstant ? 'time' : 'start')),
    to: timeOf(query.get(isInstant ? 'time' : 'end')),
  }
  const texts = QUERY.test(route) ? [query.get('query') ?? ''] : query.getAll('match[]')
  const reads = texts.flatMap((text) => readsOf(text, asked) ?? [])
  const hidden = reads.flatMap(({ matchers }) => matchers).find(({ value }) => redact(value) !== value)
  if (hidden) throw new NotFrozen(`that value of ${hidden.label} was redacted`)
  // Prometheus says what is wrong with such times.
  if (Number.isNaN(asked.from + asked.to)) return []
  requireWithin(asked, window)
  for (const read of reads) requireWithin(read, window, LEAD_MS)
  if (!texts.length && window.match.length)
    return [`This snapshot holds only the series of ${window.match.join(' and ')}.`]
  return (await Promise.all(reads.map((read) => coverageOf(frozen, read)))).flat()
}

async function relay(frozen: FrozenSamples, route: string, query: URLSearchParams, warnings: string[]): Promise<Reply> {
  const response = await frozen.ask(route, query)
  const [text, type] = [await response.text(), response.headers.get('content-type') ?? 'text/plain']
  if (!warnings.length || !response.ok)
    return { status: response.status, headers: { 'content-type': type }, body: text }
  const reply = fieldsOf(unpack(text))
  return jsonReply({ ...reply, warnings: [...new Set(warnings), ...[reply.warnings ?? []].flat()] })
}

function freezeFlags(window: Window | undefined, wish: NonNullable<NotFrozen['wish']>): string[] {
  if (!window) return ['--prometheus', 'URL']
  const match = [...window.match, wish.match ?? []].flat().flatMap((selector) => ['--match', selector])
  return ['--prometheus', window.url, '--until', window.end, '--since', wish.since ?? window.since, ...match]
}

/** Answers one request. `frozen` is undefined where the snapshot has no samples, so that no real server is asked instead. */
export async function answerPrometheus(
  frozen: FrozenSamples | undefined,
  asked: Asked,
  visit: Visit,
  { testCase, redact }: SnapshotContext,
): Promise<Reply> {
  const { method, url, body } = asked
  const route = url.pathname.replace(/\/{2,}/g, '/')
  const query = new URLSearchParams([...new URLSearchParams(body.toString()), ...url.searchParams])
  const call = `Prometheus ${route} ${[...query].map((pair) => pair.join('=')).join(' ')}`
  try {
    if (!frozen) throw new NotFrozen('no samples were frozen', {})
    if (!/^(?:GET|HEAD|POST)$/.test(method) || /\/(?:admin|write|otlp|reload|quit)\b/.test(route))
      throw new NotFrozen('it is read-only, so this is refused')
    if (NEEDS_NO_SAMPLE.test(route)) return await relay(frozen, route, query, [])
    if (!QUERY.test(route) && !LOOKUP.test(route))
      throw new NotFrozen(
        'it holds samples alone. Ask /api/v1/query, query_range, series, labels or label/NAME/values. Alerts are in ALERTS, and targets in up',
      )
    const reply = await relay(frozen, route, query, await admit(frozen, route, query, redact))
    visit.answered()
    return reply
  } catch (error) {
    if (!(error instanceof NotFrozen)) throw error
    visit.missed({
      call,
      add: error.wish && addCommand('freeze', testCase, ...freezeFlags(frozen?.window, error.wish)),
    })
    // The official client shows the words of a 422, and of no 404 or 5xx.
    return jsonReply({ status: 'error', errorType: 'not_in_snapshot', error: `${NOT_HELD}: ${error.message}` }, 422)
  }
}
