import { streamSSE } from 'hono/streaming'
import { z } from 'zod'
import { type LocalApp, Refusal, readBody } from '../../system/local-server.ts'
import { oneLine } from '../../system/text/shorten.ts'
import type { Transcript } from '../../transcript/transcript.ts'
import { messagesOf } from './messages.ts'
import { type Backend, type OpenRound, openRound, skillHashes } from './open-round.ts'

const KEEP_ALIVE_MS = 10_000

const filled = z.string().regex(/\S/, 'it is empty')
const createSchema = z.object({ name: z.string().default(''), report_skills: z.boolean().default(true) })
const sourceSchema = z.object({ type: z.literal('jira'), issue_id: z.string().min(1).max(200) })
const chatSchema = z.object({ message: filled, detach: z.boolean().default(false), retry: z.boolean().default(false) })
const postmortemSchema = z.object({
  case: filled,
  rounds: z.int().min(1),
  answer: z.string().optional(),
  complaint: z.string().default(''),
})

/** Makes a conversation the incident of a new case, and says what it wrote. */
export type WritePostmortem = (
  id: string,
  transcript: Transcript,
  complaint: string,
) => Promise<{ files: string[]; notes: string[] }>

/** Adds the workspace API. The function that it returns stops every open round, and lets no more begin. */
export function addWorkspaceRoutes(
  app: LocalApp,
  backend: Backend,
  writePostmortem: WritePostmortem,
): () => Promise<void> {
  const { project, redact, store } = backend
  const api = app.basePath('/api/workspace')
  const open = new Map<string, OpenRound>()
  const nameOf = (text: string): string => oneLine(redact(text), 100)
  let isClosing = false

  function requireIdle(id: string): string {
    if (!open.has(id)) return id
    throw new Refusal(409, `The agent is busy with a previous request. Wait, or POST /api/workspace/${id}/stop.`)
  }

  api.get('/', (c) => c.json({ workspaces: store.list().map((entry) => ({ ...entry, busy: open.has(entry.id) })) }))

  api.post('/', async (c) => {
    const { name, report_skills } = await readBody(c, createSchema, '{"name": "…"}')
    const skills = report_skills ? skillHashes(project) : undefined
    return c.json({ id: store.create(nameOf(name), skills), skills })
  })

  api.delete('/:id', async (c) => {
    const id = c.req.param('id')
    await open.get(id)?.stop()
    store.remove(id)
    return c.json({})
  })

  api.put('/:id/name', async (c) => {
    const name = nameOf((await readBody(c, z.object({ name: filled }), '{"name": "…"}')).name)
    store.update(c.req.param('id'), () => ({ name }))
    return c.json({ name })
  })

  api.get('/:id/sources', (c) => c.json(store.read(c.req.param('id')).sources))

  api.post('/:id/sources', async (c) => {
    const { type, issue_id } = await readBody(c, sourceSchema, '{"type": "jira", "issue_id": "…"}')
    const source = { type, issue_id: redact(issue_id), status: 'preparing' } as const
    store.update(c.req.param('id'), ({ sources }) => ({
      sources: [...sources.filter((other) => other.issue_id !== source.issue_id), source],
    }))
    return c.json(source)
  })

  // Autopilot fetches what it needs with its tools, so a source has nothing to wait for.
  api.post('/:id/prepare', (c) => {
    store.update(c.req.param('id'), ({ sources }) => ({
      sources: sources.map((source) => ({ ...source, status: 'ready' })),
    }))
    return c.json({})
  })

  api.post('/:id/chat', async (c) => {
    const { message, detach, retry } = await readBody(c, chatSchema, '{"message": "…"}')
    if (isClosing) throw new Refusal(503, 'The server is shutting down. Start it again.')
    const id = requireIdle(c.req.param('id'))
    const round = openRound(backend, id, message, retry)
    open.set(id, round)
    if (!detach) c.env.outgoing.once('close', () => round.stop())
    return streamSSE(c, async (stream) => {
      let sent: Promise<unknown> = stream.write(': keep-alive\n\n')
      const timer = setInterval(() => stream.write(': keep-alive\n\n'), KEEP_ALIVE_MS)
      await round.run((event) => {
        sent = stream.write(`data: ${JSON.stringify(event)}\n\n`)
      })
      clearInterval(timer)
      open.delete(id)
      await sent
    })
  })

  api.get('/:id/messages', (c) => {
    const id = c.req.param('id')
    const rounds = open.get(id)?.rounds() ?? store.read(id).rounds
    const body: object = { messages: rounds.flatMap(messagesOf), ...(open.has(id) && { busy: true }) }
    return c.json(body)
  })

  // A cleared workspace is how an edited skill is tried again, so it no longer vouches for the old ones.
  api.delete('/:id/messages', (c) => {
    store.update(requireIdle(c.req.param('id')), () => ({ rounds: [], skills: undefined }))
    return c.json({})
  })

  api.post('/:id/stop', async (c) => {
    const round = open.get(c.req.param('id'))
    if (round) await round.stop()
    else store.read(c.req.param('id'))
    return c.json({ stopped: Boolean(round) })
  })

  api.post('/:id/postmortem', async (c) => {
    const asked = await readBody(c, postmortemSchema, '{"case": "INC-1", "rounds": 1}')
    const upTo = store.read(c.req.param('id')).rounds.slice(0, asked.rounds)
    if (upTo.length < asked.rounds || !upTo.at(-1)?.answer)
      throw new Refusal(400, 'That round has no answer to review.')
    if (asked.answer !== undefined && asked.answer !== upTo.at(-1)?.answer?.text)
      throw new Refusal(409, 'This chat has changed meanwhile, and no longer has that answer.')
    const rounds = upTo.filter(({ answer }) => answer).map(({ message, steps, answer }) => ({ message, steps, answer }))
    const transcript = { showsCalls: true, model: project.settings.agent?.model, rounds }
    return c.json(await writePostmortem(asked.case.trim(), transcript, asked.complaint))
  })

  return async () => {
    isClosing = true
    await Promise.all([...open.values()].map((round) => round.stop()))
  }
}
