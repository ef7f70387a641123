import { type Reach, readShell, type ShellReading } from '../system/shell/read-shell.ts'
import type { Call, Json } from './transcript.ts'

const SHELL_TOOL =
  /(?:^|[_.:/-])(?:bash|shell|sh|zsh|terminal|powershell|stdin|cmd|ssh)(?:$|[_.-])|(?:^|__|[.:/])(?:exec|execute|run|start_process|command(?:_execution)?)$|(?:^|[_.:/-])(?:exec|execute|run)[_-]?commands?$/
const JS_STRING = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`/gs
const JS_COMMAND = new RegExp(String.raw`\b(?:cmd|command|chars)["']?\s*:\s*(${JS_STRING.source})(?=\s*[,}])`, 'gs')
const JS_BRANCH = /\b(?:if|for|while|switch|try|catch|function|return|exit)\b|=>|&&|\|\||\?|\/[/*]/

type Line = string | string[]

/** Whether a tool of this name may run command lines, in any client or as an MCP server's. */
export function mayRunShell(name: string): boolean {
  return SHELL_TOOL.test(name.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase())
}

const fieldsOf = (args: Json): Record<string, Json | undefined> =>
  args !== null && typeof args === 'object' && !Array.isArray(args) ? args : { command: args }

const textsIn = (value: Json | undefined): string[] =>
  [value].flat().flatMap((part) => (typeof part === 'string' || typeof part === 'number' ? String(part) : []))

/** What a call types into a terminal that is already open. */
function keysOf(args: Json): string | undefined {
  const { keystrokes, chars } = fieldsOf(args)
  return textsIn(keystrokes ?? chars)[0]
}

/** The command among a call's arguments, whether it is a text, a list, or a program beside its list. */
function lineOf(args: Json): Line | undefined {
  const fields = fieldsOf(args)
  const { command, cmd, program, script, command_line, commandLine, CommandLine, action, input, code } = fields
  const head = command ?? cmd ?? program ?? script ?? command_line ?? commandLine ?? CommandLine
  const rest = fields.args ?? fields.argv ?? fields.arguments
  const words = [...textsIn(head), ...textsIn(rest)]
  if (words.length) {
    const isList = words.length > 1 && Array.isArray(rest ?? head) && !/\s/.test(words[0] ?? '')
    return isList ? words : words.join(' ')
  }
  if (action && typeof action === 'object') return lineOf(action)
  return keysOf(args) ?? (textsIn(fields.commands ?? input ?? code).join('\n') || undefined)
}

/** That command as one text. */
export function commandLineOf(args: Json): string | undefined {
  return textsIn(lineOf(args)).join(' ') || undefined
}

/** Whether it is Codex's `exec`, whose argument is JavaScript that calls other tools. */
export function isToolScript({ name, arguments: args }: Call): boolean {
  return name === 'exec' && /\btools\b\s*[.[]|^(?:text\(|await |const \w+ =)/.test(commandLineOf(args) ?? '')
}

/** Whether a call types into a terminal, where the text may be for a program other than the shell. */
export const isTyped = (call: Call): boolean => keysOf(call.arguments) !== undefined

function atMost(reach: Reach, reading: ShellReading): ShellReading {
  const commands = reading.commands.map((command) => (command.reach === 'may' ? command : { ...command, reach }))
  return { ...reading, commands, isSimple: false }
}

/** The commands that a script spells out. Those that ran are calls of their own, where the transcript shows them. */
function readScript(script: string): ShellReading {
  const unquoted = (literal: string): string =>
    literal.slice(1, -1).replace(/\\(.)/gs, (_, char: string) => ({ n: '\n', t: '\t' })[char] ?? char)
  const lines = [...script.matchAll(JS_COMMAND)].map(([, literal = '']) => unquoted(literal))
  const uses = script.match(/\btools\s*(?:\[|\.(?:exec_command|write_stdin|shell\w*))/g) ?? []
  const readings = lines.map((line) => readShell(line))
  const problem =
    uses.length > lines.length ? 'the script computes its command' : readings.find((one) => one.problem)?.problem
  const commands = readings.flatMap((reading) => reading.commands)
  const isStraight = !problem && !JS_BRANCH.test(script.replace(JS_STRING, ''))
  return atMost(isStraight ? 'ran' : 'may', { commands, isSimple: false, ...(problem && { problem }) })
}

function read(call: Call): ShellReading {
  const line = lineOf(call.arguments) ?? []
  if (isToolScript(call)) return readScript(String(line))
  if (!isTyped(call)) return readShell(line)
  // A terminal gives no exit code, and runs nothing until Enter is pressed.
  const keys = String(line).replace(/\r\n?/g, '\n')
  return atMost(keys.endsWith('\n') ? 'ran' : 'may', readShell(keys))
}

const readings = new WeakMap<Call, ShellReading>()

/** A call's arguments read as a command line, whatever its tool. */
export function shellReadingOf(call: Call): ShellReading {
  const reading = readings.get(call) ?? read(call)
  readings.set(call, reading)
  return reading
}
