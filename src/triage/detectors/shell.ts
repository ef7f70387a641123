import type { Call } from '../../transcript/transcript.ts'
import { errorLines } from './error-text.ts'

const SHELL =
  /(?:^|[_.-])(?:bash|shell|sh|terminal|powershell|stdin|cmd)(?:$|[_.-])|^(?:exec|execute|run)$|(?:^|_)(?:exec|execute|run)_?command$|^command(?:_execution)?$/i
const SETS_UP = /^(?:cd|export|set|source|sleep|echo|printf|for|do|done|if|then|fi|while|#.*)$/
const PREFIX = /^(?:\w+=.*|sudo|env|time|timeout|\d+s?|npx|uv|run|python[\d.]*|node|bash|sh|-.*)$/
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
  if (!SHELL.test(name)) return undefined
  const value = args && typeof args === 'object' && !Array.isArray(args) ? (args.command ?? args.cmd ?? '') : args
  return (Array.isArray(value) ? value.join(' ') : typeof value === 'string' ? value : '')
    .slice(0, 2000)
    .replace(/^\S*sh -l?c ['"]?/, '')
}

/** The programs that a command line runs, as it spells them. */
function pathsOf(command: string): string[] {
  return command
    .replace(/'[^']*'|"[^"]*"/g, (quoted) => (/^.[\w./${}-]+.$/.test(quoted) ? quoted.slice(1, -1) : ''))
    .replace(/\\\n|<<.*/gs, ' ')
    .split(/&&|[|;\n]/)
    .map((part) => part.split(/[\s()'"]+/).find((word) => word && !PREFIX.test(word)) ?? '')
    .filter((program) => nameOf(program) && !SETS_UP.test(nameOf(program)))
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
