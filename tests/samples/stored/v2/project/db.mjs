// A stdio MCP server for real clients. Its one tool, `slowquery`, fails for any column but `decoded_plan`.
import readline from 'node:readline'

const inputSchema = { type: 'object', properties: { column: { type: 'string' } }, required: ['column'] }
const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'db', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'slowquery', description: 'Reads the slow log', inputSchema }] }),
  'tools/call': ({ arguments: { column } }) =>
    column === 'decoded_plan'
      ? { content: [{ type: 'text', text: 'TableFullScan' }] }
      : { content: [{ type: 'text', text: `Unknown column ${column}` }], isError: true },
}

for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  if (id === undefined) continue
  const result = METHODS[method]?.(params)
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } }
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }))
}
