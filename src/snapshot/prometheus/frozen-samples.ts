import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import type { Env } from '../../config/project.ts'
import { pause } from '../../system/deadline.ts'
import { messageOf, ReplayerError } from '../../system/errors.ts'
import { httpFetch } from '../../system/http.ts'
import { findProgram } from '../../system/process/programs.ts'
import { type StartedServer, startServer } from '../../system/process/start-server.ts'
import type { Snapshot } from '../store.ts'
import { openMetrics, storedSeries, WINDOW_FILE, type Window, windowSchema } from './samples.ts'

export const INSTALL_PROMETHEUS = 'Install Prometheus: `sudo apt-get install prometheus`, or `brew install prometheus`.'

/** Loads the samples, then serves them. Without the largest block, promtool reads its input again for every two hours. */
const LOAD_AND_SERVE = `cd "$0" && "$1" tsdb create-blocks-from --quiet --max-block-duration=2000h openmetrics samples data && rm samples &&
exec "$2" --config.file=/dev/null --storage.tsdb.path=data --storage.tsdb.retention.time=100y --web.listen-address=127.0.0.1:0`

/** Those of Prometheus's two programs that are not on PATH. */
export function lackingPrograms(env: Env): string[] {
  return ['promtool', 'prometheus'].filter((name) => !findProgram(name, env))
}

function* lines(snapshot: Snapshot): Iterable<string> {
  for (const series of storedSeries(snapshot)) yield openMetrics(series)
  yield '# EOF\n'
}

/** A real Prometheus that holds a snapshot's samples. All of a case's trials share it. */
export class FrozenSamples {
  readonly window: Window
  readonly #snapshot: Snapshot
  readonly #env: Env
  #address?: Promise<string>
  #server?: StartedServer
  #isClosed = false

  static of(snapshot: Snapshot | undefined, env: Env): FrozenSamples | undefined {
    const window = snapshot?.json(WINDOW_FILE, windowSchema)
    if (!snapshot || !window) return undefined
    const lacking = lackingPrograms(env)
    if (!lacking.length) return new FrozenSamples(snapshot, window, env)
    throw new ReplayerError(`This snapshot's samples need ${lacking.join(' and ')} on PATH. ${INSTALL_PROMETHEUS}`)
  }

  private constructor(snapshot: Snapshot, window: Window, env: Env) {
    this.#snapshot = snapshot
    this.window = window
    this.#env = env
  }

  /** The first question starts the server, so a trial that asks none does not wait for it. */
  async ask(route: string, query: URLSearchParams): Promise<Response> {
    this.#address ??= this.#start()
    const url = `${await this.#address}${route}`
    // Its other routes take only GET, and these may be too long for one.
    const isPosted = /\/(?:query|query_range|series|labels)$/.test(route)
    return isPosted ? httpFetch(url, { method: 'POST', body: query }) : httpFetch(`${url}?${query}`)
  }

  close(): void {
    this.#isClosed = true
    this.#server?.stop()
  }

  async #start(): Promise<string> {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-prometheus-'))
    const remove = (): void => fs.rmSync(folder, { recursive: true, force: true })
    process.once('exit', remove)
    try {
      await pipeline(Readable.from(lines(this.#snapshot)), fs.createWriteStream(path.join(folder, 'samples')))
      if (this.#isClosed) throw new Error('the run has ended')
      const programs = ['promtool', 'prometheus'].map((name) => path.resolve(findProgram(name, this.#env) ?? name))
      const ready = /Listening on.*?(127\.0\.0\.1:[1-9]\d*)\D/
      const env = { PATH: this.#env.PATH, HOME: this.#env.HOME }
      this.#server = startServer(['/bin/sh', '-c', LOAD_AND_SERVE, folder, ...programs], { env, folder, ready })
      const address = `http://${(await this.#server.ready)[1]}`
      while (!(await (await httpFetch(`${address}/-/ready`)).text()).includes('Ready')) await pause(25)
      return address
    } catch (error) {
      this.#server?.stop()
      remove()
      throw new ReplayerError(
        `Prometheus could not serve the snapshot's samples: ${messageOf(error)}\nCheck that the temporary folder has room.`,
      )
    } finally {
      process.off('exit', remove)
    }
  }
}
