// What Gemini CLI's stream and its saved sessions share.
import type { Json, Usage } from '../transcript.ts'
import type { Fields } from './rows.ts'

export const SHELL_TOOL = 'run_shell_command'

/** Early versions offer each built-in subagent as a tool of its own. */
export const AGENT_TOOL = /^(?:invoke_agent|delegate_to_agent|codebase_investigator|cli_help|generalist)$/

/**
 * The client joins a server's name and its tool's with an underscore, which either may hold too. Only a session has
 * the label that tells them apart, and a name that could be split in two ways is left as it is.
 */
export function toolName(name: string, label = ''): string {
  const [, tool, server] = /^(\S+) \((.+) MCP Server\)$/.exec(label) ?? []
  return server ? `mcp__${server}__${tool}` : name.replace(/^mcp_([^_]+)_([^_]+)$/, 'mcp__$1__$2')
}

/** A tool that the client's rules deny outright is not offered, and so is not found. */
export const REFUSAL =
  /^Tool execution (?:denied by policy|for ".*" (?:denied by policy|requires user confirmation))|^Tool "(?:run_shell_command|activate_skill|write_file|replace|web_fetch|google_web_search)" not found|^Command (?:injection detected|rejected)/

export const count = (value: Json | undefined): number => (typeof value === 'number' && value > 0 ? value : 0)

/** Adds up the tokens of replies. The client's `output` leaves out thoughts, and its `total` does not. */
export function usageOf(replies: Partial<Fields>[], milliseconds: number): { usage?: Usage } {
  const sum = (of: (tokens: Partial<Fields>) => number): number => replies.reduce((all, one) => all + of(one), 0)
  const figures = Object.entries({
    inputTokens: sum(({ input, tool }) => count(input) + count(tool)),
    cachedTokens: sum(({ cached }) => count(cached)),
    outputTokens: sum(({ input, tool, output, thoughts, total }) =>
      Math.max(count(output) + count(thoughts), count(total) - count(input) - count(tool)),
    ),
    seconds: milliseconds / 1000,
  }).filter(([, figure]) => figure > 0)
  return figures.length ? { usage: Object.fromEntries(figures) } : {}
}
