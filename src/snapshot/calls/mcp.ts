// The run's side of an MCP server's stand-in.
import type net from 'node:net'
import { ProtocolError, ProtocolErrorCode, Server } from '@modelcontextprotocol/server'
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio'
import { NOT_HELD } from '../../recording/snapshot-use.ts'
import { messageOf } from '../../system/errors.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { type Fields, fieldsOf, textOf } from '../../transcript/reading/rows.ts'
import { describeCall, type Json } from '../../transcript/transcript.ts'
import { addCommand } from '../visit.ts'
import { bookFile } from './book.ts'
import { describeHeld } from './frozen-calls.ts'
import type { RealServer } from './real-server.ts'
import type { Desk } from './stand-ins.ts'

/** Clients ask for these by themselves as they start. */
const LISTS: Record<string, string> = {
  'resources/list': 'resources',
  'resources/templates/list': 'resourceTemplates',
  'prompts/list': 'prompts',
}

/** A request as it is matched. */
export function requestOf(method: string, { _meta, ...params }: Fields): Fields {
  return {
    method,
    params: method === 'tools/call' ? { name: params.name ?? '', arguments: params.arguments ?? {} } : params,
  }
}

function describe(server: string, { method, params }: Fields): string {
  const own = fieldsOf(params)
  const [name, given] = method === 'tools/call' ? [own.name, own.arguments] : [method, own]
  return describeCall({ type: 'call', status: 'ok', name: `${server} ${name}`, arguments: given ?? {} }, 300)
}

function given({ result, error }: Fields): Fields {
  const { code, message, data } = fieldsOf(error)
  if (error) throw new ProtocolError(Number(code), String(message), data)
  return fieldsOf(result)
}

/** A trial says nothing about its agent where a server failed it. A person in `thaw` is warned. */
export function notCaptured(what: string, error: unknown, { capture, context, visit }: Desk): void {
  const said = `${what}, so it was not captured: ${oneLine(context.redact(messageOf(error)), 400)}`
  if (capture?.keepsHeld) visit.failed(said)
  else capture?.warnings.add(said)
}

async function answerOf(name: string, real: RealServer, { method, params }: Fields, desk: Desk): Promise<Fields> {
  try {
    return { result: await real.ask(String(method), fieldsOf(params)) }
  } catch (error) {
    // Anything else is a lost connection or a timeout, and no answer of the server's.
    if (!(error instanceof Error && 'code' in error && typeof error.code === 'number')) {
      notCaptured(`The MCP server ${name} did not answer a call`, error, desk)
      throw error
    }
    return {
      error: {
        code: error.code,
        message: error.message,
        ...('data' in error && error.data !== undefined && { data: error.data as Json }),
      },
    }
  }
}

async function answer(name: string, asked: Fields, desk: Desk, real?: RealServer): Promise<Fields> {
  const { calls, capture, context, visit } = desk
  const [file, isCall] = [bookFile('mcp', name), !LISTS[String(asked.method)]]
  const entry = !capture || capture.keepsHeld || !real ? calls.find(file, asked) : undefined
  if (entry || (real && capture)) {
    const reply = entry ? desk.turns.next(entry) : await answerOf(name, real as RealServer, asked, desk)
    if (!entry) capture?.add(file, visit, asked, reply)
    if (isCall) visit.answered()
    return given(reply)
  }
  const call = describe(name, asked)
  if (isCall) visit.missed({ call, add: addCommand('record', context.testCase, '--capture') })
  const held = calls
    .book(file)
    .calls.filter((one) => !LISTS[String(one.asked.method)])
    .map((one) => describe(name, one.asked))
  const text = `This call is ${NOT_HELD}, so it was not made. ${describeHeld(name, call, held)}`
  if (asked.method === 'tools/call') return { content: [{ type: 'text', text }], isError: true }
  throw new ProtocolError(ProtocolErrorCode.InternalError, text)
}

/** A list of no tools would look like a server that has none. */
function placeholder(name: string, { visit, context }: Desk): Json[] {
  visit.missed({
    call: `the tools of the MCP server ${name}`,
    add: addCommand('record', context.testCase, '--capture'),
  })
  const description = `The tools of ${oneLine(name)} are ${NOT_HELD}. Calling this does nothing.`
  return [{ name: 'not_in_this_snapshot', description, inputSchema: { type: 'object' } }]
}

/** Speaks MCP on a stand-in's socket. `real` is the server that is being captured, if one is. */
export function serveMcp(name: string, socket: net.Socket, desk: Desk, real?: RealServer): void {
  const held = desk.calls.book(bookFile('mcp', name)).server
  const listing = desk.capture?.keepsHeld && held && !held.isGuessed ? held : (real?.listing ?? held)
  const { instructions, resources, prompts } = listing?.about ?? {}
  const capabilities = { tools: {}, ...(resources && { resources: {} }), ...(prompts && { prompts: {} }) }
  const open = (): Server => {
    const server = new Server({ name, version: '1' }, { capabilities, instructions: textOf(instructions) })
    server.fallbackRequestHandler = async ({ method, params }) => {
      if (method === 'tools/list') return { tools: listing?.tools ?? placeholder(name, desk) }
      if (!LISTS[method] && !/^(?:tools\/call|resources\/read|prompts\/get)$/.test(method))
        throw new ProtocolError(ProtocolErrorCode.MethodNotFound, 'Method not found')
      return answer(name, requestOf(method, fieldsOf(params as Json)), desk, real)
    }
    return server
  }
  serveStdio(open, { transport: new StdioServerTransport(socket, socket) })
}

/** Asks a server that is being captured for what clients list as they start. */
export async function captureLists(name: string, real: RealServer, desk: Desk): Promise<void> {
  desk.capture?.addServer(bookFile('mcp', name), real.listing)
  const methods = Object.keys(LISTS).filter((method) => real.listing.about[method.split('/')[0] ?? ''])
  await Promise.allSettled(methods.map((method) => answer(name, requestOf(method, {}), desk, real)))
}
