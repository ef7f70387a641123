import type { Message, StreamEvent, ToolCall } from '../../src/agents/server/messages.ts'
import type { ShownCall, ShownRound } from '../../src/report/html/page-data.ts'
import { callsIn } from '../shared/transcript.tsx'

export interface ChatRound extends ShownRound {
  /** What the agent is saying, or was when it broke off. */
  partial?: string
  failure?: Message['error']
  forgotten?: number
}

function shownCall({ name, arguments: given, status, result }: ToolCall, number: number): ShownCall {
  return { type: 'call', number, name, arguments: given, result, status: status === 'completed' ? 'ok' : status }
}

export function roundsOf(messages: readonly Message[]): ChatRound[] {
  const rounds: ChatRound[] = []
  let number = 0
  for (const { role, content, tool_calls: calls, partial, error, forgotten } of messages) {
    const round = rounds.at(-1)
    if (role === 'user' || !round) rounds.push({ message: content, steps: [] })
    else if (calls) {
      if (content) round.steps.push({ type: 'remark', text: content })
      round.steps.push(...calls.map((call) => shownCall(call, ++number)))
    } else {
      Object.assign(round, { answer: content || undefined, partial, failure: error, forgotten })
      for (const call of error ? callsIn([round]) : []) if (call.status === 'running') call.status = 'stuck'
    }
  }
  return rounds
}

/** Adds a streamed event to the last round. */
export function applyEvent(rounds: readonly ChatRound[], event: StreamEvent): void {
  const round = rounds.at(-1)
  if (!round) return
  const count = callsIn(rounds).length
  if (event.type === 'text') round.partial = (round.partial ?? '') + event.content
  else if (event.type === 'retract') round.partial = undefined
  else if (event.type === 'tool_result') round.steps.splice(-1, 1, shownCall(event, count))
  else if (event.type === 'tool_call') {
    if (round.partial?.trim()) round.steps.push({ type: 'remark', text: round.partial.trim() })
    round.partial = undefined
    round.steps.push(shownCall(event, count + 1))
  }
}
