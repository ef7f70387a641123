// A module reaches its tools through `process.env`, which trials that run at once cannot share. It may also wait for a
// program without yielding, while the snapshot is served from this thread. And a control must not find the change in
// its working folder. So each such trial has a process.
import { fork } from 'node:child_process'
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

export async function openInProcess(
  file: string,
  { signal, ...trial }: TrialContext,
  place: { env: Record<string, string>; cwd: string },
): Promise<Conversation> {
  const child = fork(packageFile('dist/src/target/module-process.js'), { ...place, serialization: 'advanced' })
  const kill = (): void => void child.kill('SIGKILL')
  process.once('exit', kill)
  const waiting = new Map<number, (answer: Answer) => void>()
  let [workspace, crash]: [string?, string?] = []
  const end = (why: string): void => {
    crash ??= why
    for (const [id, settle] of waiting) settle({ id, error: crash })
  }
  child.on('message', (answer: Answer) => waiting.get(answer.id)?.(answer))
  child.on('error', (error) => end(messageOf(error)))
  child.on('exit', (code, killedBy) => {
    process.off('exit', kill)
    end(`The module exited with ${killedBy ?? `code ${code}`}.`)
  })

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
      stop?.addEventListener('abort', () => child.send({ id, method: 'abort' } satisfies Question))
      child.send({ id, ...request })
    })
  }

  // The deadline of whoever asks keeps the process alive, and a module that hangs must not.
  child.unref()
  child.channel?.unref()
  const skills = await ask<Conversation['skills']>({ method: 'open', file, trial }, signal).catch((error: unknown) => {
    kill()
    throw error
  })
  return {
    send: (message, { signal: stop, onCall, ...round }) => ask({ method: 'send', message, round }, stop, onCall),
    stop: () => ask({ method: 'stop' }),
    partial: () => ask({ method: 'partial' }),
    close: () => ask<void>({ method: 'close' }).finally(kill),
    skills,
    get workspace(): string | undefined {
      return workspace
    },
  }
}
