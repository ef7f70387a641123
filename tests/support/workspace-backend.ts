import { serve } from './server.ts'

export const event = (data) => `data: ${JSON.stringify(data)}\n\n`
export const SSE = { 'content-type': 'text/event-stream' }

export function reply(response, status, value = {}, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers })
  return response.end(typeof value === 'string' ? value : JSON.stringify(value))
}

/** One round as the backend stores it. A call is [name, arguments, status = 'completed', result = 'done']. */
export function storedRound(answer, calls = [], message = 'Diagnose it', round = 0) {
  const uses = calls.map(([name, args = {}, status = 'completed', result = 'done'], index) => ({
    id: `r${round}c${index}`,
    name,
    arguments: args,
    status,
    ...(status !== 'running' && { result }),
  }))
  return [
    { role: 'user', content: message },
    ...(uses.length ? [{ role: 'assistant', content: '', tool_calls: uses }] : []),
    ...(answer === undefined ? [] : [{ role: 'assistant', content: answer }]),
  ]
}

/**
 * An Investibook backend on loopback, for the length of one test.
 * `agent({ message, round, workspace })` returns, or resolves to, { answer, calls?, hang? }. A round that hangs stores
 * its calls, and streams its answer with no end marker.
 * `options.intercept(request, response)` takes a request over by answering it or by returning a truthy value. A request
 * is { method, path, headers, body, workspace, step }, where `step` is its key under `routes:`.
 */
export async function workspaceBackend(agent = (_turn) => ({ answer: 'A stale index.' }), options = {}) {
  const backend = { url: '', seen: [], spaces: { ...options.spaces }, messages: [], mostOpen: 0, stopped: [] }
  let made = 0
  let open = 0

  async function diagnose({ workspace, body: { message } }, response) {
    const round = backend.spaces[workspace].filter(({ role }) => role === 'user').length
    backend.messages.push(message)
    backend.mostOpen = Math.max(backend.mostOpen, ++open)
    response.on('close', () => open--)
    response.writeHead(200, SSE).flushHeaders()
    const { answer, calls = [], hang } = await agent({ message, round, workspace })
    backend.spaces[workspace].push(...storedRound(hang ? undefined : answer, calls, message, round))
    for (const [name] of calls) response.write(event({ type: 'tool_call', name }))
    if (answer) response.write(event({ type: 'text', content: answer }))
    if (!hang) response.end(event({ type: 'done' }))
  }

  const steps = {
    'POST ': 'create',
    'POST sources': 'addSource',
    'POST prepare': 'prepare',
    'GET sources': 'sources',
    'POST chat': 'diagnose',
    'GET messages': 'read',
    'POST stop': 'stop',
    'DELETE messages': 'clear',
  }

  const server = await serve(async (incoming, response) => {
    const { method, path } = incoming
    const [, , , id = '', tail = ''] = path.split('/')
    const workspace = decodeURIComponent(id)
    const step = path.startsWith('/api/workspace') ? steps[`${method} ${tail}`] : undefined
    const request = { ...incoming, workspace, step }
    backend.seen.push(request)
    if ((await options.intercept?.(request, response)) || response.headersSent) return
    if (step === 'create') {
      const created = `ws-${++made}`
      backend.spaces[created] = []
      return reply(response, 201, { id: created, skills: options.skills })
    }
    if (!step || !backend.spaces[workspace]) return reply(response, 404, { detail: 'Nothing is here' })
    if (step === 'diagnose') return diagnose(request, response)
    if (step === 'sources') return reply(response, 200, [{ status: 'ready' }])
    if (step === 'read') return reply(response, 200, { messages: backend.spaces[workspace] })
    if (step === 'stop') backend.stopped.push(workspace)
    if (step === 'clear') backend.spaces[workspace] = []
    reply(response, 200)
  })
  backend.url = server.url
  return backend
}
