// node mcp-client.mjs SERVER [TOOL ARGUMENTS]…: calls the tools of a server in REPLAYER_MCP_CONFIG, and prints a line
// of JSON for each. With no tool, it lists them.
import { spawn } from 'node:child_process'
import fs from 'node:fs'
import readline from 'node:readline'

const [name, ...calls] = process.argv.slice(2)
const { command, args, env } = JSON.parse(fs.readFileSync(process.env.REPLAYER_MCP_CONFIG, 'utf8')).mcpServers[name]
const server = spawn(command, args, { env: { ...process.env, ...env }, stdio: ['pipe', 'pipe', 'ignore'] })
const lines = readline.createInterface({ input: server.stdout })[Symbol.asyncIterator]()
const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
let count = 0

async function ask(method, params) {
  send({ id: ++count, method, params })
  for (;;) {
    const { id, result, error } = JSON.parse((await lines.next()).value)
    if (id === count) return JSON.stringify(result ?? error)
  }
}

await ask('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } })
send({ method: 'notifications/initialized' })
if (!calls.length) console.log(await ask('tools/list', {}))
for (let at = 0; at < calls.length; at += 2)
  console.log(
    await ask('tools/call', { name: calls[at], arguments: JSON.parse(calls[at + 1]), _meta: { pid: process.pid } }),
  )
server.stdin.end()
