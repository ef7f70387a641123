import type { Toolset } from '../../sandbox/toolset.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { fieldsOf, textOf } from '../../transcript/reading/rows.ts'
import { type Call, describeCall } from '../../transcript/transcript.ts'
import type { Driver } from './driver.ts'
import { GUARD_REFUSAL, TEXT_PROGRAMS } from './programs.ts'

const NOT_FOUND = /([\w.+-]+): (?:command )?not found$|command not found: ([\w.+-]+)$/gm

const commandOf = ({ arguments: given }: Call): string => textOf(fieldsOf(given).command ?? fieldsOf(given).cmd) ?? ''

/** A program that is kept off PATH is refused by the shell, and the client sees only a failed command. */
function isKeptFrom(call: Call, tools: Toolset): boolean {
  const [result, words] = [call.result ?? '', commandOf(call).split(/[^\w.+-]+/)]
  const missing = [...result.matchAll(NOT_FOUND)].map(([, bash, zsh]) => bash ?? zsh ?? '')
  return (
    result.includes(GUARD_REFUSAL) || missing.some((name) => words.includes(name) && !tools.commands.includes(name))
  )
}

/** Whether nothing in a refused call goes beyond what `tools` grants. */
function isGranted(call: Call, driver: Driver, { commands, mcp }: Toolset): boolean {
  if (!driver.shellTool.test(call.name))
    return (
      /^(?:activate_)?skill$/i.test(call.name) ||
      Object.keys(mcp).some((name) => new RegExp(`^(?:mcp_+)?${name}_`).test(call.name))
    )
  const bare = commandOf(call).replace(/'[^']*'|"[^"$`]*"|\d?>&\d|\d?> ?\/dev\/null/g, '')
  const programs = bare.split(/[|&;\n]+/).flatMap((part) => part.trim().split(/\s/, 1)[0] || [])
  const isPlain = !/[$`<>()]/.test(bare) && programs.every((name) => [...commands, ...TEXT_PROGRAMS].includes(name))
  return isPlain && programs.some((name) => commands.includes(name))
}

/** Marks the calls that were refused for not being listed. Returns the fault, if a listed one was denied. */
export function settleRefusals(calls: Call[], driver: Driver, tools: Toolset): string | undefined {
  const denied = calls.find((call) => call.refused && isGranted(call, driver, tools))
  for (const call of calls)
    if (driver.shellTool.test(call.name) && isKeptFrom(call, tools))
      Object.assign(call, { status: 'error', refused: true })
  return denied && `it denied ${describeCall(denied)}, which "tools" allows: ${oneLine(denied.result ?? '', 300)}`
}
