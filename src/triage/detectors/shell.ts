import type { Call } from '../../transcript/transcript.ts'
import { errorLines } from './error-text.ts'

const SHELL =
  /(?:^|[_.-])(?:bash|shell|sh|terminal|powershell|stdin|cmd)(?:$|[_.-])|^(?:exec|execute|run)$|(?:^|_)(?:exec|execute|run)_?command$|^command(?:_execution)?$/i
const SETS_UP = /^(?:cd|export|set|source|sleep|echo|printf|for|do|done|if|then|fi|while|#.*)$/
const PREFIX = /^(?:\w+=.*|sudo|env|time|timeout|\d+s?|npx|uv|run|python[\d.]*|node|bash|sh|-.*)$/
const LOOKS_AROUND =
  /^(?:[ef]?grep|rg|ag|pgrep|ls|cat|head|tail|find|stat|which|type|command|test|\[\[?|wc|sed|awk|jq|ping|nc|lsof|false)$/
const GIVES_VERDICT =
  /(?:^|[\s/;&|])(?:diff|cmp|pytest|unittest|vitest|jest|tsc|eslint|ruff|(?:npm|pnpm|yarn|go|cargo|make|mvn)(?: run)? (?:test|lint|check)|can-i|is-active|--version|--help)(?:\s|$)/
const OWN_SLIP =
  /unexpected EOF while looking|syntax error(?::| near) unexpected|unterminated quoted|File "<(?:string|stdin)>"/i
const REPORTS_ERROR = /^(?:error\b|fatal\b|curl: \(|Traceback|Unable to connect|The connection to)/i

/** The command line of a shell call, or undefined for any other tool. */
export function commandOf({ name, arguments: args }: Call): string | undefined {
  if (!SHELL.test(name)) return undefined
  const value = args && typeof args === 'object' && !Array.isArray(args) ? (args.command ?? args.cmd ?? '') : args
  return (Array.isArray(value) ? value.join(' ') : typeof value === 'string' ? value : '')
    .slice(0, 2000)
    .replace(/^\S*sh -l?c ['"]?/, '')
}

/** The programs that a command line runs, as in `kubectl` or `jira.py`. */
function programsOf(command: string): string[] {
  return command
    .replace(/'[^']*'|"[^"]*"/g, (quoted) => (/^.[\w./${}-]+.$/.test(quoted) ? quoted.slice(1, -1) : ''))
    .replace(/\\\n|<<.*/gs, ' ')
    .split(/&&|[|;\n]/)
    .map(
      (part) =>
        part
          .split(/[\s()'"]+/)
          .find((word) => word && !PREFIX.test(word))
          ?.split('/')
          .at(-1) ?? '',
    )
    .filter((program) => program && !SETS_UP.test(program))
}

/** What to call a tool. A shell goes by the program that it ran, since that is what fails. */
export function toolOf(call: Call): string {
  const programs = programsOf(commandOf(call) ?? '')
  return programs.find((program) => !LOOKS_AROUND.test(program)) ?? programs[0] ?? call.name
}

/** Whether a command's non-zero exit is its answer, a look around, or a slip in a one-off line. */
export function isHarmlessExit(command: string, result: string): boolean {
  const lines = errorLines(result)
  if (!lines.length || GIVES_VERDICT.test(command) || OWN_SLIP.test(lines.join('\n'))) return true
  const programs = programsOf(command)
  if (!programs.length) return false
  if (programs.every((program) => LOOKS_AROUND.test(program))) return true
  // A filter at the end sets the exit code, whatever the commands before it printed.
  return LOOKS_AROUND.test(programs.at(-1) ?? '') && !REPORTS_ERROR.test(lines[0] ?? '')
}
