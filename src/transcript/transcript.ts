import type { z } from 'zod'
import { oneLine } from '../system/text/shorten.ts'
import type { storedAnswer, storedCall, storedRemark, storedRound, storedTranscript, storedUsage } from './schema.ts'
export type Json = null | boolean | number | string | Json[] | { [key: string]: Json }

// Fields are described here, since the published types drop the comments inside a schema.

/**
 * One use of a tool. `result` is what it returned, or its error. A `stuck` call never returned.
 * `subagent` marks a call that the agent's subagent made, and that the agent itself did not see.
 * `refused` marks a call that the client did not permit, so that the tool never ran.
 */
export interface Call extends z.output<typeof storedCall> {}

/** Something the agent said on the way. It is not part of the answer. */
export interface Remark extends z.output<typeof storedRemark> {}

export type Step = Call | Remark

/** How a round ends: the agent's closing text, and the arguments of a closing tool if it used one. */
export interface Answer extends z.output<typeof storedAnswer> {}

/** From a user's message to the agent's answer. A round with no answer broke off. */
export interface Round extends z.output<typeof storedRound> {
  /** How many messages in a row `message` joins, where that is more than one. It is not stored. */
  messageCount?: number
  steps: Step[]
  answer?: Answer
}

/**
 * What all of a transcript took. A figure that the source does not give is absent, and never zero.
 * `inputTokens` includes `cachedTokens`, `outputTokens` includes reasoning, and `cost` is in US dollars.
 */
export interface Usage extends z.output<typeof storedUsage> {}

/**
 * A conversation with an agent, whatever format it came in.
 * - `showsCalls` is false for plain text, where no calls does not mean that none were made.
 * - `model` is the one that the source names, if any.
 * - `messageCount` counts the source's user and assistant messages, where it is a list of messages.
 * - `skillsLoaded` names every skill that was loaded. Set it only where the list is known to be complete.
 * - `skillsInjected` names skills that the client put into the conversation with no call. There may be others.
 * - `unread` describes each kind of thing in the source that was not understood, and might be a call or a message.
 */
export interface Transcript extends z.output<typeof storedTranscript> {
  /** The client's ID of the conversation, where `usage` is its running total, earlier runs included. It is not stored. */
  usageOf?: string
  rounds: Round[]
}

/** Tools whose arguments are the answer. They need no result. */
const CLOSING_TOOLS: readonly string[] = [
  'final_result',
  'finish',
  'final_answer',
  'attempt_completion',
  'set_model_response',
  'mark_task_complete',
]

/** pydantic-ai appends the type's name where an agent has several output types. */
export function isClosingTool(name: string): boolean {
  return CLOSING_TOOLS.includes(name) || name.startsWith('final_result_')
}

/** What pydantic-ai and LangChain return for an output tool, whatever its name. */
const OUTPUT_ACCEPTED = /^(?:Final result processed\.$|Returning structured response: )/

export function isClosingCall({ name, result = '' }: Call): boolean {
  return isClosingTool(name) || OUTPUT_ACCEPTED.test(result)
}

/** Calls in order. Messages and reports number them from 1 in this order. */
export function callsOf(rounds: readonly Round[]): Call[] {
  const calls: Call[] = []
  for (const { steps } of rounds) for (const step of steps) if (step.type === 'call') calls.push(step)
  return calls
}

/** A value as `key: value` lines, with strings as they are and not JSON-escaped, so that text can be found in it. */
export function flatten(value: Json, key = ''): string {
  if (value === null || typeof value !== 'object') return key ? `${key}: ${value}` : String(value ?? '')
  const parts = Array.isArray(value)
    ? value.map((element) => flatten(element, key))
    : Object.entries(value).map(([name, field]) => flatten(field, name))
  return parts.join('\n')
}

/** All that counts as a round's answer, as one text. */
export function answerText({ answer }: Round): string {
  if (answer?.data === undefined) return answer?.text ?? ''
  return [answer.text, flatten(answer.data)].filter(Boolean).join('\n\n')
}

/** Whether the last round ends before its answer. Nothing can be graded on such a transcript. */
export function breaksOff(transcript: Transcript): boolean {
  const last = transcript.rounds.at(-1)
  return !last || !answerText(last).trim()
}

/** A transcript that is nothing but an answer. */
export function plainAnswer(text: string): Transcript {
  return { showsCalls: false, rounds: [{ message: '', steps: [], answer: { text } }] }
}

/** A call on one line, as in `slowquery(column="plan")`. */
export function describeCall({ name, arguments: args }: Call, most = 160): string {
  const listed =
    args !== null && typeof args === 'object' && !Array.isArray(args)
      ? Object.entries(args).map(([key, value]) => `${key}=${JSON.stringify(value)}`)
      : [JSON.stringify(args)]
  return `${oneLine(name, 80)}(${oneLine(listed.join(', '), most)})`
}
