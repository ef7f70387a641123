import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import type net from 'node:net'
import os from 'node:os'
import path from 'node:path'
import { buffer } from 'node:stream/consumers'
import type { Case } from '../config/cases.ts'
import type { Project } from '../config/project.ts'
import type { Miss, SnapshotUse } from '../recording/snapshot-use.ts'
import { messageOf } from '../system/errors.ts'
import { isLoopback } from '../system/http.ts'
import type { Redact } from '../system/redact/redact.ts'
import { forShell } from '../system/text/escape.ts'
import { oneLine } from '../system/text/shorten.ts'

/** What every part of a snapshot works with, in freezing and in serving. */
export interface SnapshotContext {
  project: Project
  testCase: Case
  redact: Redact
}

/** The same for a freeze, which a person watches and may stop. */
export interface FreezeContext extends SnapshotContext {
  signal: AbortSignal
  /** Says how far a long step has come. */
  progress(step: string, done: number, of: number): void
}

export interface Asked {
  method: string
  url: URL
  headers: http.IncomingHttpHeaders
  body: Buffer
}

export interface Reply {
  status: number
  headers: Record<string, string>
  body: string | Buffer
}

const MOST_MISSES = 100

export function jsonReply(value: unknown, status = 200): Reply {
  return { status, headers: { 'content-type': 'application/json' }, body: `${JSON.stringify(value)}\n` }
}

/** The command that adds something to a case's snapshot. */
export function addCommand(command: string, { id }: Case, ...words: string[]): string {
  return ['npx', 'replayer', command, id, ...words].map(forShell).join(' ')
}

/** One trial's, or one thaw's, use of a snapshot. It has ports of its own, which is how a miss is known to be its. */
export class Visit {
  /** Private to this user, and readable by the agent. */
  readonly folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-visit-')))
  readonly use: SnapshotUse = { answered: 0, missed: 0, misses: [] }
  /** Why the snapshot could not be served, if so. The trial then says nothing about the agent. */
  fault?: string
  readonly #redact: Redact
  readonly #endings: (() => unknown)[] = []
  readonly #remove = (): void => fs.rmSync(this.folder, { recursive: true, force: true })

  constructor(redact: Redact) {
    this.#redact = redact
    process.setMaxListeners(0).once('exit', this.#remove)
  }

  answered(): void {
    this.use.answered++
  }

  missed({ call, add }: Miss): void {
    const { misses } = this.use
    const miss = { call: oneLine(this.#redact(call), 300), ...(add && { add: this.#redact(add) }) }
    this.use.missed++
    if (misses.length < MOST_MISSES && !misses.some((one) => one.call === miss.call)) misses.push(miss)
  }

  /** Notes a fault of the snapshot's own, and returns its words. */
  failed(error: unknown): string {
    this.fault ??= messageOf(error)
    return messageOf(error)
  }

  write(name: string, content: string, mode = 0o600): string {
    const file = path.join(this.folder, name)
    fs.mkdirSync(path.dirname(file), { recursive: true })
    fs.writeFileSync(file, content, { mode })
    return file
  }

  atEnd(ending: () => unknown): void {
    this.#endings.push(ending)
  }

  /** Binds a server to loopback until the visit ends, and returns its port. */
  async listen(server: net.Server): Promise<number> {
    const sockets = new Set<net.Socket>()
    server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))))
    this.atEnd(() => {
      server.close()
      for (const socket of sockets) socket.destroy()
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    return (server.address() as net.AddressInfo).port
  }

  /** Serves HTTP, and returns the address. */
  async serve(answer: (asked: Asked) => Reply | Promise<Reply>): Promise<string> {
    const replyTo = async (request: http.IncomingMessage): Promise<Reply> => {
      const { method = 'GET', headers } = request
      const [url, body] = [URL.parse(`http://${headers.host}${request.url}`), await buffer(request)]
      // A web page can reach loopback under a name of its own.
      if (!url || !isLoopback(url)) return { status: 403, headers: {}, body: 'Only loopback is served.\n' }
      try {
        return await answer({ method, url, headers, body })
      } catch (error) {
        return { status: 500, headers: { 'content-type': 'text/plain' }, body: `${this.failed(error)}\n` }
      }
    }
    const server = http.createServer((request, response) => {
      replyTo(request)
        .then(({ status, headers, body }) => response.writeHead(status, headers).end(body))
        .catch(() => response.destroy())
    })
    return `http://127.0.0.1:${await this.listen(server)}`
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#endings.splice(0).map(async (ending) => ending()))
    process.off('exit', this.#remove)
    this.#remove()
  }
}
