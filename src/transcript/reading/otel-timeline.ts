import type { Json } from '../transcript.ts'
import { resultOf } from './failure.ts'
import { adkToolResponse, UNSPECIFIED } from './otel-adk.ts'
import type { Span } from './otel-spans.ts'
import { type CallEntry, delegated, type Entry, type ResultEntry } from './rounds.ts'
import { argumentsOf, textOf } from './rows.ts'

/** Starts the id given to a call that came with none. */
const MADE_UP = 'unnamed '

interface Sighting {
  call: CallEntry
  result?: ResultEntry
  hasSpan?: boolean
}

/** The latest calls of one tool, for matching in order where ids are missing. */
interface Queue {
  sightings: Sighting[]
  hasSpan: number
  result: number
}

function queueKey(tool: string, within?: Span): string {
  return `${within?.at ?? ''}\n${tool}`
}

/**
 * One call shows in a reply, in its own span and in the input of every later request. Here it becomes one.
 * `within` is the span of the tool that a subagent runs in.
 */
export class Timeline {
  readonly entries: Entry[] = []
  readonly #byId = new Map<string, Sighting>()
  readonly #byName = new Map<string, Queue>()
  #prompts?: string

  add(entries: Entry[], within?: Span): void {
    for (const entry of entries) if (entry.kind === 'call') this.#byName.delete(queueKey(entry.name, within))
    for (const entry of within ? delegated(entries) : entries) {
      if (entry.kind === 'call') this.#call(entry, within)
      else if (entry.kind === 'result') this.#result(entry, within)
      else this.entries.push(entry)
    }
  }

  /** Each request repeats the conversation. What follows its last reply is new, as is a call whose spans were lost. */
  input(entries: Entry[], within?: Span): void {
    const first = this.#prompts === undefined && !within
    const fresh = entries.findLastIndex(({ kind }) => kind === 'text' || kind === 'call') + 1
    const prompts = JSON.stringify(entries.filter(({ kind }) => kind === 'user'))
    const repeated = prompts === this.#prompts
    if (!within) this.#prompts = prompts
    for (const [i, entry] of entries.entries()) {
      const known = 'id' in entry && entry.id ? this.#byId.get(entry.id) : undefined
      const isNew =
        entry.kind === 'call'
          ? !known && (first || Boolean(entry.id))
          : entry.kind === 'result'
            ? first || i >= fresh || (known && !known.result)
            : first || (i >= fresh && !repeated)
      if (isNew || entry.kind === 'unread') this.add([entry], within)
    }
    if (!within) this.entries.push({ kind: 'cut' })
  }

  /** A run's structured output, which settles the call that gave it. */
  output(data: Json): void {
    const last = this.entries.findLast(({ kind }) => kind === 'call' || kind === 'text')
    if (last?.kind !== 'call') return
    const sighting = this.#byId.get(last.id ?? '')
    if (sighting) this.#settle(sighting, { kind: 'result', failed: false })
    this.entries.push({ kind: 'data', data })
  }

  tool(span: Span, name: string, within?: Span): void {
    const { attributes } = span
    const written = textOf(attributes['gen_ai.tool.call.id'])
    const id = written === UNSPECIFIED ? undefined : written
    const given =
      attributes['gen_ai.tool.call.arguments'] ??
      attributes.tool_arguments ??
      attributes['gcp.vertex.agent.tool_call_args']
    const output = attributes['gen_ai.tool.call.result'] ?? attributes.tool_response ?? adkToolResponse(attributes)
    const wrapped = span.parent?.attributes['gen_ai.tool.name'] === name
    const known = id ? this.#byId.get(id) : undefined
    if (wrapped && !known) return
    const next = this.#next(queueKey(name, within), 'hasSpan')
    const sighting =
      (wrapped || !known?.hasSpan ? known : undefined) ??
      (!id || next?.call.id?.startsWith(MADE_UP) ? next : undefined) ??
      this.#call({ kind: 'call', id, name, arguments: argumentsOf(given), delegated: Boolean(within) }, within)
    sighting.hasSpan = true
    if (id) this.#byId.set(id, sighting)
    if (output !== UNSPECIFIED) this.#settle(sighting, resultOf(id, output ?? span.statusMessage, span.failed))
    else if (span.failed) this.#settle(sighting, resultOf(id, span.statusMessage, true))
  }

  #call(entry: CallEntry, within?: Span): Sighting {
    const sighting = { call: { ...entry, id: entry.id ?? `${MADE_UP}${this.entries.length}` } }
    this.entries.push(sighting.call)
    this.#byId.set(sighting.call.id, sighting)
    const key = queueKey(entry.name, within)
    const named = this.#byName.get(key) ?? { sightings: [], hasSpan: 0, result: 0 }
    named.sightings.push(sighting)
    this.#byName.set(key, named)
    return sighting
  }

  #next(key: string, lacking: 'hasSpan' | 'result'): Sighting | undefined {
    const queue = this.#byName.get(key)
    while (queue?.sightings[queue[lacking]]?.[lacking]) queue[lacking]++
    return queue?.sightings[queue[lacking]]
  }

  #result(result: ResultEntry, within?: Span): void {
    const sighting = result.id ? this.#byId.get(result.id) : this.#next(queueKey(result.name ?? '', within), 'result')
    if (sighting) this.#settle(sighting, result)
    else this.entries.push(result)
  }

  #settle(sighting: Sighting, { text, failed }: ResultEntry): void {
    if (sighting.result) {
      sighting.result.failed ||= failed
      sighting.result.text = text || sighting.result.text
      return
    }
    sighting.result = { kind: 'result', id: sighting.call.id, text, failed, delegated: sighting.call.delegated }
    this.entries.push(sighting.result)
  }
}
