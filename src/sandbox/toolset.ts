import fs from 'node:fs'
import path from 'node:path'
import type { Env } from '../config/project.ts'
import type { ToolsSettings } from '../config/tools-settings.ts'
import { ReplayerError } from '../system/errors.ts'
import { forShell } from '../system/text/escape.ts'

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
  /** Where the tools are a snapshot's. */
  frozen?: {
    /** It holds the stand-ins. */
    folder: string
    /** Variables that would lead past the snapshot. */
    unset: readonly string[]
    /** Real files that would, each with the file that covers it under bubblewrap. */
    masks: Record<string, string>
    /** Whether the stand-ins run the real programs. */
    isCapturing: boolean
  }
}

/** Other programs run on these, so a stand-in for one takes its place only where the agent calls it by name. */
export const INTERPRETERS = /^(?:(?:ba|z|da)?sh|node|bun|deno|npx|python[\d.]*|uvx?|ruby|perl|java)$/

/** The variables of an agent that would have had `own`, with an empty home and these tools. */
export function envWith(own: Env, home: string, { path: first, env, frozen }: Toolset): Record<string, string> {
  const all: Env = {
    ...own,
    ...Object.fromEntries(frozen?.unset.map((name) => [name, undefined]) ?? []),
    PATH: [...first, own.PATH ?? []].flat().join(path.delimiter),
    HOME: home,
    ...env,
  }
  const changed = Object.keys(all).filter((name) => all[name] !== own[name])
  // A stand-in gives these back to the real program.
  if (frozen?.isCapturing)
    all.REPLAYER_REAL_ENV = JSON.stringify(Object.fromEntries(changed.map((name) => [name, own[name] ?? null])))
  return variablesOf(all, Object.keys(all))
}

/** A login shell takes the machine's PATH, and perhaps its KUBECONFIG. Then it reads one of these, which put ours back. */
export function writeProfiles(home: string, env: Env): void {
  const lines = ['PATH', 'KUBECONFIG', 'PROMETHEUS_URL'].map((name) => `export ${name}=${forShell(env[name] ?? '')}\n`)
  for (const name of ['.profile', '.zprofile']) fs.writeFileSync(path.join(home, name), lines.join(''))
}

export function requireTools({ commands, mcp }: ToolsSettings): void {
  if (commands.length || Object.keys(mcp).length) return
  throw new ReplayerError(
    '--capture stores the calls of "tools", and replayer.yaml lists none. Add, for one: tools: { commands: [mysql] }',
  )
}

/** Those of the named variables that are set. */
export function variablesOf(env: Env, names: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]])))
}

/** An agent that lacks a variable fails in ways that look like the skill's fault. */
function requireVariables(env: Env, names: readonly string[], setting: string): void {
  const unset = names.find((name) => env[name] === undefined)
  if (!unset) return
  throw new ReplayerError(
    `${setting} names ${unset}, which is not set. Set it in the environment or in .env, or take it out of replayer.yaml.`,
  )
}

/** One of the real servers that the setting lists. */
export function realServer(name: string, { mcp }: ToolsSettings, env: Env): McpServer {
  const { command: [command = '', ...args] = [], url, env: names, tokenEnv } = mcp[name] ?? {}
  requireVariables(env, [names ?? [], tokenEnv ?? []].flat(), `tools.mcp.${name}`)
  if (!url) return { command, args, env: variablesOf(env, names) }
  return { url, headers: tokenEnv && env[tokenEnv] ? { Authorization: `Bearer ${env[tokenEnv]}` } : {} }
}

/** The real tools that the setting lists. */
export function realTools(tools: ToolsSettings, env: Env): Toolset {
  const servers = Object.keys(tools.mcp).map((name) => [name, realServer(name, tools, env)])
  return { commands: tools.commands, mcp: Object.fromEntries(servers), env: {}, path: [] }
}
