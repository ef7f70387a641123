import http from 'node:http'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'

/** An Investibook backend on loopback whose streams are silent for `silenceMs`, and then end well. */
export async function slowBackend(silenceMs) {
  const conversations = []
  const counts = { open: 0, mostOpen: 0, finished: 0 }
  const server = http.createServer(async (request, response) => {
    const [, , , id, route] = request.url.split('/')
    const reply = (value) => response.setHeader('content-type', 'application/json').end(JSON.stringify(value))
    if (id === undefined) return reply({ id: String(conversations.push([]) - 1) })
    if (route === 'sources') return reply([{ status: 'ready' }])
    if (route === 'messages') return reply({ messages: conversations[id] })
    if (route !== 'chat') return reply({})
    const { message } = await json(request)
    counts.mostOpen = Math.max(counts.mostOpen, ++counts.open)
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders()
    await sleep(silenceMs, undefined, { ref: false })
    conversations[id].push({ role: 'user', content: message }, { role: 'assistant', content: 'A stale index.' })
    counts.open--
    counts.finished++
    response.end('data: {"type":"done"}\n\n')
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  return { url: `http://127.0.0.1:${server.address().port}`, counts, close: () => server.close().closeAllConnections() }
}
