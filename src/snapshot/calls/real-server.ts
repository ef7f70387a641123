import { Client, SSEClientTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { z } from 'zod'
import type { McpServer } from '../../sandbox/toolset.ts'
import { httpFetch } from '../../system/http.ts'
import { type Fields, listed, textOf } from '../../transcript/reading/rows.ts'
import type { Book } from './book.ts'

const MOST_PAGES = 100
const anyResult = z.custom<Fields>((value) => typeof value === 'object' && value !== null)

/** An MCP server that is being captured. */
export interface RealServer {
  listing: NonNullable<Book['server']>
  ask(method: string, params: Fields): Promise<Fields>
  close(): Promise<void>
}

export interface Launch {
  cwd: string
  env: Record<string, string>
  timeoutSeconds: number
}

function transportTo(server: McpServer, { cwd, env }: Launch): Parameters<Client['connect']>[0] {
  if ('command' in server)
    return new StdioClientTransport({ ...server, cwd, env: { ...env, ...server.env }, stderr: 'pipe' })
  const [url, options] = [new URL(server.url), { fetch: httpFetch, requestInit: { headers: server.headers } }]
  return url.pathname.endsWith('/sse')
    ? new SSEClientTransport(url, options)
    : new StreamableHTTPClientTransport(url, options)
}

export async function connectServer(server: McpServer, launch: Launch): Promise<RealServer> {
  const client = new Client({ name: 'vitest-replayer', version: '1' })
  const transport = transportTo(server, launch)
  const ask = (method: string, params: Fields): Promise<Fields> =>
    client.request({ method, params }, anyResult, { timeout: launch.timeoutSeconds * 1000 })
  let complaints = ''
  if (transport instanceof StdioClientTransport)
    transport.stderr?.on('data', (text) => (complaints = `${complaints}${text}`.slice(-4000)))
  try {
    await client.connect(transport)
    const { tools: hasTools, resources, prompts } = client.getServerCapabilities() ?? {}
    const tools: Fields[] = []
    for (let [pages, cursor]: [number, string?] = [0]; hasTools && pages < MOST_PAGES && (!pages || cursor); pages++) {
      const page = await ask('tools/list', cursor ? { cursor } : {})
      tools.push(...listed(page, 'tools'))
      cursor = textOf(page.nextCursor)
    }
    const instructions = client.getInstructions()
    const about = {
      ...(instructions && { instructions }),
      ...(resources && { resources: true }),
      ...(prompts && { prompts: true }),
    }
    return { listing: { about, tools }, ask, close: () => client.close() }
  } catch (error) {
    await client.close()
    throw complaints.trim() ? new Error(complaints.trim(), { cause: error }) : error
  }
}
