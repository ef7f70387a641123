import { resultOf } from './failure.ts'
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

/** One call shows in a reply, in its own span and in the input of every later request. Here it becomes one. */
export class Timeline {
  readonly entries: Entry[] = []
  readonly #byId = new Map<string, Sighting>()
  readonly #byName = new Map<string, Queue>()
  #prompts?: string

  add(entries: Entry[], nested: boolean): void {
    for (const entry of entries) if (entry.kind === 'call') this.#byName.delete(entry.name)
    for (const entry of nested ? delegated(entries) : entries) {
      if (entry.kind === 'call') this.#call(entry)
      else if (entry.kind === 'result') this.#result(entry)
      else this.entries.push(entry)
    }
  }

  /** Each request repeats the conversation. What follows its last reply is new, as is a call whose spans were lost. */
  input(entries: Entry[], nested: boolean): void {
    const first = this.#prompts === undefined && !nested
    const fresh = entries.findLastIndex(({ kind }) => kind === 'text' || kind === 'call') + 1
    const prompts = JSON.stringify(entries.filter(({ kind }) => kind === 'user'))
    const repeated = prompts === this.#prompts
    if (!nested) this.#prompts = prompts
    for (const [i, entry] of entries.entries()) {
      const known = 'id' in entry && entry.id ? this.#byId.get(entry.id) : undefined
      const isNew =
        entry.kind === 'call'
          ? !known && (first || Boolean(entry.id))
          : entry.kind === 'result'
            ? first || i >= fresh || (known && !known.result)
            : first || (i >= fresh && !repeated)
      if (isNew) this.add([entry], nested)
    }
    if (!nested) this.entries.push({ kind: 'cut' })
  }

  tool(span: Span, name: string, nested: boolean): void {
    const { attributes } = span
    const id = textOf(attributes['gen_ai.tool.call.id'])
    const given =
      attributes['gen_ai.tool.call.arguments'] ??
      attributes.tool_arguments ??
      attributes['gcp.vertex.agent.tool_call_args']
    const output =
      attributes['gen_ai.tool.call.result'] ?? attributes.tool_response ?? attributes['gcp.vertex.agent.tool_response']
    const wrapped = span.parent?.attributes['gen_ai.tool.name'] === name
    const known = id ? this.#byId.get(id) : undefined
    if (wrapped && !known) return
    const next = this.#next(name, 'hasSpan')
    const sighting =
      (wrapped || !known?.hasSpan ? known : undefined) ??
      (!id || next?.call.id?.startsWith(MADE_UP) ? next : undefined) ??
      this.#call({ kind: 'call', id, name, arguments: argumentsOf(given), delegated: nested })
    sighting.hasSpan = true
    if (id) this.#byId.set(id, sighting)
    this.#settle(sighting, resultOf(id, output ?? span.statusMessage, span.failed))
  }

  #call(entry: CallEntry): Sighting {
    const sighting = { call: { ...entry, id: entry.id ?? `${MADE_UP}${this.entries.length}` } }
    this.entries.push(sighting.call)
    this.#byId.set(sighting.call.id, sighting)
    const named = this.#byName.get(entry.name) ?? { sightings: [], hasSpan: 0, result: 0 }
    named.sightings.push(sighting)
    this.#byName.set(entry.name, named)
    return sighting
  }

  #next(name: string, lacking: 'hasSpan' | 'result'): Sighting | undefined {
    const queue = this.#byName.get(name)
    while (queue?.sightings[queue[lacking]]?.[lacking]) queue[lacking]++
    return queue?.sightings[queue[lacking]]
  }

  #result(result: ResultEntry): void {
    const sighting = result.id ? this.#byId.get(result.id) : this.#next(result.name ?? '', 'result')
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
