import { BroadcastChannel, threadId } from 'node:worker_threads'
import type { Reply, Request, TestReport } from './protocol.ts'

type TestBody = (context: { task: { meta: object } }) => Promise<void>

function settle(report: TestReport | undefined, meta: object, place: string): void {
  Object.assign(meta, report?.meta)
  const failure = report
    ? report.failure
    : { name: 'ERROR', message: 'The rubric changed during this run. Run it again.' }
  // The stack is the checkbox itself, which gives the code frame and the annotation their line.
  if (failure) throw Object.assign(new Error(failure.message), { name: failure.name, stack: `    at ${place}:1` })
}

/**
 * A worker's line to the main process, where agents and judges run and every case is graded.
 * It is a channel between threads, so a replay opens no socket.
 */
export class Diagnoses {
  readonly #requests: BroadcastChannel
  readonly #replies: BroadcastChannel
  readonly #waiting = new Map<string, (reply: Reply) => void>()

  constructor(channel: string) {
    this.#requests = new BroadcastChannel(channel)
    this.#requests.onmessage = () => {}
    this.#replies = new BroadcastChannel(`${channel}:${threadId}`)
    this.#replies.onmessage = ({ data }: { data: Reply }) => {
      this.#waiting.get(data.case)?.(data)
      this.#waiting.delete(data.case)
    }
  }

  /** Gives the test for each line of a case. The first of them to run asks for the diagnosis, and the rest share it. */
  diagnosis(id: string): (line: number) => TestBody {
    let asked: Promise<Reply> | undefined
    return (line) =>
      async ({ task }) => {
        asked ??= this.#ask(id)
        const { tests, rubricFile } = await asked
        const report = tests.find((test) => test.line === line)
        settle(report, task.meta, `${rubricFile}:${line}`)
      }
  }

  close(): void {
    this.#requests.close()
    this.#replies.close()
  }

  #ask(id: string): Promise<Reply> {
    return new Promise((resolve) => {
      this.#waiting.set(id, resolve)
      this.#requests.postMessage({ case: id, replyTo: this.#replies.name } satisfies Request)
    })
  }
}
