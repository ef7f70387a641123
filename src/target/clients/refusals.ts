import type { Toolset } from '../../sandbox/toolset.ts'
import { readShell } from '../../system/shell/read-shell.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { fieldsOf, textOf } from '../../transcript/reading/rows.ts'
import { type Call, describeCall } from '../../transcript/transcript.ts'
import type { Driver } from './driver.ts'
import { GUARD_REFUSAL, TEXT_PROGRAMS } from './programs.ts'

const SKILL_TOOL = /^(?:activate_)?skill$/i
const NOT_FOUND = /([\w.+-]+): (?:command )?not found$|command not found: ([\w.+-]+)$/gm

/** How the clients word the end of a server's process. A server's own `connection closed` comes with more. */
const SERVER_GONE =
  /^(?:Connection closed|Not connected)$|MCP error -32000: Connection closed|^Caused by:\s+Transport closed$/m

const commandOf = ({ arguments: given }: Call): string => textOf(fieldsOf(given).command ?? fieldsOf(given).cmd) ?? ''

/** A program that is kept off PATH is refused by the shell, and the client sees only a failed command. */
function isKeptFrom(call: Call, tools: Toolset): boolean {
  const [result, words] = [call.result ?? '', commandOf(call).split(/[^\w.+-]+/)]
  const missing = [...result.matchAll(NOT_FOUND)].map(([, bash, zsh]) => bash ?? zsh ?? '')
  return (
    result.includes(GUARD_REFUSAL) || missing.some((name) => words.includes(name) && !tools.commands.includes(name))
  )
}

const programsOf = (call: Call): string[] =>
  readShell(commandOf(call)).commands.map(({ words }) => words[0]?.text ?? '')

/**
 * Whether nothing in a refused call goes beyond what `tools` grants. Clients also refuse a command for its form: a
 * loop, a variable, a glob, a redirection or a file outside the project. The agent can then write it another way.
 */
function isGranted(call: Call, driver: Driver, { commands, mcp }: Toolset, all: readonly Call[]): boolean {
  if (!driver.shellTool.test(call.name))
    return Object.keys(mcp).some((name) => new RegExp(`^(?:mcp_+)?${name}_`).test(call.name))
  const [line, programs] = [commandOf(call).replace(/\d?>&\d(?![^\s;|&])|\d?> ?\/dev\/null/g, ''), programsOf(call)]
  const listed = programs.filter((name) => commands.includes(name))
  if (!listed.length || !programs.every((name) => listed.includes(name) || TEXT_PROGRAMS.includes(name))) return false
  if (/[$`<>(){}*?[\\~#]|^\s*\w+=|\s(?:\/|\.\.)/.test(line.replace(/'[^']*'|"[^"$`]*"/g, "''"))) return false
  const ran = all.filter((one) => driver.shellTool.test(one.name) && !one.refused).flatMap(programsOf)
  return !/['"]/.test(line) || listed.some((name) => !ran.includes(name))
}

/** A server that is not listed is not there at all. */
function isOfUnlistedServer({ name, status }: Call, { mcp }: Toolset): boolean {
  const isListed = Object.keys(mcp).some((server) =>
    name.replaceAll('-', '_').startsWith(`mcp__${server.replaceAll('-', '_')}__`),
  )
  return status === 'error' && name.startsWith('mcp__') && !isListed
}

/** Marks the calls that were refused for not being listed. Returns the fault, if a listed tool was denied or died. */
export function settleRefusals(calls: Call[], driver: Driver, tools: Toolset): string | undefined {
  const denied = calls.find(
    (call) => call.refused && (SKILL_TOOL.test(call.name) || isGranted(call, driver, tools, calls)),
  )
  for (const call of calls) {
    if (driver.shellTool.test(call.name) ? isKeptFrom(call, tools) : isOfUnlistedServer(call, tools))
      Object.assign(call, { status: 'error', refused: true })
  }
  const orphan = calls.find(
    ({ name, status, result = '' }) => name.startsWith('mcp__') && status === 'error' && SERVER_GONE.test(result),
  )
  if (orphan) return `an MCP server stopped during ${describeCall(orphan)}. Run the server by itself to see why.`
  return denied && `it denied ${describeCall(denied)}, which "tools" allows: ${oneLine(denied.result ?? '', 300)}`
}
