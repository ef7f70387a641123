import { forTerminal } from '../system/text/escape.ts'
import { clip, plural } from '../system/text/shorten.ts'

/** A trial that is under way. */
export interface Activity {
  name: string
  /** From 0; undefined while the conversation is being opened. */
  round?: number
  calls: number
  began: number
}

const PLAIN_EVERY_MS = 30_000

function describe({ name, round, calls, began }: Activity): string {
  const stage = round === undefined ? 'preparing' : `round ${round + 1}, ${plural(calls, 'tool call')}`
  return `${name}: ${stage}, ${Math.round((performance.now() - began) / 1000)} s`
}

/** Shows live trials on standard error: one line that is redrawn on a terminal, and plain lines elsewhere. */
export class Progress {
  readonly #active = new Set<Activity>()
  readonly #redraws: boolean
  #timer?: NodeJS.Timeout

  /** `mayRedraw` is false where something else, such as vitest, draws on the terminal. */
  constructor(mayRedraw: boolean) {
    this.#redraws = mayRedraw && process.stderr.isTTY
  }

  /** Shows `work` as an activity for as long as it runs. */
  async show<T>(name: string, work: (activity: Activity) => Promise<T>): Promise<T> {
    const activity = { name, calls: 0, began: performance.now() }
    this.#active.add(activity)
    this.#timer ??= setInterval(() => this.#tick(), this.#redraws ? 500 : PLAIN_EVERY_MS).unref()
    let event = 'failed'
    try {
      const result = await work(activity)
      event = 'done'
      return result
    } finally {
      this.#end(activity, event)
    }
  }

  note(activity: Activity, event: string): void {
    this.#write(`${forTerminal(describe(activity))}: ${event}\n`)
  }

  #end(activity: Activity, event: string): void {
    this.note(activity, event)
    this.#active.delete(activity)
    if (this.#active.size) return
    clearInterval(this.#timer)
    this.#timer = undefined
  }

  #tick(): void {
    const lines = [...this.#active].map((activity) => forTerminal(describe(activity)))
    this.#write(this.#redraws ? clip(lines.join(' | '), (process.stderr.columns || 80) - 10) : `${lines.join('\n')}\n`)
  }

  #write(text: string): void {
    process.stderr.write(this.#redraws ? `\r\x1b[K${text}` : text)
  }
}
