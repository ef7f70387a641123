import { z } from 'zod'
import { ReplayerError } from '../../system/errors.ts'
import { byText } from '../../system/text/compare.ts'
import { milliseconds } from '../../system/text/duration.ts'
import { oneLine, plural } from '../../system/text/shorten.ts'
import { type Draft, timeStamp } from '../store.ts'
import type { FreezeContext } from '../visit.ts'
import { type Matcher, type Span, selectorIn, selectorOf } from './reach.ts'
import {
  labelsKey,
  NARROW,
  ROOT,
  type Sample,
  type Series,
  SeriesWriter,
  seriesOf,
  WINDOW_FILE,
  type Window,
} from './samples.ts'
import { Source, TooLarge } from './source.ts'

export interface SamplesWish {
  prometheus: string
  match?: string[]
  since?: string
  /** The window's end. */
  until?: string
}

/** Kept from before the window, so that `rate(x[5m])` is right from its first moment. */
export const LEAD_MS = 600_000
const SHORTEST_SLICE_MS = 60_000
const AT_ONCE = 3

const isSample = (value: unknown): boolean =>
  Array.isArray(value) && typeof value[0] === 'number' && /^[\w.+-]+$/.test(value[1])
const matrix = z.object({
  result: z.array(
    z.object({
      metric: z.record(z.string(), z.string()),
      values: z.custom<Sample[]>((value) => Array.isArray(value) && value.every(isSample)).default([]),
      histograms: z.unknown().optional(),
    }),
  ),
})

type Found = z.infer<typeof matrix>['result']

function spanOf({ since = '2h', until }: SamplesWish): Span {
  const length = /[a-z]$/.test(since) ? milliseconds(since) : Number.NaN
  if (!(length >= 1000)) throw new ReplayerError(`--since is "${since}". Give a duration, such as 30m or 6h.`)
  const end = until === undefined ? Date.now() : /(?:Z|[+-]\d\d:?\d\d)$/.test(until) ? Date.parse(until) : Number.NaN
  if (!(end <= Date.now()))
    throw new ReplayerError(`--until is "${until}". Give a past time with its zone, such as 2026-03-06T06:20:00Z.`)
  const to = Date.parse(timeStamp(end))
  return { from: to - length, to }
}

/** The raw samples of a span. One that is too large is asked for in halves. */
async function* slices(source: Source, selector: string, { from, to }: Span): AsyncIterable<Found> {
  try {
    yield (
      await source.get(
        'query',
        [
          ['query', `${selector}[${to - from}ms]`],
          ['time', String(to / 1000)],
        ],
        matrix,
      )
    ).result
  } catch (error) {
    if (!(error instanceof TooLarge) || to - from <= SHORTEST_SLICE_MS) throw error
    const middle = Math.round((from + to) / 2)
    yield* slices(source, selector, { from, to: middle })
    yield* slices(source, selector, { from: middle, to })
  }
}

/** One metric's series under any of the selectors, or undefined where it has native histograms. */
async function fetchMetric(
  source: Source,
  name: string,
  selectors: Matcher[][],
  span: Span,
  draft: Draft,
): Promise<Series[] | undefined> {
  const all = new Map<string, { series: Series; last: number; owner: Matcher[] }>()
  let size = 0
  for (const owner of selectors) {
    for await (const found of slices(
      source,
      selectorOf([{ label: '__name__', sign: '=', value: name }, ...owner]),
      span,
    )) {
      if (found.some(({ histograms }) => histograms)) return undefined
      for (const { metric, values } of found) {
        const held = all.get(labelsKey(metric))
        // Before version 3, a range holds both its ends.
        const fresh = !held ? values : held.owner === owner ? values.filter(([time]) => time > held.last) : []
        const [last] = fresh.at(-1) ?? []
        if (last === undefined) continue
        const series = seriesOf(metric, fresh, held)
        size +=
          series.steps.length + series.values.length - (held ? held.series.steps.length + held.series.values.length : 0)
        all.set(labelsKey(metric), { series, last, owner })
      }
      draft.requireRoom(size, NARROW)
    }
  }
  return [...all].sort(([a], [b]) => byText(a, b)).map(([, { series }]) => series)
}

/** Stores the raw samples of a window, and returns lines that say what they are. */
export async function freezeSamples(wish: SamplesWish, draft: Draft, context: FreezeContext): Promise<string[]> {
  const { match = [], since = '2h' } = wish
  const { redact } = context
  const window = spanOf(wish)
  const span = { ...window, from: window.from - LEAD_MS }
  const source = new Source(wish.prometheus, context)
  const selectors = match.map((text) => {
    const matchers = selectorIn(text)
    if (matchers) return matchers
    throw new ReplayerError(`--match ${text} is no selector. Give one such as '{namespace="shop"}' or 'up{job="api"}'.`)
  })
  const bounds: [string, string][] = [
    ['start', String(span.from / 1000)],
    ['end', String(span.to / 1000)],
  ]
  const wanted = new Map<string, Matcher[][]>()
  for (const own of selectors.length ? selectors : [[]]) {
    const query: [string, string][] = own.length ? [...bounds, ['match[]', selectorOf(own)]] : bounds
    for (const name of await source.get('label/__name__/values', query, z.array(z.string())))
      wanted.set(name, [...(wanted.get(name) ?? []), own])
  }

  draft.displaces ||= draft.has(WINDOW_FILE)
  draft.remove(ROOT)
  const [names, writer] = [[...wanted.keys()].sort(byText), new SeriesWriter(draft, redact)]
  const lacks: Window['lacks'] = {}
  for (let done = 0; done < names.length; done += AT_ONCE) {
    const batch = names.slice(done, done + AT_ONCE)
    const metrics = await Promise.all(
      batch.map((name) => fetchMetric(source, name, wanted.get(name) ?? [], span, draft)),
    )
    for (const [index, name] of batch.entries())
      if (!metrics[index]) lacks[redact(name)] = 'it has native histograms, which promtool cannot load'
    for (const series of metrics.flat()) if (series) writer.add(series)
    context.progress('metrics', done + batch.length, names.length)
  }
  writer.end()
  const [start, end] = [timeStamp(window.from), timeStamp(window.to)]
  if (!writer.count)
    throw new ReplayerError(
      `${source.url} has no sample from ${start} to ${end}${match.length ? ' under --match' : ''}, so nothing was changed.`,
    )
  const stored: Window = { url: redact(source.url), match: match.map(redact), since, start, end, lacks }
  draft.writeJson(WINDOW_FILE, stored, NARROW)
  draft.frozenAt.prometheus = end
  const left = Object.keys(lacks)
  return [
    `Prometheus: ${plural(writer.count, 'series', 'series')}, from ${start} to ${end}.`,
    ...(left.length ? [`  Left out ${plural(left.length, 'metric')} with native histograms, such as ${left[0]}.`] : []),
    ...[...source.warnings]
      .slice(0, 3)
      .map((warning) => `  The server warned, so samples may be lacking: ${oneLine(warning)}`),
  ]
}
