import {
  type Call,
  isClosingCall,
  type Json,
  type Remark,
  type Round,
  type Step,
  type Transcript,
} from '../transcript.ts'
import { isApiError } from './api-error.ts'
import { WRITTEN_RESULT, writesCall } from './call-signs.ts'
import { whyNoAnswer } from './non-answer.ts'
import { withoutReasoning } from './reasoning.ts'
import { describeUnread, type UnreadEntry, unread } from './unread.ts'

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
  /** The client did not permit the call. */
  refused?: boolean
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
  /** A person's message, typed while the agent worked. It ends the round unanswered, so what follows is assisted. */
  | { kind: 'help'; text: string }
  /** The client set the agent going again. The round goes on, and what it had concluded stays part of the answer. */
  | { kind: 'wake' }
  /** The client put this skill into the conversation with no call. */
  | { kind: 'skill'; name: string }
  | UnreadEntry

interface Draft {
  messages: string[]
  steps: Step[]
  started: boolean
  /** The first step that can be part of the answer. */
  cutAt: number
  unfinishedAt: number
  data?: Json
  /** What the agent had concluded each time that its client woke it. */
  concluded: Conclusion[]
  /** Whether the agent was in the middle of something at the last entry. */
  busy: boolean
}

interface Conclusion {
  remarks: Remark[]
  data?: Json
}

/** Calls that were made together, and the first of them that may still lack its result. */
interface Waiting {
  batch: number
  calls: Call[]
  next: number
}

/** All of a transcript that its entries tell. */
type Built = Pick<Transcript, 'rounds' | 'unread' | 'skillsInjected'>

export function buildTranscript(entries: Iterable<Entry>): Built {
  const builder = new RoundBuilder()
  for (const entry of entries) builder.add(entry)
  return builder.transcript()
}

class RoundBuilder {
  readonly #drafts: Draft[] = []
  readonly #waiting = new Map<string, Waiting>()
  /** The main agent's calls. Those of one batch were made in parallel. */
  readonly #batches = new Map<Step, number>()
  /** Results that were written before their calls, by id. */
  readonly #early = new Map<string, ResultEntry>()
  readonly #unread: UnreadEntry[] = []
  readonly #skills = new Set<string>()
  #batch = 0
  #lastCall?: Call

  add(entry: Entry): void {
    if (entry.kind === 'unread') this.#unread.push(entry)
    else if (entry.kind === 'skill') this.#skills.add(entry.name)
    else if (entry.kind === 'help') this.#help(entry.text)
    else if (entry.kind === 'wake') this.#wake()
    else if (entry.kind === 'user') this.#user(entry.text, entry.withResults)
    else this.#work(entry)
  }

  transcript(): Built {
    const lost = this.#unread.filter(({ copyOf }) => !this.#waiting.has(`id ${copyOf}`))
    return {
      rounds: this.#drafts.map((draft) => this.#close(draft)),
      ...(lost.length > 0 && { unread: describeUnread(lost) }),
      ...(this.#skills.size > 0 && { skillsInjected: [...this.#skills] }),
    }
  }

  #note(what: string, copyOf?: string): void {
    this.#unread.push({ ...unread(what, `round ${this.#drafts.length}`), copyOf })
  }

