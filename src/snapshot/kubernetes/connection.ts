import fs from 'node:fs'
import http from 'node:http'
import os from 'node:os'
import path from 'node:path'
import pLimit from 'p-limit'
import { pause } from '../../system/deadline.ts'
import { ReplayerError } from '../../system/errors.ts'
import { describeNetworkFault, retryAfterMs } from '../../system/http.ts'
import { findProgram } from '../../system/process/programs.ts'
import { describeFailure, runCommand } from '../../system/process/run-command.ts'
import { type StartedServer, startServer } from '../../system/process/start-server.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { fieldsOf, listed, textOf, unpack } from '../../transcript/reading/rows.ts'
import type { FreezeContext } from '../visit.ts'

/** A cluster in an incident has no capacity to spare. */
export const AT_ONCE = 6
const MOST_PER_SECOND = 100
const TRIES = 3
const SILENCE_MS = 60_000

export interface Fetched {
  /** 0 where no whole reply came. */
  status: number
  body: Buffer
  isCut: boolean
  /** The server's own words, where it did not answer with 2xx. */
  refusal?: string
  retryAfter?: string
}

interface Wanted {
  accept?: string
  /** Keeps only this many bytes from the end. */
  tail?: number
}

/** The user's own kubectl, as a proxy on a private socket that passes on nothing but GET. So every kind of sign-in works. */
export class Connection {
  readonly context: string
  readonly namespace: string
  readonly #proxy: StartedServer
  readonly #socket: string
  readonly #stop = new AbortController()
  readonly #signal: AbortSignal
  readonly #agent = new http.Agent({ keepAlive: true })
  readonly #inTurn = pLimit(AT_ONCE)
  #nextStart = 0

  static async open({ project: { env }, redact, signal }: FreezeContext): Promise<Connection> {
    const kubectl = findProgram('kubectl', env)
    if (!kubectl)
      throw new ReplayerError('--kubernetes reads the cluster through kubectl, which is not on PATH. Install it.')
    const ask = async (...args: string[]): Promise<string> => {
      const options = { cwd: process.cwd(), env, signal, timeoutSeconds: 300, mostBytes: 1 << 24 }
      const result = await runCommand([kubectl, ...args], options)
      if (!result.failure) return result.stdout.toString()
      const remedy = 'Check that `kubectl get pods` works in this shell.'
      throw new ReplayerError(`Cannot read the cluster: ${describeFailure('kubectl', result, redact)}\n${remedy}`)
    }
    const [current] = listed(fieldsOf(unpack(await ask('config', 'view', '--minify', '-o', 'json'))), 'contexts')
    // A sign-in that fails says why here, and not through the proxy.
    await ask('get', '--raw', '/api')
    const names = [
      textOf(current?.name) ?? 'cluster',
      textOf(fieldsOf(current?.context).namespace) ?? 'default',
    ] as const
    const connection = new Connection(kubectl, env, signal, ...names)
    await connection.#proxy.ready.catch((error: Error) => {
      connection.close()
      throw new ReplayerError(`\`kubectl proxy\` did not start: ${redact(error.message)}`)
    })
    return connection
  }

  private constructor(
    kubectl: string,
    env: NodeJS.ProcessEnv,
    signal: AbortSignal,
    context: string,
    namespace: string,
  ) {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-kube-'))
    this.context = context
    this.namespace = namespace
    this.#signal = AbortSignal.any([signal, this.#stop.signal])
    this.#socket = path.join(folder, 's')
    const flags = [`--unix-socket=${this.#socket}`, '--append-server-path', '--reject-methods=^([^G]|G[^E])']
    this.#proxy = startServer([kubectl, 'proxy', ...flags], { env, folder, ready: /Starting to serve/ })
  }

  /** Resolves with whatever the cluster says, a refusal included. Rejects where the cluster or the sign-in is lost. */
  get(route: string, wanted: Wanted = {}): Promise<Fetched> {
    return this.#inTurn(async () => {
      const fetched = await this.#persist(route, wanted)
      const isInDoubt = fetched.status === 0 || fetched.status === 401 || fetched.status >= 500
      const probe = isInDoubt ? await this.#persist('/api', {}) : undefined
      if (!probe?.refusal) return fetched
      const cause = oneLine(
        probe.status === 401 ? probe.refusal : `${probe.refusal} ${this.#proxy.output().slice(-200)}`,
        400,
      )
      throw new ReplayerError(`The connection to the cluster was lost, so nothing was changed: ${cause}\nRun again.`)
    })
  }

  close(): void {
    this.#stop.abort()
    this.#agent.destroy()
    this.#proxy.stop()
  }

  async #persist(route: string, wanted: Wanted): Promise<Fetched> {
    for (let tries = 1; ; tries++) {
      const now = performance.now()
      this.#nextStart = Math.max(now, this.#nextStart + 1000 / MOST_PER_SECOND)
      await pause(this.#nextStart - now, AbortSignal.any([this.#signal]))
      if (this.#signal.aborted) throw new ReplayerError('The freeze was stopped, so nothing was changed.')
      const fetched = await this.#request(route, wanted)
      // Any other answer would come again: a node that is down must not cost three waits for each of its pods.
      if (![0, 429].includes(fetched.status) || tries === TRIES) return fetched
      const wait = Math.min(retryAfterMs(fetched.retryAfter) ?? 250 * tries, 30_000)
      this.#nextStart = Math.max(this.#nextStart, performance.now() + wait)
    }
  }

  async #request(
    route: string,
    { accept = 'application/json, */*', tail = Number.POSITIVE_INFINITY }: Wanted,
  ): Promise<Fetched> {
    const options = {
      socketPath: this.#socket,
      path: route,
      agent: this.#agent,
      headers: { accept },
      timeout: SILENCE_MS,
    }
    try {
      const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
        const request = http.get({ ...options, signal: AbortSignal.any([this.#signal]) }, resolve).on('error', reject)
        request.on('timeout', () => request.destroy(new DOMException('No answer.', 'TimeoutError')))
      })
      const chunks: Buffer[] = []
      let [held, total] = [0, 0]
      for await (const chunk of response) {
        chunks.push(chunk)
        held += chunk.length
        total += chunk.length
        while (held - (chunks[0]?.length ?? 0) >= tail) held -= chunks.shift()?.length ?? 0
      }
      const { statusCode: status = 0, headers } = response
      const body = Buffer.concat(chunks).subarray(Math.max(0, held - tail))
      if (status < 300) return { status, body, isCut: total > tail }
      const said = textOf(fieldsOf(unpack(body.toString())).message) || oneLine(body.toString(), 300)
      return { status, body, isCut: false, refusal: said || `status ${status}`, retryAfter: headers['retry-after'] }
    } catch (error) {
      return { status: 0, body: Buffer.alloc(0), isCut: false, refusal: describeNetworkFault(error) }
    }
  }
}
