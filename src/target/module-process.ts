// Runs one conversation of a module target, in a process with the trial's variables.
import { messageOf } from '../system/errors.ts'
import type { Answer, Question } from './module-in-process.ts'
import type { Conversation } from './target.ts'
import { openModule } from './user-module.ts'

let conversation: Conversation | undefined
const stops = new Map<number, AbortController>()
const tell = (answer: Answer): void => void process.send?.(answer)

async function run({ id, ...asked }: Question, signal: AbortSignal): Promise<unknown> {
  if (asked.method === 'open') {
    conversation = await (await openModule(asked.file)).open({ ...asked.trial, signal })
    return conversation.skills
  }
  if (asked.method === 'send')
    return conversation?.send(asked.message, { ...asked.round, signal, onCall: () => tell({ id, isCall: true }) })
  const method = asked.method === 'abort' ? undefined : conversation?.[asked.method]
  return typeof method === 'function' ? Reflect.apply(method, conversation, []) : undefined
}

// Ctrl-C reaches this process too, which must live to hear `stop`.
process.on('SIGINT', () => {}).on('disconnect', () => process.exit())
process.on('message', async (question: Question) => {
  const { id } = question
  if (question.method === 'abort') return stops.get(id)?.abort()
  const stop = new AbortController()
  stops.set(id, stop)
  try {
    const json = JSON.stringify(await run(question, stop.signal))
    tell({ id, json, workspace: conversation?.workspace })
  } catch (error) {
    tell({ id, error: messageOf(error), workspace: conversation?.workspace })
  }
})
