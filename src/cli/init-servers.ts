// The MCP servers that a project has set up for its clients, as `tools.mcp`. replayer.yaml is committed, so no value of a
// variable or header is ever copied, and in doubt a server is left out.
import path from 'node:path'
import { parse as parseToml } from 'smol-toml'
import stripJsonComments from 'strip-json-comments'
import { z } from 'zod'
import { type McpSettings, toolsSettings } from '../config/tools-settings.ts'
import { readText } from '../system/files/read.ts'
import type { Redact } from '../system/redact/redact.ts'
import { oneLine } from '../system/text/shorten.ts'

/** Each client's file, and its key for the servers. */
const FILES: Record<string, string> = {
  '.mcp.json': 'mcpServers',
  '.codex/config.toml': 'mcp_servers',
  '.gemini/settings.json': 'mcpServers',
  'opencode.json': 'mcp',
  'opencode.jsonc': 'mcp',
}

const word = z.union([z.string(), z.number().transform(String)])
const table = z.record(z.string(), z.unknown())
/** All four clients' keys. */
const entrySchema = z.object({
  enabled: z.boolean().optional(),
  disabled: z.boolean().optional(),
  type: z.string().optional(),
  command: z.union([z.string(), z.array(word)]).optional(),
  args: z.array(word).default([]),
  cwd: z.string().default('.'),
  env: table.optional(),
  environment: table.optional(),
  env_vars: z.array(z.string()).default([]),
  url: z.string().optional(),
  httpUrl: z.string().optional(),
  headers: table.optional(),
  http_headers: table.optional(),
  env_http_headers: table.optional(),
  bearer_token_env_var: z.string().optional(),
  includeTools: z.unknown().optional(),
  excludeTools: z.unknown().optional(),
  enabled_tools: z.unknown().optional(),
  disabled_tools: z.unknown().optional(),
})
type Entry = z.infer<typeof entrySchema>

const REFERENCE = /\$\{?([A-Za-z_]\w*)(?::-[^}]*)?\}?|\{(?:env|file):([^}]+)\}/
/** A key of no known shape. */
const OPAQUE = /(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{16,}|[\da-f]{8}(?:-[\da-f]{4}){3}/i
const SECRET_FLAG =
  /(?:^|\s)-[\w-]*(?:key|token|secret|pass\w*|pwd?|\bpat|cred\w*|cookie|bearer|auth|header|dsn)(?:[ =]|$)/i
/** A variable's value, a password as mysql takes it, or an address with a user, a query or a key for a path. */
const INLINE_VALUE =
  /(?:^|[\s=])[A-Z][A-Z\d_]+=\S|(?<!npx(?: -y)?) -p(?! ?[\d:.]+(?: |$))|:\/\/(?:[^/\s]*@|\S*\?|\S*\/(?=[\w-]*[A-Z\d])[\w=-]{20})/

/** The server; or why it cannot be copied. */
function convert(name: string, entry: Entry, redact: Redact): McpSettings | string {
  const address = entry.httpUrl ?? entry.url
  const words = address ? [address] : [entry.command ?? [], entry.args].flat()
  const line = words.join(' ')
  if (REFERENCE.test(line)) return 'its command or address holds a variable, which replayer.yaml does not expand'
  if (redact(line) !== line || [OPAQUE, SECRET_FLAG, INLINE_VALUE].some((sign) => sign.test(line)))
    return 'its command or address may hold a secret'
  if (entry.includeTools ?? entry.excludeTools ?? entry.enabled_tools ?? entry.disabled_tools)
    return 'it is limited to some of its tools, and the agent would get them all'
  if (!address) {
    if (path.normalize(`${entry.cwd}/.`) !== '.') return 'it starts in another folder'
    const env = [...Object.keys({ ...entry.env, ...entry.environment }), ...entry.env_vars]
    return { command: words, ...(env.length > 0 && { env }) }
  }
  if (entry.type === 'sse') return 'it uses SSE, where Streamable HTTP is needed'
  const headers = Object.entries({ ...entry.headers, ...entry.http_headers, ...entry.env_http_headers })
  if (headers.some(([key, value]) => !/^authorization$/i.test(key) || !/^bearer /i.test(String(value))))
    return 'it needs a header other than a bearer token'
  const [, variable, other] = new RegExp(`^bearer (?:${REFERENCE.source})$`, 'i').exec(String(headers[0]?.[1])) ?? []
  const invented = headers.length ? `MCP_${name.toUpperCase().replaceAll('-', '_')}_TOKEN` : undefined
  const tokenEnv = entry.bearer_token_env_var ?? variable ?? other ?? invented
  return { url: address, ...(tokenEnv && { tokenEnv }) }
}

function entriesIn(root: string, file: string): [string, unknown][] | undefined {
  try {
    const text = readText(path.join(root, file))
    if (!text?.trim()) return []
    const parsed = file.endsWith('.toml')
      ? parseToml(text)
      : JSON.parse(stripJsonComments(text, { trailingCommas: true }))
    return Object.entries(table.parse(table.parse(parsed)[FILES[file] ?? ''] ?? {}))
  } catch {
    // A parser's message quotes the file, which may hold secrets.
    return undefined
  }
}

/** Where two files name one server, that among `preferred` wins. `notes` are for the user. */
export function findServers(
  root: string,
  preferred: readonly string[],
  redact: Redact,
): { servers: Record<string, McpSettings>; notes: string[] } {
  const servers: Record<string, McpSettings> = {}
  const notes: string[] = []
  const seen = new Set<string>()
  for (const file of new Set([...preferred.filter((name) => name in FILES), ...Object.keys(FILES)])) {
    const entries = entriesIn(root, file)
    if (!entries) notes.push(`${file} cannot be read, so its MCP servers are left out. Add them under "tools.mcp".`)
    for (const [name, given] of entries ?? []) {
      if (seen.has(name)) continue
      seen.add(name)
      const entry = entrySchema.safeParse(given).data
      if (entry?.enabled === false || entry?.disabled) continue
      const server = entry && convert(name, entry, redact)
      const about = `MCP server ${oneLine(redact(name), 60)} of ${file}`
      if (typeof server === 'string' || !server || !toolsSettings.safeParse({ mcp: { [name]: server } }).success) {
        const why = typeof server === 'string' ? server : 'its name or settings do not fit'
        notes.push(`The ${about} is left out: ${why}. Add it under "tools.mcp" if the agent needs it.`)
        continue
      }
      servers[name] = server
      const needs = [server.env ?? [], server.tokenEnv ?? []].flat()
      const remedy = needs.length ? ` Set ${needs.join(', ')} in .env: no value was copied.` : ''
      notes.push(`The agent gets the ${about}.${remedy}`)
    }
  }
  return { servers, notes }
}
