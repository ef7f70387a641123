import type { IncomingMessage, ServerResponse } from 'node:http'
import { z } from 'zod'
import { oneLine } from '../../system/text/shorten.ts'
import { messagesOf } from './messages.ts'
import { type Backend, OpenRound } from './open-round.ts'
import { Refusal, readBody } from './request.ts'
import { skillHashes } from './skill-hashes.ts'

const KEEP_ALIVE_MS = 10_000

const createSchema = z.object({ name: z.string().default(''), report_skills: z.boolean().default(true) })
const sourceSchema = z.object({ type: z.literal('jira'), issue_id: z.string().min(1).max(200) })
const chatSchema = z.object({
  message: z.string().regex(/\S/, 'it is empty'),
  detach: z.boolean().default(false),
})

interface Exchange {
  id: string
  request: IncomingMessage
  response: ServerResponse
}

/** Gives the JSON to reply with, or nothing where it has replied itself. */
type Handler = (exchange: Exchange) => object | Promise<object | undefined>

/** The workspace API. */
export class WorkspaceRoutes {
  readonly #backend: Backend
  readonly #open = new Map<string, OpenRound>()
  #isClosing = false
  readonly #routes: Record<string, Record<string, Handler>> = {
    '': { GET: () => this.#list(), POST: ({ request }) => this.#create(request) },
    '/ID/sources': { GET: ({ id }) => this.#backend.store.read(id).sources, POST: (given) => this.#addSource(given) },
    '/ID/prepare': { POST: ({ id }) => this.#prepare(id) },
    '/ID/chat': { POST: (given) => this.#chat(given) },
    '/ID/messages': { GET: ({ id }) => this.#messages(id), DELETE: ({ id }) => this.#clear(id) },
    '/ID/stop': { POST: ({ id }) => this.#stop(id) },
  }

  constructor(backend: Backend) {
    this.#backend = backend
  }

  async answer(path: string, request: IncomingMessage, response: ServerResponse): Promise<object | undefined> {
    const [found, id = '', part] = /^\/api\/workspace(?:\/([^/]+)\/([a-z]+))?\/?$/.exec(path) ?? []
    const methods = found && this.#routes[part ? `/ID/${part}` : '']
    if (!methods) throw new Refusal(404, `There is no route ${oneLine(path, 100)}. The API is under /api/workspace.`)
    const handler = methods[request.method ?? '']
    if (handler) return handler({ id, request, response })
    response.setHeader('allow', Object.keys(methods).join(', '))
    throw new Refusal(405, `This route takes ${Object.keys(methods).join(' or ')}.`)
  }

  /** Stops every open round, and begins no more. */
  async close(): Promise<void> {
    this.#isClosing = true
    await Promise.all([...this.#open.values()].map((round) => round.stop()))
  }

  #list(): object {
    return { workspaces: this.#backend.store.list().map((entry) => ({ ...entry, busy: this.#open.has(entry.id) })) }
  }

  async #create(request: IncomingMessage): Promise<object> {
    const { project, redact, store } = this.#backend
    const { name, report_skills } = await readBody(request, createSchema, '{"name": "…"}')
    const skills = report_skills ? skillHashes(project) : undefined
    return { id: store.create(oneLine(redact(name), 100), skills), skills }
  }

  async #addSource({ id, request }: Exchange): Promise<object> {
    const { redact, store } = this.#backend
    const { type, issue_id } = await readBody(request, sourceSchema, '{"type": "jira", "issue_id": "…"}')
    const source = { type, issue_id: redact(issue_id), status: 'preparing' } as const
    store.update(id, ({ sources }) => ({
      sources: [...sources.filter((other) => other.issue_id !== source.issue_id), source],
    }))
    return source
  }

  /** Autopilot fetches what it needs with its tools, so a source has nothing to wait for. */
  #prepare(id: string): object {
    this.#backend.store.update(id, ({ sources }) => ({
      sources: sources.map((source) => ({ ...source, status: 'ready' })),
    }))
    return {}
  }

  async #chat({ id, request, response }: Exchange): Promise<undefined> {
    const { message, detach } = await readBody(request, chatSchema, '{"message": "…"}')
    if (this.#isClosing) throw new Refusal(503, 'The server is shutting down. Start it again.')
    this.#requireIdle(id)
    const round = new OpenRound(this.#backend, id, message)
    this.#open.set(id, round)
    response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' })
    const keepAlive = (): boolean => response.write(': keep-alive\n\n')
    keepAlive()
    const timer = setInterval(keepAlive, KEEP_ALIVE_MS)
    if (!detach) response.once('close', () => round.stop())
    await round.run((event) => response.write(`data: ${JSON.stringify(event)}\n\n`))
    clearInterval(timer)
    this.#open.delete(id)
    response.end()
  }

  #messages(id: string): object {
    const open = this.#open.get(id)
    const rounds = open?.rounds() ?? this.#backend.store.read(id).rounds
    return { messages: rounds.flatMap(messagesOf), ...(open && { busy: true }) }
  }

  /** A cleared workspace is how an edited skill is tried again, so it no longer vouches for the old ones. */
  #clear(id: string): object {
    this.#requireIdle(id)
    this.#backend.store.update(id, () => ({ rounds: [], skills: undefined }))
    return {}
  }

  async #stop(id: string): Promise<object> {
    const open = this.#open.get(id)
    if (open) await open.stop()
    else this.#backend.store.read(id)
    return { stopped: Boolean(open) }
  }

  #requireIdle(id: string): void {
    if (!this.#open.has(id)) return
    throw new Refusal(409, `The agent is busy with a previous request. Wait, or POST /api/workspace/${id}/stop.`)
  }
}
