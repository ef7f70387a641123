import type { Call, Json } from '../../transcript/transcript.ts'
import type { StoredRound } from './workspace-store.ts'

const STATUSES = { ok: 'completed', error: 'error', stuck: 'running' } as const

export interface ToolCall {
  id: string
  name: string
  arguments: Json
  status: (typeof STATUSES)[Call['status']]
  result?: string
}

export interface Message {
  role: 'user' | 'assistant'
  content: string
  tool_calls?: ToolCall[]
  /** On an answer: how many earlier rounds the model was not shown. */
  forgotten?: number
  /** These three end a round that has no answer. */
  finish_reason?: 'error' | 'incomplete'
  error?: StoredRound['failure']
  partial?: string
}

export type StreamEvent =
  | { type: 'text'; content: string }
  | ({ type: 'tool_call' | 'tool_result' } & ToolCall)
  | { type: 'retract' | 'done' }
  | { type: 'error'; kind: string; message: string }

export function toolCallOf(call: Call, round: number, number: number): ToolCall {
  const { name, status, result } = call
  return { id: `call-${round + 1}-${number + 1}`, name, arguments: call.arguments, status: STATUSES[status], result }
}

/**
 * A round as the API gives it. Only an answer is ever the content of a round's last message: a remark goes with the call
 * after it, and text that broke off goes in `partial`, so no reader can take either for an answer.
 */
export function messagesOf(
  { message, steps, answer, failure, partial, forgotten }: StoredRound,
  round: number,
): Message[] {
  const messages: Message[] = [{ role: 'user', content: message }]
  const remarks: string[] = []
  for (const step of steps) {
    if (step.type === 'remark') remarks.push(step.text)
    else {
      const call = toolCallOf(step, round, messages.length - 1)
      messages.push({ role: 'assistant', content: remarks.splice(0).join('\n\n'), tool_calls: [call] })
    }
  }
  if (answer && !failure) return [...messages, { role: 'assistant', content: answer.text, forgotten }]
  const ending = { finish_reason: failure ? 'error' : 'incomplete', error: failure } as const
  return [...messages, { role: 'assistant', content: '', ...ending, partial: remarks.join('\n\n') || partial }]
}
