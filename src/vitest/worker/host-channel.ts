import { once } from 'node:events'
import { BroadcastChannel, threadId } from 'node:worker_threads'
import type { CaseTests, Pack, PackedCase, Questions, Request, TestResult } from './protocol.ts'

type TestBody = (context: { task: { meta: object } }) => void | Promise<void>

function settle({ tests, rubricFile }: CaseTests, line: number, meta: object): void {
  const result = tests.find((test) => test.line === line)
  Object.assign(meta, result?.meta)
  const failure: TestResult['failure'] = result
    ? result.failure
    : { name: 'ERROR', message: 'The rubric changed during this run. Run it again.' }
  if (!failure) return
  // The one frame is the checkbox itself, which gives the code frame and the annotation their line.
  const { name, message, cause = `${message}\n    at ${rubricFile}:${line}:1` } = failure
  // vitest prints errors with the same `stack` as one, and takes their places from `stacks`.
  throw { name, message, stack: `${name}: ${cause}`, stacks: [{ file: rubricFile, line, column: 1, method: '' }] }
}

/**
 * A worker's line to the main process, where agents and judges run and every case is graded.
 * It is a channel between threads, so a replay opens no socket.
 */
export class HostChannel {
  readonly #requests: BroadcastChannel
  #asked = 0
  #pack?: Pack

  constructor(channel: string) {
    this.#requests = new BroadcastChannel(channel)
  }

  /** Gives the test for each line of a case. The first of them to run has the case diagnosed and graded, and the rest share it. */
  bodies(id: string, known?: CaseTests): (line: number) => TestBody {
    let asked: Promise<CaseTests> | undefined
    return (line) =>
      ({ task }) => {
        if (known) return settle(known, line, task.meta)
        asked ??= this.#ask('results', id)
        return asked.then((results) => settle(results, line, task.meta))
      }
  }

  /** A case as data, where this run is packed. Only one pack is held at a time. */
  async packed(moduleId: string): Promise<PackedCase | undefined> {
    if (this.#pack?.size === 0) return undefined
    if (!this.#pack?.has(moduleId)) this.#pack = await this.#ask('pack', moduleId)
    return this.#pack.get(moduleId)
  }

  close(): void {
    this.#requests.close()
  }

  async #ask<Question extends keyof Questions>(question: Question, about: string): Promise<Questions[Question]> {
    const replies = new BroadcastChannel(`${this.#requests.name}:${threadId}:${this.#asked++}`)
    const reply = once(replies, 'message')
    this.#requests.postMessage({ question, about, replyTo: replies.name } satisfies Request)
    const [{ data }] = await reply
    replies.close()
    return data
  }
}
