import { type Call, isClosingTool, type Json, type Round, type Step } from '../transcript.ts'
import { withoutReasoning } from './content.ts'

export interface CallEntry {
  kind: 'call'
  id?: string | null
  name: string
  arguments: Json
  /** A subagent's call. It is a step, and has no bearing on the answer. */
  delegated?: boolean
}

export interface ResultEntry {
  kind: 'result'
  id?: string | null
  name?: string | null
  text?: string
  failed: boolean
  delegated?: boolean
}

/** What every importer reduces its format to. */
export type Entry =
  | CallEntry
  | ResultEntry
  /** `withResults` is text sent along with tool results, which carries on the round unless that has its answer. */
  | { kind: 'user'; text: string; withResults?: boolean }
  | { kind: 'text'; text: string }
  /** Structured output that came through no closing tool. */
  | { kind: 'data'; data: Json }
  /** The agent meant to go on: its text so far is an answer only beside a closing tool. */
  | { kind: 'unfinished' }
  /** Nothing so far is an answer. */
  | { kind: 'cut' }

interface Draft {
  messages: string[]
  steps: Step[]
  started: boolean
  /** The first step that can be part of the answer. */
  cutAt: number
  unfinishedAt: number
  data?: Json
}

/** Calls that were made together, and the first of them that may still lack its result. */
interface Waiting {
  batch: number
  calls: Call[]
  next: number
}

export function buildRounds(entries: Iterable<Entry>): Round[] {
  const builder = new RoundBuilder()
  for (const entry of entries) builder.add(entry)
  return builder.rounds()
}

class RoundBuilder {
  readonly #drafts: Draft[] = []
  readonly #waiting = new Map<string, Waiting>()
  /** The main agent's calls. Those of one batch were made in parallel. */
  readonly #batches = new Map<Step, number>()
  #batch = 0
  #lastCall?: Call

  add(entry: Entry): void {
    if (entry.kind === 'user') {
      this.#user(entry.text, entry.withResults)
      return
    }
    const draft = this.#drafts.at(-1) ?? this.#open()
    if (entry.kind === 'result') {
      this.#result(entry, draft)
      return
    }
    if (entry.kind !== 'call' || !entry.delegated) draft.started = true
    if (entry.kind === 'call') this.#call(entry, draft)
    else if (entry.kind === 'data') draft.data = entry.data
    else if (entry.kind === 'unfinished') draft.unfinishedAt = draft.steps.length
    else if (entry.kind === 'cut') Object.assign(draft, { cutAt: draft.steps.length, data: undefined })
    else {
      const text = withoutReasoning(entry.text)
      if (text.trim()) draft.steps.push({ type: 'remark', text })
    }
  }

  rounds(): Round[] {
    return this.#drafts.map((draft) => this.#close(draft))
  }

  #open(): Draft {
    const draft = { messages: [], steps: [], started: false, cutAt: 0, unfinishedAt: 0 }
    this.#drafts.push(draft)
    this.#batch++
    return draft
  }

  #user(text: string, withResults = false): void {
    const last = this.#drafts.at(-1)
    const carriesOn = last && (!last.started || (withResults && !(this.#lastCall && closes(this.#lastCall))))
    const draft = carriesOn ? last : this.#open()
    if (text) draft.messages.push(text)
  }

  #call(entry: CallEntry, draft: Draft): void {
    const call: Call = { type: 'call', name: entry.name, arguments: entry.arguments, status: 'stuck' }
    draft.steps.push(call)
    if (!entry.delegated) {
      this.#batches.set(call, this.#batch)
      this.#lastCall = call
    }
    for (const key of [
      ...(entry.id ? [`id ${entry.id}`] : []),
      keyOf(entry.name, entry.delegated),
      keyOf(null, entry.delegated),
    ]) {
      const waiting = this.#waiting.get(key)
      if (waiting?.batch === this.#batch) waiting.calls.push(call)
      else this.#waiting.set(key, { batch: this.#batch, calls: [call], next: 0 })
    }
  }

  #result({ id, name, text, failed, delegated }: ResultEntry, draft: Draft): void {
    const waiting = this.#waiting.get(id ? `id ${id}` : keyOf(name, delegated))
    while (waiting?.calls[waiting.next] && waiting.calls[waiting.next]?.status !== 'stuck') waiting.next++
    const call = waiting?.calls[waiting.next]
    if (call) Object.assign(call, { status: failed ? 'error' : 'ok' }, text !== undefined && { result: text })
    if (delegated) return
    this.#batch++
    // The agent had not seen this result when it wrote what came before.
    draft.unfinishedAt = draft.steps.length
  }

  #close({ messages, steps, cutAt, unfinishedAt, data: output }: Draft): Round {
    const own = steps.filter((step, i): step is Call => i >= cutAt && this.#batches.has(step))
    const lastBatch = own.map((call) => this.#batches.get(call)).at(-1)
    const closing = own.findLast((call) => closes(call) && this.#batches.get(call) === lastBatch)
    const lastWork = own.findLast((call) => !closes(call))
    const from = Math.max(cutAt, lastWork ? steps.indexOf(lastWork) + 1 : 0, closing ? 0 : unfinishedAt)
    for (const step of steps) if (step.type === 'call' && closes(step)) step.status = 'ok'
    const text = steps
      .slice(from)
      .flatMap((step) => (step.type === 'remark' ? [step.text] : []))
      .join('\n\n')
    const data = output ?? closing?.arguments
    return {
      message: messages.join('\n\n'),
      ...(messages.length > 1 && { messageCount: messages.length }),
      steps: steps.filter((step, i) => i < from || step.type === 'call'),
      ...((text || data !== undefined) && { answer: { text, ...(data !== undefined && { data }) } }),
    }
  }
}

/** Where a result with no id looks for its call, which is never across the line between an agent and its subagents. */
function keyOf(name: string | null | undefined, delegated = false): string {
  return `${delegated ? 'delegated' : 'own'} ${name ?? ''}`
}

function closes(call: Call): boolean {
  return isClosingTool(call.name) && call.status !== 'error'
}

const CUT_SHORT =
  /length|max_|limit|exceeded|filter|refusal|error|fail|safety|recitation|incomplete|abort|cancel|interrupt|malformed|block|prohibited|guardrail|timeout|insufficient/i

/** What a model's stop reason, in any provider's spelling, means for the answer. */
export function stopEntries(reason: string | null | undefined): Entry[] {
  if (CUT_SHORT.test(reason ?? '')) return [{ kind: 'cut' }]
  return /tool|function|pause|compaction/i.test(reason ?? '') ? [{ kind: 'unfinished' }] : []
}

/** What counts of a subagent's work: its calls, and none of its words. */
export function delegated(entries: Entry[]): Entry[] {
  return entries.flatMap((entry) =>
    entry.kind === 'call' || entry.kind === 'result' ? { ...entry, delegated: true } : [],
  )
}
