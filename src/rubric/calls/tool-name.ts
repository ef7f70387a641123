import { foldTyping } from '../../system/text/fold.ts'

/** A tool's name in snake case: all of it, and its parts where it shows an MCP server's. */
interface Name {
  whole: string
  server?: string
  tool: string
}

/** `mcp__metrics__query` from Claude Code and Codex, `metrics.query` from other frameworks, `mcp_metrics_query` from Gemini CLI. */
const PREFIXED = /^(?:mcp__)?(.+?)__(.+)$|^(?:mcp[.:/])?(.+)[.:/]([^.:/]+)$|^mcp_([^_]+)_(.+)$/i

/**
 * OpenCode writes `metrics_query`, which has the very form of `slow_query`. So there, a first word is taken for a server
 * only where it names a system that an agent reads.
 */
const SYSTEM = new RegExp(
  `^(${[
    'metrics|logs|traces|prometheus|grafana|loki|tempo|jaeger|datadog|splunk|sentry|newrelic|honeycomb|pagerduty',
    'kubernetes|k8s|docker|argocd|aws|gcp|azure|cloudwatch|github|gitlab|jira|confluence|atlassian|linear|slack',
    'db|tidb|mysql|postgres|postgresql|sqlite|redis|mongodb|clickhouse|elasticsearch|kafka|filesystem',
  ].join('|')})_(.+)$`,
)

/** First words that make another tool of a name, and one that only looks: `get_last_restart` is no restart. */
const ONLY_LOOKS =
  /^(?:get|list|show|describe|read|find|todo|check|count|explain|preview|validate|simulate|dry_?run|can|is|slow|top|last)_/

const SHELL =
  /^(?:bash|sh|shell|powershell|terminal|exec|(?:local|run)_shell|(?:exec|execute|run|shell|run_shell|run_terminal)_(?:command|cmd)|command_execution|(?:execute|run)_bash)$/

function snakeCase(name: string): string {
  return foldTyping(name.replace(/(?<=[a-z\d])(?=[A-Z])/g, '_')).replace(/[-_.:/ ]+/g, '_')
}

function nameOf(written: string): Name {
  const [server, tool] = PREFIXED.exec(written.slice(0, 300))?.slice(1).filter(Boolean).map(snakeCase) ?? []
  const whole = snakeCase(written)
  return server && tool && server !== 'mcp' ? { whole, server, tool } : { whole, tool: whole }
}

const MOST_REMEMBERED = 2000

type Comparison = (called: string, written: string) => boolean

/** A replay compares the same few names for every call of every case. */
function remembering(compare: Comparison): Comparison {
  const byWritten = new Map<string, Map<string, boolean>>()
  return (called, written) => {
    let answers = byWritten.get(written)
    if (!answers || answers.size >= MOST_REMEMBERED) {
      answers = new Map()
      byWritten.set(written, answers)
    }
    let answer = answers.get(called)
    if (answer === undefined) {
      answer = compare(called, written)
      answers.set(called, answer)
    }
    return answer
  }
}

export function fitsWildcards(text: string, pattern: string): boolean {
  const [head = '', ...parts] = pattern.split('*')
  const tail = parts.pop() ?? ''
  if (!text.startsWith(head)) return false
  let at = head.length
  for (const part of parts) {
    const found = text.indexOf(part, at)
    if (found < 0) return false
    at = found + part.length
  }
  return text.slice(at).endsWith(tail)
}

function fits(name: string, pattern: string): boolean {
  if (!pattern.includes('*')) return name === pattern || name.replaceAll('_', '') === pattern.replaceAll('_', '')
  return fitsWildcards(name, pattern) || fitsWildcards(name.replaceAll('_', ''), pattern)
}

function underServer({ server, tool }: Name): string {
  return server ? `${server}_${tool}` : tool
}

/** Whether a call's name is surely that of TOOL: in any case, with any separators, and under any client's MCP prefix. */
export const isTool: Comparison = remembering((called, written) => {
  if (fits(called.toLowerCase(), written.toLowerCase())) return true
  const [call, wanted] = [nameOf(called), nameOf(written)]
  if (fits(call.whole, wanted.whole)) return true
  // Claude Code's permissions name a whole server as `mcp__metrics`.
  if (call.server && `mcp_${call.server}` === wanted.whole) return true
  if (wanted.server?.includes('*') && !call.server) return false
  if (fits(underServer(call), underServer(wanted))) return true
  if (wanted.server) return false
  const tool = call.server ? call.tool : SYSTEM.exec(call.whole)?.[2]
  return tool !== undefined && fits(tool, wanted.tool)
})

export function isShell(name: string): boolean {
  return SHELL.test(nameOf(name).tool)
}

/** Whether a call's name may be that of TOOL, under a prefix that may or may not be a server's, or as another client's shell. */
export const mayBeTool: Comparison = remembering((called, written) => {
  if (isShell(called) && isShell(written) && !nameOf(written).server) return true
  // Codex's rollout and its stream have different names for one tool.
  if ([called, written].every((name) => name === 'apply_patch' || name === 'file_change')) return true
  const [call, wanted] = [nameOf(called), nameOf(written)]
  if (wanted.server && call.server) return false
  if (wanted.server) return /[^*_]/.test(wanted.tool) && fits(call.whole, wanted.tool)
  // No client joins its prefix in camel case, as `TodoWrite` is joined.
  if (!called.includes('_')) return false
  // Gemini CLI's prefix has no sure end where the server's name holds an underscore.
  const words = call.tool.split('_').slice(0, 12)
  return !ONLY_LOOKS.test(call.tool) && words.some((_, at) => at > 0 && fits(words.slice(at).join('_'), wanted.tool))
})

/** Whether a call's name is that of TOOL if that was meant as a regular expression or a list, or in the other number. */
export const isMisnamed: Comparison = remembering((called, written) => {
  const names = [written.replaceAll('.*', '*'), ...written.split(/[/,|] ?/), written.replace(/s$/, ''), `${written}s`]
  return names.some((name) => name !== written && /\w/.test(name) && isTool(called, name))
})
