// A module reaches its tools through `process.env`, which trials that run at once cannot share. It may also wait for a
// program without yielding, while the snapshot is served from this thread. So in a snapshot each trial has a thread.
import { Worker } from 'node:worker_threads'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { packageFile } from '../system/files/walk.ts'
import type { Conversation, RoundContext, TrialContext } from './target.ts'

type Request =
  | { method: 'open'; file: string; trial: Omit<TrialContext, 'signal'> }
  | { method: 'send'; message: string; round: Pick<RoundContext, 'round' | 'history'> }
  | { method: 'stop' | 'partial' | 'close' | 'abort' }

export type Question = Request & { id: number }

export interface Answer {
  id: number
  /** It tells of a tool call, and the answer is still to come. */
  isCall?: true
  json?: string
  error?: string
  workspace?: string
}

export async function openInThread(
  file: string,
  { signal, ...trial }: TrialContext,
  env: Record<string, string>,
): Promise<Conversation> {
  const thread = new Worker(packageFile('dist/src/target/module-thread.js'), { env })
  const waiting = new Map<number, (answer: Answer) => void>()
  let [workspace, crash]: [string?, string?] = []
  const end = (why: string): void => {
    crash ??= why
    for (const [id, settle] of waiting) settle({ id, error: crash })
  }
  thread.on('message', (answer: Answer) => waiting.get(answer.id)?.(answer))
  thread.on('error', (error) => end(messageOf(error))).on('exit', (code) => end(`The module exited with code ${code}.`))

  function ask<T>(request: Request, stop?: AbortSignal, onCall?: () => void): Promise<T> {
    const id = waiting.size
    return new Promise((resolve, reject) => {
      if (crash) throw new ReplayerError(crash)
      waiting.set(id, (answer) => {
        workspace = answer.workspace ?? workspace
        if (answer.isCall) onCall?.()
        else if (answer.error !== undefined) reject(new ReplayerError(answer.error))
        else resolve(answer.json && JSON.parse(answer.json))
      })
      stop?.addEventListener('abort', () => thread.postMessage({ id, method: 'abort' } satisfies Question))
      thread.postMessage({ id, ...request })
    })
  }

  // The deadline of whoever asks keeps the process alive, and a module that hangs must not.
  thread.unref()
  const skills = await ask<Conversation['skills']>({ method: 'open', file, trial }, signal).catch((error: unknown) => {
    void thread.terminate()
    throw error
  })
  return {
    send: (message, { signal: stop, onCall, ...round }) => ask({ method: 'send', message, round }, stop, onCall),
    stop: () => ask({ method: 'stop' }),
    partial: () => ask({ method: 'partial' }),
    close: () => ask<void>({ method: 'close' }).finally(() => void thread.terminate()),
    skills,
    get workspace(): string | undefined {
      return workspace
    },
  }
}
