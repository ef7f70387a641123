import type { Env } from '../config/project.ts'
import type { McpSettings, ToolsSettings } from '../config/tools-settings.ts'
import { ReplayerError } from '../system/errors.ts'

/** An MCP server, ready to be started or reached. Its variables and headers may hold credentials. */
export type McpServer =
  { command: string; args: string[]; env: Record<string, string> } | { url: string; headers: Record<string, string> }

/** What the agent of one trial may use. Targets read this, and never the `tools` setting. */
export interface Toolset {
  /** Programs that it may run, beside those that only read and filter text. */
  commands: readonly string[]
  mcp: Record<string, McpServer>
  /** Variables that lead to the tools. They outrank all others. */
  env: Record<string, string>
  /** Folders that come first on its PATH. */
  path: readonly string[]
  /** What a client is told about these tools, outside the prompt. */
  briefing?: string
}

/** Those of the named variables that are set. */
export function variablesOf(env: Env, names: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]])))
}

/** An agent that lacks a variable fails in ways that look like the skill's fault. */
export function requireVariables(env: Env, names: readonly string[], setting: string): void {
  const unset = names.find((name) => env[name] === undefined)
  if (!unset) return
  throw new ReplayerError(
    `${setting} names ${unset}, which is not set. Set it in the environment or in .env, or take it out of replayer.yaml.`,
  )
}

function serverOf(
  { command: [command = '', ...args] = [], url, env: names, tokenEnv }: McpSettings,
  env: Env,
): McpServer {
  if (!url) return { command, args, env: variablesOf(env, names) }
  return { url, headers: tokenEnv && env[tokenEnv] ? { Authorization: `Bearer ${env[tokenEnv]}` } : {} }
}

/** The real tools that the setting lists. */
export function realTools({ commands, mcp }: ToolsSettings, env: Env): Toolset {
  for (const [name, server] of Object.entries(mcp))
    requireVariables(env, [server.env ?? [], server.tokenEnv ?? []].flat(), `tools.mcp.${name}`)
  const servers = Object.entries(mcp).map(([name, server]) => [name, serverOf(server, env)] as const)
  return { commands, mcp: Object.fromEntries(servers), env: {}, path: [] }
}
