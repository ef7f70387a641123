// How samples are stored: a line for each series, in files named for the first word of its metric.
import { z } from 'zod'
import type { Redact } from '../../system/redact/redact.ts'
import { redactJson } from '../../system/redact/redact-json.ts'
import { byText } from '../../system/text/compare.ts'
import { type Draft, fileName, MEGABYTE, type Snapshot } from '../store.ts'

export const ROOT = 'prometheus/'
export const WINDOW_FILE = `${ROOT}window.json`
export const NARROW = 'Freeze less, with --match or a shorter --since.'
const FILE_BYTES = 16 * MEGABYTE

export const windowSchema = z.object({
  /** With no credential. */
  url: z.string(),
  match: z.array(z.string()),
  /** As it was typed. */
  since: z.string(),
  start: z.iso.datetime(),
  end: z.iso.datetime(),
  /** Why each of these metrics is not held. */
  lacks: z.record(z.string(), z.string()),
})

/** In both lists, `x*3` stands for `x x x`. */
const seriesSchema = z.object({
  labels: z.record(z.string(), z.string()),
  /** Milliseconds since the sample before, or for the first, since 1970. */
  steps: z.string(),
  values: z.string(),
})

export type Window = z.infer<typeof windowSchema>
export type Series = z.infer<typeof seriesSchema>
export type Sample = [seconds: number, value: string]

function packed(words: readonly (string | number)[]): string {
  const runs: string[] = []
  for (let from = 0, to = 1; from < words.length; to++) {
    if (words[to] === words[from]) continue
    runs.push(to - from > 1 ? `${words[from]}*${to - from}` : String(words[from]))
    from = to
  }
  return runs.join(' ')
}

function unpacked(runs: string): string[] {
  return runs.split(' ').flatMap((run) => {
    const [word = '', count] = run.split('*')
    return count ? Array<string>(Number(count)).fill(word) : word
  })
}

/** `before` is the part of the series that these samples follow, with the time of its last. */
export function seriesOf(
  labels: Series['labels'],
  samples: readonly Sample[],
  before?: { series: Series; last: number },
): Series {
  const times = [before?.last ?? 0, ...samples.map(([seconds]) => seconds)].map((seconds) => Math.round(seconds * 1000))
  const steps = packed(times.slice(1).map((time, index) => time - (times[index] ?? 0)))
  const values = packed(samples.map(([, value]) => value))
  if (!before) return { labels, steps, values }
  return { labels, steps: `${before.series.steps} ${steps}`, values: `${before.series.values} ${values}` }
}

/** A series as lines of OpenMetrics, which promtool loads. */
export function openMetrics({ labels: { __name__: name = '', ...labels }, steps, values }: Series): string {
  const quoted = (text: string): string => `"${text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`
  const isPlain = /^[A-Za-z_:][\w:]*$/.test(name)
  const pairs = Object.entries(labels).map(
    ([key, value]) => `${/^[A-Za-z_]\w*$/.test(key) ? key : quoted(key)}=${quoted(value)}`,
  )
  const head = isPlain ? `${name}${pairs.length ? `{${pairs}}` : ''}` : `{${[quoted(name), ...pairs]}}`
  const all = unpacked(values)
  let time = 0
  const lines = unpacked(steps).map((step, index) => {
    time += Number(step)
    // promtool multiplies by 1,000 and rounds down, which without the half would lose a millisecond.
    return `${head} ${all[index]} ${((time + 0.5) / 1000).toFixed(4)}\n`
  })
  return lines.join('')
}

export function* storedSeries(snapshot: Snapshot): Iterable<Series> {
  for (const name of snapshot.names(ROOT).filter((one) => one.endsWith('.jsonl')))
    for (const line of String(snapshot.bytes(name)).split('\n'))
      if (line.trim()) yield seriesSchema.parse(JSON.parse(line))
}

/** Redacts series and writes them. Give them to it in the order of their metrics, so that it need hold only one file. */
export class SeriesWriter {
  count = 0
  readonly #draft: Draft
  readonly #redact: Redact
  readonly #changed = new Set<string>()
  #file = { family: '', lines: [] as string[], size: 0 }

  constructor(draft: Draft, redact: Redact) {
    this.#draft = draft
    this.#redact = redact
  }

  add(series: Series): void {
    const family = fileName(this.#redact(series.labels.__name__ ?? '').split(/[_:.]/)[0] || '_').toLowerCase()
    if (family !== this.#file.family || this.#file.size > FILE_BYTES) this.end()
    const line = `${JSON.stringify({ ...series, labels: this.#redacted(series.labels) })}\n`
    this.#file.family = family
    this.#file.lines.push(line)
    this.#file.size += line.length
    this.count++
  }

  end(): void {
    const { family, lines } = this.#file
    let name = `${ROOT}${family}.jsonl`
    for (let number = 2; this.#draft.has(name); number++) name = `${ROOT}${family}.${number}.jsonl`
    if (lines.length) this.#draft.write(name, lines.join(''), NARROW)
    this.#file = { family: '', lines: [], size: 0 }
  }

  /** Two series may differ only in a secret, and must stay two. */
  #redacted(labels: Series['labels']): Series['labels'] {
    const own = seriesSchema.shape.labels.parse(redactJson(labels, this.#redact))
    const key = Object.keys(own).find((name) => own[name] !== labels[name])
    if (!key) return labels
    const plain = own[key]
    for (let number = 2; this.#changed.has(labelsKey(own)); number++) own[key] = `${plain} ${number}`
    this.#changed.add(labelsKey(own))
    return own
  }
}

export function labelsKey(labels: Series['labels']): string {
  return JSON.stringify(Object.entries(labels).sort(([a], [b]) => byText(a, b)))
}

/** Applies today's redaction to stored samples. */
export function redactSamples(snapshot: Snapshot, draft: Draft, redact: Redact): void {
  draft.remove(ROOT)
  draft.writeJson(WINDOW_FILE, redactJson(snapshot.json(WINDOW_FILE, windowSchema) ?? {}, redact), NARROW)
  const writer = new SeriesWriter(draft, redact)
  for (const series of storedSeries(snapshot)) writer.add(series)
  writer.end()
}
