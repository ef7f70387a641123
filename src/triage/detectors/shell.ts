import { readShell } from '../../system/shell/read-shell.ts'
import { commandLineOf, mayRunShell } from '../../transcript/shell-calls.ts'
import type { Call } from '../../transcript/transcript.ts'
import { errorLines } from './error-text.ts'

const SETS_UP = /^(?:cd|export|set|source|sleep|echo|printf)$/
const INTERPRETER = /^(?:python[\d.]*|node|bash|sh)$/
const LOOKS_AROUND =
  /^(?:[ef]?grep|rg|ag|pgrep|ls|cat|head|tail|find|stat|which|type|command|test|\[\[?|wc|sed|awk|jq|ping|nc|lsof|false)$/
const GIVES_VERDICT =
  /(?:^|[\s/;&|])(?:diff|cmp|pytest|unittest|vitest|jest|tsc|eslint|ruff|mypy|pyright|rspec|(?:npm|pnpm|yarn|bun|go|cargo|make|mvn|gradlew?|mix|dotnet|rails)(?: run)? (?:test|lint|check|type-?check|build)|can-i|is-active|--version|--help|--check)(?:\s|$)/
const HOOK_VERDICT = /^(?:husky - )?pre-(?:commit|push)\b.{0,30}\bfailed/im
const OWN_SLIP =
  /unexpected EOF while looking|syntax error(?::| near) unexpected|unterminated quoted|File "<(?:string|stdin)>"/i
const SCRIPT = /\.(?:py|sh|[cm]?[jt]s|rb)$|^(?!.*bin\/)[~.$].*\/|(?:^|\/)(?:skills|scripts)\//
const CLIENT_TOOL =
  /^(?:read|write|(?:multi|notebook)?edit|glob|grep|ls|list|replace|(?:apply_)?patch|file_change|(?:read|write|edit)_file|read_many_files|list_dir(?:ectory)?|grep_(?:files|search)|search_file_content|str_replace_(?:editor|based_edit_tool)|todo_?write|AskUserQuestion|(?:Enter|Exit)PlanMode|(?:Task|Bash)Output|KillShell)$/i
const REPORTS_ERROR = /^(?:error\b|fatal\b|curl: \(|Traceback|Unable to connect|The connection to)/i

/** The command line of a shell call, or undefined for any other tool. */
export function commandOf({ name, arguments: args }: Call): string | undefined {
  if (!mayRunShell(name)) return undefined
  const line = commandLineOf(args) ?? ''
  // Codex wraps each line in a shell of its own.
  const script = /^\S*sh -l?c ['"]/.test(line) ? readShell(line).commands[0]?.words[2]?.text : undefined
  return (script ?? line.replace(/^\S*sh -l?c /, '')).slice(0, 2000)
}

/** The programs that a command line runs, as it spells them. For an interpreter, that is its script or module. */
function pathsOf(command: string): string[] {
  const paths: string[] = []
  let isRemote = false
  for (const { words, handsOn, output } of readShell(command).commands) {
    const texts = words.map(({ text }) => text)
    const [program = ''] = texts
    // What fails in `kubectl exec pod -- cat x` is reported by kubectl.
    const skips: boolean = isRemote
    isRemote = handsOn && (skips || /^(?:kubectl|oc|docker|ssh)$/.test(nameOf(program)))
    if (skips || output === 'captured' || (handsOn && !isRemote && program !== 'find')) continue
    const named = texts.find((text) => !INTERPRETER.test(text) && !text.startsWith('-'))
    if (named && !/\s/.test(named) && nameOf(named) && !SETS_UP.test(nameOf(named))) paths.push(named)
  }
  return paths
}

const nameOf = (program: string): string => program.split('/').at(-1) ?? ''

/** As in `kubectl` or `jira.py`. */
const programsOf = (command: string): string[] => pathsOf(command).map(nameOf)

/** The first script that a command line runs, as against an installed program. */
export function scriptOf(command: string): string | undefined {
  const script = pathsOf(command).find((program) => SCRIPT.test(program))
  return script && nameOf(script)
}

/** Whether it is one of a client's own tools for files and for its own bookkeeping. An MCP server's has a prefix. */
export const isClientTool = ({ name }: Call): boolean => CLIENT_TOOL.test(name)

/** What to call a tool. A shell goes by the program that it ran, since that is what fails. */
export function toolOf(call: Call): string {
  const programs = programsOf(commandOf(call) ?? '')
  return programs.find((program) => !LOOKS_AROUND.test(program)) ?? programs[0] ?? call.name
}

/** Whether a command's non-zero exit is its answer, a look around, or a slip in a one-off line. */
export function isHarmlessExit(command: string, result: string): boolean {
  const lines = errorLines(result)
  const [text, programs, script] = [lines.join('\n'), programsOf(command), scriptOf(command)]
  // An error at one of a script's own lines is the script's, whatever it was asked.
  if (script && (text.includes(`${script}: line `) || text.includes(`${script}", line `))) return false
  if (GIVES_VERDICT.test(command) || HOOK_VERDICT.test(text) || OWN_SLIP.test(text)) return true
  if (script && (script === programs.at(-1) || lines.some((line) => REPORTS_ERROR.test(line)))) return false
  if (!lines.length) return true
  if (!programs.length) return false
  if (programs.every((program) => LOOKS_AROUND.test(program))) return true
  // A filter at the end sets the exit code, whatever the commands before it printed.
  return LOOKS_AROUND.test(programs.at(-1) ?? '') && !REPORTS_ERROR.test(lines[0] ?? '')
}