  #work(entry: Exclude<Entry, { kind: 'unread' | 'skill' | 'help' | 'wake' | 'user' }>): void {
    const draft = this.#drafts.at(-1) ?? this.#open()
    if (entry.kind === 'result') {
      this.#result(entry, draft)
      return
    }
    if (entry.kind !== 'call' || !entry.delegated) {
      draft.started = true
      draft.busy = entry.kind !== 'text' && entry.kind !== 'data'
    }
    if (entry.kind === 'call') this.#call(entry, draft)
    else if (entry.kind === 'data') draft.data = entry.data
    else if (entry.kind === 'unfinished') draft.unfinishedAt = draft.steps.length
    else if (entry.kind === 'cut') Object.assign(draft, { cutAt: draft.steps.length, data: undefined })
    else this.#text(entry.text, draft)
  }

  #text(said: string, draft: Draft): void {
    const text = withoutReasoning(said)
    if (!text.trim()) {
      // A reply that is only reasoning does not make an answer of the remark before it.
      if (said.trim()) Object.assign(draft, { unfinishedAt: draft.steps.length, busy: true })
      return
    }
    const asks = writesCall(text)
    if (asks) this.#note('a tool call written as text')
    // A ReAct agent prints its calls, their results and its answer as one text.
    const [, work, answer] = (asks && /^([\s\S]*)\nFinal Answer:\s*(\S[\s\S]*)/.exec(text)) || []
    draft.steps.push({ type: 'remark', text: work ?? text })
    if (asks || isApiError(text)) Object.assign(draft, { unfinishedAt: draft.steps.length, busy: true })
    if (answer) draft.steps.push({ type: 'remark', text: answer })
  }

  #open(): Draft {
    const draft = { messages: [], steps: [], started: false, cutAt: 0, unfinishedAt: 0, concluded: [], busy: false }
    this.#drafts.push(draft)
    this.#batch++
    return draft
  }

  #user(text: string, withResults = false): void {
    const last = this.#drafts.at(-1)
    if (last?.started && WRITTEN_RESULT.test(text)) {
      this.#note('a tool result written as text')
      // After an answer, it may as well be a person who pastes one.
      if (last.busy) return
    }
    const carriesOn = last && (!last.started || (withResults && !(this.#lastCall && closes(this.#lastCall))))
    const draft = carriesOn ? last : this.#open()
    if (text) draft.messages.push(text)
  }

  #help(text: string): void {
    const last = this.#drafts.at(-1)
    if (last) Object.assign(last, { cutAt: last.steps.length, data: undefined, busy: false })
    this.#open().messages.push(text)
  }

  #wake(): void {
    const draft = this.#drafts.at(-1)
    const conclusion = draft && this.#conclusion(draft)
    if (!draft || !conclusion) return
    draft.concluded.push(conclusion)
    Object.assign(draft, { cutAt: draft.steps.length, data: undefined, busy: false })
  }

  #call(entry: CallEntry, draft: Draft): void {
    const call: Call = { type: 'call', name: entry.name, arguments: entry.arguments, status: 'stuck' }
    draft.steps.push(call)
    if (entry.delegated) call.subagent = true
    else {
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
    const early = this.#early.get(entry.id ?? '')
    if (!early) return
    this.#early.delete(entry.id ?? '')
    this.#result(early, draft)
  }

  #result(result: ResultEntry, draft: Draft): void {
    const { id, name, text, failed, delegated } = result
    const waiting = this.#waiting.get(id ? `id ${id}` : keyOf(name, delegated))
    if (id && !waiting) this.#early.set(id, result)
    while (waiting?.calls[waiting.next] && waiting.calls[waiting.next]?.status !== 'stuck') waiting.next++
    const call = waiting?.calls[waiting.next]
    if (call) Object.assign(call, { status: failed ? 'error' : 'ok' }, text !== undefined && { result: text })
    else if (!id || !waiting) this.#note('a tool result with no call', id ?? undefined)
    if (call && result.refused) Object.assign(call, { status: 'error', refused: true })
    if (delegated) return
    this.#batch++
    // The agent had not seen this result when it wrote what came before.
    draft.unfinishedAt = draft.steps.length
  }

  /** What the agent has said since its last work, with any structured output. */
  #conclusion({ steps, cutAt, unfinishedAt, data: output }: Draft): Conclusion | undefined {
    const own = steps.slice(cutAt).filter((step): step is Call => this.#batches.has(step))
    const lastBatch = own.map((call) => this.#batches.get(call)).at(-1)
    const closing = own.findLast((call) => closes(call) && this.#batches.get(call) === lastBatch)
    const lastWork = own.findLast((call) => !closes(call))
    const from = Math.max(cutAt, lastWork ? steps.lastIndexOf(lastWork) + 1 : 0, closing ? 0 : unfinishedAt)
    const said = steps.slice(from).filter((step) => step.type === 'remark')
    const remarks = whyNoAnswer(said.map(({ text }) => text).join('\n\n')) ? [] : said
    const data = output ?? closing?.arguments
    return remarks.length || data !== undefined ? { remarks, data } : undefined
  }

  #close(draft: Draft): Round {
    const { messages, steps, concluded, busy } = draft
    const last = this.#conclusion(draft)
    // An agent that broke off after a wake-up may have been about to take its conclusion back.
    const isCut = busy || steps.slice(draft.cutAt).at(-1)?.type === 'remark'
    const parts = last ? [...concluded, last] : isCut ? [] : concluded
    for (const step of steps) if (step.type === 'call' && closes(step)) step.status = 'ok'
    const remarks = parts.flatMap((part) => part.remarks)
    const answering = new Set<Step>(remarks)
    const text = remarks.map((remark) => remark.text).join('\n\n')
    const data = parts.findLast((part) => part.data !== undefined)?.data
    return {
      message: messages.join('\n\n'),
      ...(messages.length > 1 && { messageCount: messages.length }),
      steps: steps.filter((step) => !answering.has(step)),
      ...(parts.length > 0 && { answer: { text, ...(data !== undefined && { data }) } }),
    }
  }
}

/** Where a result with no id looks for its call, which is never across the line between an agent and its subagents. */
function keyOf(name: string | null | undefined, delegated = false): string {
  return `${delegated ? 'delegated' : 'own'} ${name ?? ''}`
}

function closes(call: Call): boolean {
  return isClosingCall(call) && call.status !== 'error'
}

const CUT_SHORT =
  /length|max[_ -]?(?:tok|out|turn|iter|step)|max_|limit|exceeded|filter|refusal|error|fail|safety|recitation|incomplete|abort|cancel|interrupt|malformed|block|prohibited|guardrail|timeout|insufficient|^(?:other|spii|language)$/i

/** What a model's stop reason, in any provider's spelling, means for the answer. */
export function stopEntries(reason: string | null | undefined): Entry[] {
  if (CUT_SHORT.test(reason ?? '')) return [{ kind: 'cut' }]
  return /tool|function|pause|compaction/i.test(reason ?? '') ? [{ kind: 'unfinished' }] : []
}

/** Given each reply's stop reason: a last one that is missing shows a cut, but only where others are there. */
export function missingStop(reasons: readonly unknown[]): Entry[] {
  return !reasons.at(-1) && reasons.some(Boolean) ? [{ kind: 'unfinished' }] : []
}

/** What counts of a subagent's work: its calls, what may hide one, the skills that it was given, and none of its words. */
export function delegated(entries: Entry[]): Entry[] {
  return entries.flatMap((entry): Entry[] => {
    if (entry.kind === 'call' || entry.kind === 'result') return [{ ...entry, delegated: true }]
    return entry.kind === 'unread' || entry.kind === 'skill' ? [entry] : []
  })
}
