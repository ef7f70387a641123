import { once } from 'node:events'
import http, { type IncomingMessage, type ServerResponse } from 'node:http'
import path from 'node:path'
import { messageOf, ReplayerError, systemCode } from '../../system/errors.ts'
import { requireText } from '../../system/files/read.ts'
import { packageFile } from '../../system/files/walk.ts'
import type { Backend } from './open-round.ts'
import { LOOPBACK, Refusal, requireOwnOrigin, requireToken } from './request.ts'
import { workspaceRoutes } from './workspace-routes.ts'
import { WorkspaceStore } from './workspace-store.ts'

interface ServerOptions extends Omit<Backend, 'store'> {
  token: string
  port: number
  warn(text: string): void
}

interface ChatServer {
  url: string
  /** Stops the open rounds, stores them, and ends. */
  close(): Promise<void>
}

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
}
const ASSETS = new Map([
  ['/', 'chat/index.html'],
  ...['theme.css', 'chat/chat.css', 'chat/main.js', 'chat/api.js', 'chat/conversation.js', 'report/elements.js'].map(
    (name) => [`/${name}`, name] as const,
  ),
])
const TYPES: Record<string, string> = { '.html': 'text/html', '.css': 'text/css', '.js': 'text/javascript' }

function reply(response: ServerResponse, status: number, text: string, type = 'application/json'): void {
  response.writeHead(status, { 'content-type': `${type}; charset=utf-8` }).end(text)
}

/** Serves the chat page and the workspace API on loopback. */
export async function startServer({ project, redact, token, port, publish, warn }: ServerOptions): Promise<ChatServer> {
  const routes = workspaceRoutes({ project, redact, publish, store: new WorkspaceStore(project.root, warn) })

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value)
    requireOwnOrigin(request)
    const [route = ''] = (request.url ?? '').split('?')
    const asset = ['GET', 'HEAD'].includes(request.method ?? '') && ASSETS.get(route)
    if (asset) reply(response, 200, requireText(packageFile('assets', asset)), TYPES[path.extname(asset)])
    else if (route === '/favicon.ico') response.writeHead(204).end()
    else {
      requireToken(request, token)
      const value = await routes.answer(route, request, response)
      if (value) reply(response, 200, JSON.stringify(value))
    }
  }

  const server = http.createServer((request, response) => {
    answer(request, response).catch((error: unknown) => {
      const status = error instanceof Refusal ? error.status : 500
      if (response.headersSent) return response.destroy()
      if (status === 401) response.setHeader('www-authenticate', 'Bearer')
      return reply(response, status, JSON.stringify({ error: redact(messageOf(error)) }))
    })
  })
  try {
    await once(server.listen(port, LOOPBACK), 'listening')
  } catch (error) {
    const cause = systemCode(error) === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${messageOf(error)})`
    throw new ReplayerError(`Port ${port} ${cause}. Choose another with --port, or a free one with --port 0.`)
  }
  const address = server.address()
  return {
    url: `http://${LOOPBACK}:${address && typeof address === 'object' ? address.port : port}`,
    async close(): Promise<void> {
      await routes.close()
      await once(server.close(), 'close', { signal: AbortSignal.timeout(500) }).catch(() =>
        server.closeAllConnections(),
      )
    },
  }
}
