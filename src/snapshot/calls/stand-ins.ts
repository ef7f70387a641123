import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'
import path from 'node:path'
import readline from 'node:readline'
import { z } from 'zod'
import { type McpServer, realServer } from '../../sandbox/toolset.ts'
import { packageFile } from '../../system/files/walk.ts'
import { forShell } from '../../system/text/escape.ts'
import { unpack } from '../../transcript/reading/rows.ts'
import type { SnapshotContext, Visit } from '../visit.ts'
import type { Capture } from './capture.ts'
import { type Line, serveCommand } from './commands.ts'
import type { FrozenCalls, Turns } from './frozen-calls.ts'
import type { Address, Hello, Report } from './protocol.ts'
import type { RealServer } from './real-server.ts'

/** All that is needed to answer one visit's stand-ins. */
export interface Desk {
  context: SnapshotContext
  visit: Visit
  calls: FrozenCalls
  turns: Turns
  capture?: Capture
  /** What the agent was sent. A program that inherits that as its input was given none. */
  messages: ReadonlySet<string>
  /** The addresses of the Prometheus that was frozen, and of its samples. */
  samples?: { real: string; frozen: string }
}

interface Wanted {
  commands: readonly string[]
  servers: readonly string[]
  /** The variables of a server that is started to be captured. */
  realEnv: Record<string, string>
}

const greeting = { token: z.string(), name: z.string() }
const hello: z.ZodType<Hello> = z.discriminatedUnion('kind', [
  z.object({ ...greeting, kind: z.literal('mcp') }),
  z.object({ ...greeting, kind: z.literal('command'), args: z.array(z.string()), cwd: z.string() }),
])
const report: z.ZodType<Report> = z.object({
  input: z.string().optional(),
  output: z
    .object({ exitCode: z.int(), stdout: z.string(), stderr: z.string(), errorsFirst: z.boolean().optional() })
    .optional(),
})

/** Leaves what follows that line on the socket, for whoever speaks next. */
async function firstLine(socket: net.Socket): Promise<string> {
  const chunks: Buffer[] = []
  for (;;) {
    const chunk: Buffer | null = socket.read()
    const end = chunk?.indexOf('\n') ?? -1
    if (!chunk) await once(socket, 'readable')
    else if (end < 0) chunks.push(chunk)
    else {
      socket.unshift(chunk.subarray(end + 1))
      return Buffer.concat([...chunks, chunk.subarray(0, end)]).toString()
    }
  }
}

function lineOn(socket: net.Socket): Line {
  const lines = readline
    .createInterface({ input: socket })
    .on('error', () => {})
    [Symbol.asyncIterator]()
  return {
    send: (order) => void socket.write(`${JSON.stringify(order)}\n`),
    // A stand-in that was killed reports nothing.
    receive: async () => report.safeParse(unpack((await lines.next().catch(() => undefined))?.value)).data ?? {},
  }
}

/** Starts each real server, and captures its tools. One that does not start is a fault only where its tools are not held. */
async function startServers(desk: Desk, { servers, realEnv }: Wanted): Promise<Map<string, RealServer>> {
  const [{ connectServer }, { captureLists, notCaptured }] = await Promise.all([
    import('./real-server.ts'),
    import('./mcp.ts'),
  ])
  const { root, settings, env } = desk.context.project
  const started = new Map<string, RealServer>()
  const start = async (name: string): Promise<void> => {
    try {
      const real = await connectServer(realServer(name, settings.tools, env), {
        cwd: root,
        env: realEnv,
        timeoutSeconds: settings.timeout,
      })
      desk.visit.atEnd(real.close)
      started.set(name, real)
      await captureLists(name, real, desk)
    } catch (error) {
      notCaptured(`The MCP server ${name} did not start`, error, desk)
    }
  }
  await Promise.all(servers.map(start))
  return started
}

/** Puts a stand-in in the visit's folder for each program and server, and answers them until the visit ends. */
export async function openStandIns(
  desk: Desk,
  wanted: Wanted,
): Promise<{ bin: string; mcp: Record<string, McpServer> }> {
  const { visit } = desk
  const token = randomUUID()
  const real = desk.capture && wanted.servers.length ? await startServers(desk, wanted) : undefined

  async function serve(socket: net.Socket): Promise<void> {
    const said = hello.safeParse(unpack(await firstLine(socket).catch(() => ''))).data
    if (said?.token !== token) return void socket.destroy()
    if (said.kind === 'mcp' && wanted.servers.includes(said.name))
      return (await import('./mcp.ts')).serveMcp(said.name, socket, desk, real?.get(said.name))
    if (said.kind === 'command' && wanted.commands.includes(said.name))
      await serveCommand(said.name, said.args, said.cwd, lineOn(socket), desk)
    socket.end()
  }

  const server = net.createServer((socket) => {
    serve(socket.on('error', () => {})).catch((error: unknown) => {
      visit.failed(error)
      socket.destroy()
    })
  })
  const address: Address = { port: await visit.listen(server), token }
  visit.write('address.json', JSON.stringify(address))
  const script = visit.write(
    'stand-in.mjs',
    fs.readFileSync(packageFile('dist/src/snapshot/calls/stand-in.js'), 'utf8'),
  )
  const start = [process.execPath, script].map(forShell).join(' ')
  const bin = path.join(visit.folder, 'bin')
  fs.mkdirSync(bin)
  for (const name of wanted.commands)
    visit.write(`bin/${name}`, `#!/bin/sh\nexec ${start} command ${name} "$@"\n`, 0o700)
  const servers = wanted.servers.map((name) => [
    name,
    { command: process.execPath, args: [script, 'mcp', name], env: {} },
  ])
  return { bin, mcp: Object.fromEntries(servers) }
}
