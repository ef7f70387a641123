import { type LocalServer, listen, localApp } from '../../system/local-server.ts'
import { webPage } from '../../system/web-page.ts'
import type { Backend } from './open-round.ts'
import { addWorkspaceRoutes, type WritePostmortem } from './workspace-routes.ts'
import { WorkspaceStore } from './workspace-store.ts'

interface ServerOptions extends Omit<Backend, 'store'> {
  token: string
  port: number
  warn(text: string): void
  writePostmortem: WritePostmortem
}

/** Serves the chat page and the workspace API on loopback. Closing it stops the open rounds, and stores them. */
export async function startServer({
  token,
  port,
  warn,
  writePostmortem,
  ...backend
}: ServerOptions): Promise<LocalServer> {
  const app = localApp({
    page: webPage('chat', { title: 'Autopilot', isServed: true }),
    token,
    tokenAdvice: "Send the server's INVESTIBOOK_TOKEN, or the token in the link that it printed, as a bearer token.",
    redact: backend.redact,
  })
  const store = new WorkspaceStore(backend.project.root, warn)
  const stopRounds = addWorkspaceRoutes(app, { ...backend, store }, writePostmortem)
  const { url, close } = await listen(app, port)
  return { url, close: () => stopRounds().then(close) }
}
