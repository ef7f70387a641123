import http from 'node:http'
import { onTestFinished } from 'vitest'

function parsed(text) {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

/**
 * A loopback server for the length of one test. `handler(request, response)` gets { method, path, headers, body }, with
 * JSON parsed, and Node's response with `json(status, value, headers)` added. `seen` holds the requests.
 */
export async function serve(handler) {
  const seen = []
  const server = http.createServer(async (incoming, response) => {
    let text = ''
    for await (const chunk of incoming.setEncoding('utf8')) text += chunk
    const request = { method: incoming.method, path: incoming.url, headers: incoming.headers, body: parsed(text) }
    seen.push(request)
    const json = (status, value, headers = {}) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value))
    await handler(request, Object.assign(response, { json }))
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  const close = () => new Promise((resolve) => server.close(() => resolve(undefined)).closeAllConnections())
  onTestFinished(close)
  return { url: `http://127.0.0.1:${server.address().port}`, seen, close }
}
