import { z } from 'zod'
import { foreignCalls } from '../reading/call-signs.ts'
import { tagged, textsOf, timeOf, unknownKind, withRewoundCalls } from '../reading/client-lines.ts'
import { contentText } from '../reading/content.ts'
import { resultOf } from '../reading/failure.ts'
import { AGENT_TOOL, count, REFUSAL, SHELL_TOOL, toolName, usageOf } from '../reading/gemini-cli.ts'
import { isReply, type Message, readLog } from '../reading/gemini-log.ts'
import { buildTranscript, delegated, type Entry, type ResultEntry } from '../reading/rounds.ts'
import { argumentsOf, elementsAt, type Fields, fieldsOf, maybeText, type Row, read, textOf } from '../reading/rows.ts'
import type { SideFiles } from '../reading/side-files.ts'
import { unread } from '../reading/unread.ts'
import type { Json, Transcript } from '../transcript.ts'

const callSchema = z.object({ id: maybeText, name: z.string(), status: maybeText, displayName: maybeText })

const CONTEXT = /^\s*<(?:session_context|hook_context)>|^This is the Gemini CLI\. We are setting up/
const NUDGE = /^(?:\[System: You |System: (?:Please continue|Potential loop))/
const MADE_UP_REPLY = /^(?:\[The previous response was interrupted|Got it\. Thanks for the (?:additional )?context!$)/
const STOPPED =
  /Response (?:truncated|stopped)|Request cancelled|API Error|loop was detected|maximum number of turns|execution stopped/i
const KNOWN_PART = /^(?:text|thought|thoughtSignature|functionCall|functionResponse|inlineData|fileData)$/
/** The lines that the client puts after a command's output, which may itself hold such lines. */
const TRAILER = /(?:\n(?:Error|Exit Code|Signal|Background PIDs|Process Group PGID): .*){1,5}$/
/** No stop reason is saved. Gemini's models stop at 65,536 tokens, thoughts included, give or take a few. */
const MOST_OUTPUT = 65_500

export const marks = [/"projectHash"\s*:\s*"/, /"type"\s*:\s*"gemini"\s*,\s*"content"/, /\{"\$set":\{"lastUpdated"/]

export function detect(objects: Fields[]): boolean {
  return objects.some(
    ({ sessionId, projectHash, messages }) =>
      sessionId &&
      (projectHash || (Array.isArray(messages) && messages.some((one) => fieldsOf(one).type === 'gemini'))),
  )
}

export function readTranscript(rows: Row[], beside?: SideFiles): Transcript {
  const session = new Session(rows, beside, new Set())
  return {
    ...buildTranscript(session.entries),
    showsCalls: true,
    model: session.model,
    ...usageOf(session.tokens, session.milliseconds),
  }
}

const partsOf = (content: Json | undefined): Fields[] =>
  [content ?? []].flat().map((part) => (typeof part === 'string' ? { text: part } : fieldsOf(part)))

const responsesIn = (content: Json | undefined): Fields[] =>
  partsOf(content).flatMap(({ functionResponse }) => (functionResponse ? [fieldsOf(functionResponse)] : []))

const isOwnCall = (fields: Fields, key: string): boolean =>
  /^(?:tool_calls|function_call|function_response)$/.test(key) && ('id' in fields || 'name' in fields) && !fields.type

class Session {
  readonly entries: Entry[]
  readonly tokens: Fields[] = []
  model?: string
  /** From each prompt to its last reply, so that a person's pauses between rounds do not count. */
  milliseconds = 0
  readonly #id?: string
  readonly #beside?: SideFiles
  readonly #opened: Set<string>
  /** For each call so far, whether it has its result. */
  readonly #answered = new Map<string, boolean>()
  #clock = Number.NaN

  constructor(rows: Row[], beside: SideFiles | undefined, opened: Set<string>) {
    const log = readLog(rows)
    this.#id = log.sessionId
    this.#beside = beside
    this.#opened = opened
    const stretches = log.messages.map((message) => ({ entries: [...this.#read(message)], rewound: message.rewound }))
    this.entries = [...withRewoundCalls(stretches), ...log.unread, ...foreignCalls(rows, isOwnCall)]
  }

  *#read(message: Message): Generator<Entry> {
    const { row, fields } = message
    for (const key of partsOf(fields.content).flatMap(Object.keys))
      if (!KNOWN_PART.test(key)) yield unread('a part', row.at, key)
    if (fields.type === 'user') yield* this.#user(message)
    else if (fields.type === 'gemini') yield* this.#reply(message)
    else if (!/^(?:info|warning|error)$/.test(String(fields.type))) yield* unknownKind('a message', row, fields.type)
    else if (STOPPED.test(textsOf(fields.content).join())) yield { kind: 'cut' }
  }

  *#user({ row, fields }: Message): Generator<Entry> {
    const responses = responsesIn(fields.content)
    for (const response of responses) {
      const id = textOf(response.id) ?? row.at
      if (!this.#answered.get(id)) yield resultFrom(id, response)
      this.#answered.set(id, true)
    }
    const sent = textsOf(fields.content).filter((text) => !CONTEXT.test(text))
    for (const text of sent) {
      const name = /^\nContent from @.*?([^/\\]+)[/\\]SKILL\.md:\n$/.exec(text)?.[1]
      if (name) yield { kind: 'skill', name }
    }
    const text = (fields.displayContent ? textsOf(fields.displayContent) : sent).join('')
    const hint = sent.find((one) => one.startsWith('User steering update:'))
    if (hint) yield { kind: 'help', text: tagged(hint, 'user_input')?.trim() ?? hint }
    else if (responses.length || NUDGE.test(text)) yield { kind: 'unfinished' }
    else if (text.includes('<state_snapshot>') && !this.tokens.length)
      yield unread('a summary that took the place of earlier messages', row.at)
    else if (sent.length || partsOf(fields.content).some((part) => !('text' in part))) {
      this.#clock = timeOf(row)
      yield { kind: 'user', text }
    }
  }

  *#reply(message: Message): Generator<Entry> {
    const { row, fields } = message
    const parts = partsOf(fields.content)
    const text = textsOf(parts.filter(({ thought }) => !thought)).join('')
    if (!isReply(message) && MADE_UP_REPLY.test(text)) return
    const tokens = fieldsOf(fields.tokens)
    this.tokens.push(tokens)
    this.model = textOf(fields.model) ?? this.model
    this.milliseconds += Math.max(timeOf(row) - this.#clock, 0) || 0
    this.#clock = timeOf(row)
    // A reply with no words makes no answer of the one before it.
    yield text.trim() ? { kind: 'text', text } : { kind: 'unfinished' }
    if (count(tokens.output) + count(tokens.thoughts) >= MOST_OUTPUT) yield { kind: 'cut' }

    const saved = elementsAt(row, 'toolCalls')
    const ids = new Set(saved.map(({ value }) => fieldsOf(value).id))
    const sent = parts
      .filter(({ functionCall }) => functionCall && !ids.has(fieldsOf(functionCall).id))
      .map(({ functionCall }): Row => ({ value: functionCall, at: row.at }))
      .filter(({ value }) => !this.#answered.has(textOf(fieldsOf(value).id) ?? ''))
    const calls = [...saved, ...sent].map((one) => this.#call(one))
    for (const [call] of calls) yield call
    for (const [, ...outcome] of calls) yield* outcome
  }

  /** The call, then what came of it. */
  #call(row: Row): [Entry, ...Entry[]] {
    const { name, status, displayName, id: given } = read(callSchema, row)
    const id = given ?? row.at
    const { args, result, resultDisplay, agentId } = fieldsOf(row.value)
    const call: Entry = { kind: 'call', id, name: toolName(name, displayName ?? ''), arguments: argumentsOf(args) }
    const work = agentId || AGENT_TOOL.test(name) ? this.#subagent(textOf(agentId), row.at) : []
    // After a resume, each call of a batch holds the results of them all.
    const responses = responsesIn(result)
    const response = responses.find((one) => one.id === id) ?? (responses.length === 1 ? responses[0] : undefined)
    const failed = status === 'error' || status === 'cancelled' || fieldsOf(resultDisplay).state === 'error'
    const isDone = Boolean(response) || failed || status === 'success'
    this.#answered.set(id, isDone)
    if (!isDone) return [call, ...work]
    const shown = textsOf(result).join('\n') || textOf(resultDisplay)
    const outcome = response ? resultFrom(id, response, textsOf(result)) : resultOf(id, shown)
    return [call, ...work, { ...outcome, failed: failed || outcome.failed }]
  }

  /** A subagent has a session of its own, in a folder named for its parent's. */
  #subagent(agentId: string | undefined, at: string): Entry[] {
    const file = `${this.#id}/${agentId}.jsonl`
    const rows = agentId && !this.#opened.has(file) ? this.#beside?.rows(file) : undefined
    if (!rows) return [unread('a subagent whose session is not beside this one', at)]
    const subagent = new Session(rows, this.#beside, this.#opened.add(file))
    this.tokens.push(...subagent.tokens)
    return delegated(subagent.entries)
  }
}

/** `beside` is the text that early versions send after the response, in place of an output. */
function resultFrom(id: string, { name, response }: Fields, beside: string[] = []): ResultEntry {
  const { output, error } = fieldsOf(response)
  const sent = [contentText(error ?? output ?? response), ...beside].join('\n')
  const text = /^<untrusted_context[^>\n]*>\n(.*)\n<\/untrusted_context>$/s.exec(sent)?.[1] ?? sent
  if (error) return { kind: 'result', id, text, failed: true, refused: REFUSAL.test(text) }
  if (name !== SHELL_TOOL) return resultOf(id, text)
  // A command that fails has the status `success`.
  const trailer = TRAILER.exec(text.slice(-2000))?.[0] ?? ''
  const failed =
    /^(?:Exit Code|Signal): (?!0$|\(none\))/m.test(trailer) || /^Command was (?:automatically )?cancelled/.test(text)
  const printed = text.replace(/\nProcess Group PGID: \S+$/, '').replace(/^Output: /, '')
  return { kind: 'result', id, text: printed, failed }
}
