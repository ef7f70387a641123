import type { ModelMessage, TextPart, ToolCallPart } from 'ai'
import { answerText, type Call, type Round } from '../../transcript/transcript.ts'

/** The thought signatures that a model put on a round's calls, by each call's place among them. No transcript keeps them. */
export interface Signatures {
  model: string
  calls: (string | null)[]
}

export interface PastRound extends Round {
  signatures?: Signatures
}

export type CallResult = readonly [id: string, call: Call]

export function resultMessage(results: readonly CallResult[]): ModelMessage {
  return {
    role: 'tool',
    content: results.map(([toolCallId, { name, status, result = 'The call was stopped.' }]) => ({
      type: 'tool-result',
      toolCallId,
      toolName: name,
      output: { type: status === 'ok' ? 'text' : 'error-text', value: result || '(no output)' },
    })),
  }
}

function roundMessages(round: PastRound, number: number, model: string): ModelMessage[] {
  // One model refuses another's signatures.
  const signatures = round.signatures?.model === model ? round.signatures.calls : []
  const replies: { content: (TextPart | ToolCallPart)[]; results: CallResult[] }[] = []
  let count = 0
  for (const step of round.steps) {
    const thoughtSignature = step.type === 'call' ? signatures[count++] : undefined
    // Of the calls in one reply, only the first is signed.
    const isParallel = step.type === 'call' && !thoughtSignature && signatures.some(Boolean)
    let reply = replies.at(-1)
    if (!reply || (reply.results.length && !isParallel)) {
      reply = { content: [], results: [] }
      replies.push(reply)
    }
    if (step.type === 'remark') {
      reply.content.push({ type: 'text', text: reply.content.length ? `\n\n${step.text}` : step.text })
      continue
    }
    const toolCallId = `call_${number}_${count}`
    const input = step.arguments !== null && typeof step.arguments === 'object' ? step.arguments : {}
    const providerOptions = thoughtSignature ? { google: { thoughtSignature } } : undefined
    reply.content.push({ type: 'tool-call', toolCallId, toolName: step.name, input, providerOptions })
    reply.results.push([toolCallId, step])
  }
  return [
    { role: 'user', content: round.message },
    ...replies.flatMap(({ content, results }): ModelMessage[] => [
      { role: 'assistant', content },
      ...(results.length ? [resultMessage(results)] : []),
    ]),
    { role: 'assistant', content: answerText(round) || '(This round was stopped before its answer.)' },
  ]
}

/** Earlier rounds, as this model is shown them. */
export function historyMessages(rounds: readonly PastRound[], model: string): ModelMessage[] {
  return rounds.flatMap((round, number) => roundMessages(round, number, model))
}

/** The text that any server must read of these messages. It is free to leave out reasoning. */
export function textOf(messages: readonly ModelMessage[]): string {
  return messages
    .flatMap(({ content }) =>
      typeof content === 'string'
        ? content
        : content.map((part) => {
            if (part.type === 'text') return part.text
            return part.type === 'tool-result' && 'value' in part.output ? part.output.value : ''
          }),
    )
    .join('\n')
}
