import type { IncomingMessage, ServerResponse } from 'node:http'
import { z } from 'zod'
import { oneLine } from '../../system/text/shorten.ts'
import { messagesOf } from './messages.ts'
import { type Backend, type OpenRound, openRound, skillHashes } from './open-round.ts'
import { Refusal, readBody } from './request.ts'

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

interface Routes {
  answer(path: string, request: IncomingMessage, response: ServerResponse): Promise<object | undefined>
  /** Stops every open round, and begins no more. */
  close(): Promise<void>
}

/** The workspace API. */
export function workspaceRoutes(backend: Backend): Routes {
  const { project, redact, store } = backend
  const open = new Map<string, OpenRound>()
  let isClosing = false

  function requireIdle(id: string): void {
    if (!open.has(id)) return
    throw new Refusal(409, `The agent is busy with a previous request. Wait, or POST /api/workspace/${id}/stop.`)
  }

  async function chat({ id, request, response }: Exchange): Promise<undefined> {
    const { message, detach } = await readBody(request, chatSchema, '{"message": "…"}')
    if (isClosing) throw new Refusal(503, 'The server is shutting down. Start it again.')
    requireIdle(id)
    const round = openRound(backend, id, message)
    open.set(id, round)
    response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' })
    const keepAlive = (): boolean => response.write(': keep-alive\n\n')
    keepAlive()
    const timer = setInterval(keepAlive, KEEP_ALIVE_MS)
    if (!detach) response.once('close', () => round.stop())
    await round.run((event) => response.write(`data: ${JSON.stringify(event)}\n\n`))
    clearInterval(timer)
    open.delete(id)
    response.end()
  }

  const routes: Record<string, Record<string, Handler>> = {
    '': {
      GET: () => ({ workspaces: store.list().map((entry) => ({ ...entry, busy: open.has(entry.id) })) }),
      async POST({ request }): Promise<object> {
        const { name, report_skills } = await readBody(request, createSchema, '{"name": "…"}')
        const skills = report_skills ? skillHashes(project) : undefined
        return { id: store.create(oneLine(redact(name), 100), skills), skills }
      },
    },
    '/ID/sources': {
      GET: ({ id }) => store.read(id).sources,
      async POST({ id, request }): Promise<object> {
        const { type, issue_id } = await readBody(request, sourceSchema, '{"type": "jira", "issue_id": "…"}')
        const source = { type, issue_id: redact(issue_id), status: 'preparing' } as const
        store.update(id, ({ sources }) => ({
          sources: [...sources.filter((other) => other.issue_id !== source.issue_id), source],
        }))
        return source
      },
    },
    '/ID/prepare': {
      // Autopilot fetches what it needs with its tools, so a source has nothing to wait for.
      POST({ id }): object {
        store.update(id, ({ sources }) => ({ sources: sources.map((source) => ({ ...source, status: 'ready' })) }))
        return {}
      },
    },
    '/ID/chat': { POST: chat },
    '/ID/messages': {
      GET({ id }): object {
        const rounds = open.get(id)?.rounds() ?? store.read(id).rounds
        return { messages: rounds.flatMap(messagesOf), ...(open.has(id) && { busy: true }) }
      },
      // A cleared workspace is how an edited skill is tried again, so it no longer vouches for the old ones.
      DELETE({ id }): object {
        requireIdle(id)
        store.update(id, () => ({ rounds: [], skills: undefined }))
        return {}
      },
    },
    '/ID/stop': {
      async POST({ id }): Promise<object> {
        const round = open.get(id)
        if (round) await round.stop()
        else store.read(id)
        return { stopped: Boolean(round) }
      },
    },
  }

  return {
    async answer(path, request, response): Promise<object | undefined> {
      const [found, id = '', part] = /^\/api\/workspace(?:\/([^/]+)\/([a-z]+))?\/?$/.exec(path) ?? []
      const methods = found && routes[part ? `/ID/${part}` : '']
      if (!methods) throw new Refusal(404, `There is no route ${oneLine(path, 100)}. The API is under /api/workspace.`)
      const handler = methods[request.method ?? '']
      if (handler) return handler({ id, request, response })
      response.setHeader('allow', Object.keys(methods).join(', '))
      throw new Refusal(405, `This route takes ${Object.keys(methods).join(' or ')}.`)
    },
    async close(): Promise<void> {
      isClosing = true
      await Promise.all([...open.values()].map((round) => round.stop()))
    },
  }
}
