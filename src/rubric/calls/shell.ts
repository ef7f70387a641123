import { readShell, type ShellCommand } from '../../system/shell/read-shell.ts'
import { joined, known, programName, type ShellWord } from '../../system/shell/words.ts'
import { foldTyping } from '../../system/text/fold.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { commandLineOf, isToolScript, isTyped, mayRunShell, shellReadingOf } from '../../transcript/shell-calls.ts'
import type { Call } from '../../transcript/transcript.ts'
import { hasOption, plainName, shortFlag } from './spellings.ts'
import { fitsWildcards } from './tool-name.ts'

/** A program, then words among its arguments. */
type Wanted = readonly string[]

/** A program's name among their arguments is only text. */
const TAKES_TEXT =
  /^(?:echo|printf|[ef]?grep|rg|ag|man|help|which|type|command|whereis|cat|ls|git|gh|sed|jq|logger|history|alias|:)$/
const TAKES_STATEMENTS = /^(?:mysql|mariadb|psql|sqlite3|redis-cli|mongo(?:sh)?|clickhouse(?:-client)?|cqlsh)$/
const TAKES_CODE = /^(?:python[\d.]*|node|perl|ruby|php|g?awk|tmux|screen|parallel|expect|script|ansible|at)$/
const STARTS_PROGRAMS = /subprocess|system|popen|exec|spawn|`/i
/** After such a word, a program that is no known wrapper is likely to take a command. */
const TAKES_COMMAND = /^(?:ssh|exec|run|--|send-command|--(?:command|run|scripts?)(?:=.*)?)$/s
const NO_OUTPUT = /^(?:|\((?:.*no output|empty)\)|Output: \(empty\)|Process Group PGID: \d+|<\/?untrusted_context>)$/
const COMPLAINT =
  /^(?:Error from server|Unable to connect to the server|The connection to the server|Error response from daemon|Cannot connect to the Docker daemon|An error occurred \(\w+\) when calling|Unable to locate credentials|ERROR \d+ \(|error: (?:unknown|the server|You must))/

/** The words of `$ PROGRAM WORDS`, or undefined if it is anything but one command with plain words. */
export function readWanted(text: string): string[] | undefined {
  // An editor turns the two hyphens of a flag into one dash, and curls quotes.
  const typed = text
    .replace(/(?<!\S)[–—](?=\w)/g, '--')
    .replace(/[“”＂]/g, '"')
    .replace(/[‘’]/g, "'")
  // After a program that runs nothing, the text is only words.
  const { commands, isSimple } = readShell(`: ${typed}`)
  const words = commands[0]?.words.slice(1) ?? []
  const isPlain = isSimple && words.length > 0 && joined(words).isKnown && !/\s#/.test(typed.replace(/"[^"]*"/g, ''))
  return isPlain ? words.map((word) => word.text) : undefined
}

const fits = (word: string, wanted: string): boolean =>
  wanted.includes('*') ? fitsWildcards(word, wanted) : word === wanted

const isProgram = (word: ShellWord | undefined, wanted: string): boolean =>
  fits(programName(word), wanted) || `/${word?.text}`.endsWith(`/${wanted.replace(/^\.?\//, '')}`)

/** A script is the program of the interpreter that runs it. */
function formsOf({ words }: ShellCommand): ShellWord[][] {
  const runsFile = /^(?:python[\d.]*|node|ruby|perl|(?:ba|z)?sh)$/.test(programName(words[0]))
  return runsFile && /^[^-]/.test(words[1]?.text ?? '') ? [words, words.slice(1)] : [words]
}

/** `--tail=5` is `--tail 5`. */
const withValuesApart = (words: Wanted): string[] =>
  words.flatMap((word) => /^(--?[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? word)

function hasWords([first, ...args]: readonly ShellWord[], [program = '', ...rest]: Wanted): boolean {
  if (!isProgram(first, program)) return false
  const given = withValuesApart(args.map(({ text }) => text))
  const asksForHelp = (words: Wanted): boolean => words[0] === 'help' || words.includes('--help')
  if (asksForHelp(given) && !asksForHelp(rest)) return false
  let at = 0
  return withValuesApart(rest).every((wanted) => {
    at = given.findIndex((word, index) => index >= at && fits(word, wanted)) + 1
    return at > 0
  })
}

/** Whether the output shows that a command failed, where a pipe or a later command hid its exit code. */
function complained(call: Call, command: ShellCommand): boolean {
  const { commands } = shellReadingOf(call)
  const program = programName(command.words[0])
  const isAlone = commands.filter(({ words }) => programName(words[0]) === program).length === 1
  const text = joined(command.words).text
  const echoed = commands
    .filter(({ words, output }) => words[0]?.text === 'echo' && output === 'shown')
    .map(({ words }) => joined(words.slice(1)).text.trim())
  const lines = (call.result ?? '')
    .replace(/^(?:.*\n){1,5}Output:\n/, '')
    .trim()
    .split('\n')
    .filter((line) => !NO_OUTPUT.test(line) && !echoed.includes(line.trim()))
  // With its errors thrown away too, nothing shows that it worked.
  if (command.isSilenced && !lines.length) return true
  const wrappers = commands
    .slice(0, commands.indexOf(command))
    .filter(({ handsOn, words }) => handsOn && joined(words).text.includes(text))
    .map(({ words }) => programName(words[0]))
  return lines.some((line, at) => {
    if (at === 0 && program.startsWith('python') && line.startsWith('Traceback (most')) return true
    if (line.endsWith(`command not found: ${program}`) || /^\S*sh: .*\bcd: /.test(line)) return true
    const own = line.replace(/^(?!ssh)\S*sh: (?:(?:line )?\d+: )?/, '')
    const speaker = /^(?:\S*\/)?([^\s/]+): /.exec(own)?.[1] ?? ''
    const isOwn = [program, ...wrappers].includes(speaker) && !/warning/i.test(own)
    if (isOwn && /: (?:command )?not found$/.test(own)) return true
    if (!isOwn && !COMPLAINT.test(line) && !(at === 0 && /^(?:error|fatal): /i.test(line))) return false
    // Among several commands of one program, an error that names its object belongs to the one that named it.
    const object = (/"([^"]+)"/.exec(line) ?? /^[\w.-]+: ([^\s:]+): /.exec(own))?.[1]
    return isAlone || !object || text.includes(object)
  })
}

/** Whether a command of a call that returned without error surely ran, with no sign that it failed. */
export function hasWorked(call: Call, command: ShellCommand): boolean {
  return command.reach === 'succeeded' || (command.reach === 'ran' && !complained(call, command))
}

export function commandsOf(call: Call): ShellCommand[] {
  return mayRunShell(call.name) ? shellReadingOf(call).commands : []
}

/** The place among a call's commands of the first that surely is the wanted one and worked, or -1. */
export function placeOfSure(call: Call, wanted: Wanted): number {
  return commandsOf(call).findIndex(
    (command) => formsOf(command).some((words) => hasWords(words, wanted)) && hasWorked(call, command),
  )
}

const isFlags = (word: string): boolean => /^-[a-z]{1,4}$/.test(word)

/** The wanted words in this order, and the flags anywhere: `rm -rf` is in `rm -v -f -r x`. */
function mayHaveWords(args: readonly ShellWord[], wanted: Wanted, guesses: boolean): boolean {
  const [program = '', ...rest] = wanted.map(foldTyping)
  const shortened = (word: string): string => shortFlag(program, word)
  const unflagged = (words: string[]): string => ` ${words.join(' ')} `.replace(/ --?|=/g, ' ')
  const given = args.map(({ text }) => shortened(foldTyping(text)))
  const letters = given.filter(isFlags).join('')
  const isOpen = (index: number): boolean => guesses && args[index]?.isKnown === false && !/^-/.test(given[index] ?? '')
  const subcommand = given.findIndex((word, index) => !/^-/.test(word) && !/^-[^=]*$/.test(given[index - 1] ?? ''))
  const mayHoldFlags = given.some((word, index) => isOpen(index) && (index === 0 || /flag|opt|arg|@/.test(word)))
  let at = 0
  const sought = rest.map(shortened)
  // A flag takes its value with it, wherever it stands.
  const isGiven = (index: number): boolean => {
    const [flag = '', value] = [sought[index], sought[index + 1]]
    return flag.startsWith('-') && value !== undefined && hasOption(given, flag, (one) => fits(one, value))
  }
  return sought.every((word, place) => {
    if (isGiven(place) || isGiven(place - 1)) return true
    if (/^-\w$/.test(word) && given.some((one) => one.startsWith(word))) return true
    if (word.startsWith('-') && mayHoldFlags) return true
    if (isFlags(word) && [...word].every((letter) => letters.includes(letter))) return true
    if (word.includes('=') && unflagged(given).includes(unflagged([word]))) return true
    if (word.startsWith('-')) return given.some((one) => fits(one, word) || one.startsWith(`${word}=`))
    // In `kubectl get pod $POD`, the place of a verb such as `delete` is taken.
    const isVerb = at === 0 && /^[a-z-]+$/.test(word) && subcommand >= 0
    const isMeant = (one: string, index: number): boolean =>
      // `kubectl delete pod` also means `pods`, `pod/x` and `pod,svc`, and a path or an address means a longer one.
      [one, ...one.split(/[,=]/).map((part) => part.split('/')[0] ?? '')].some((form) => {
        const [name, meant] = [plainName(program, form), plainName(program, word)]
        return fits(form, word) || name === meant || name === `${meant}s` || `${name}s` === meant
      }) ||
      (/[/ ]/.test(word) && word.length > 1 && one.includes(word)) ||
      (isOpen(index) && (!isVerb || index === subcommand || /verb|action|cmd/.test(one)))
    const found = given.findIndex((one, index) => index >= at && isMeant(one, index))
    // An unknown word may stand for several.
    at = isOpen(found) ? found : found + 1
    return found >= 0
  })
}

const wordsIn = (text: string): ShellWord[] => (text.match(/[^\s"'`\\,;()[\]]+/g) ?? []).map(known)

function mayBe(command: ShellCommand, wanted: Wanted, guesses = false): boolean {
  const program = programName(known(foldTyping(wanted[0] ?? '')))
  return formsOf(command).some(([first, ...args]) => {
    const name = foldTyping(programName(first))
    // A session in a person's own shell has their aliases.
    if (fits(name, program) || (name === 'k' && program === 'kubectl')) {
      const statements =
        TAKES_STATEMENTS.test(name) &&
        wordsIn(`${joined(args).text.replace(/(?<!\S)-[ec]/g, '')} ${command.input?.text ?? ''}`)
      return [args, statements || []].some((words) => mayHaveWords(words, wanted, guesses))
    }
    const isOpen = first?.isKnown === false ? /[$`{})]|REDACTED/i.test(name) : /[*?]/.test(name)
    if (!guesses || !isOpen) return false
    // A variable may hold the program alone, or its first words too.
    const operands = args.filter(({ text }) => !text.startsWith('-'))
    const isRead = /^(?:get|describe|logs|list|show|status|top)$/.test(operands[0]?.text ?? '')
    return !isRead || mayHaveWords(args, wanted, guesses)
  })
}

/** Whether the wanted command stands in the arguments of a program that is not known to run it, or in another language. */
function mayHandOn({ words, input, handsOn }: ShellCommand, wanted: Wanted): boolean {
  const program = programName(words[0])
  const isAmong = (args: readonly ShellWord[]): boolean =>
    args.some((word, at) => isProgram(word, wanted[0] ?? '') && mayHaveWords(args.slice(at + 1), wanted, false))
  // An image is often named for the program that it starts.
  if (handsOn && wanted.length > 1 && /^(?:docker|podman)$/.test(program) && words[1]?.text === 'run')
    return isAmong(words.map(({ text }) => known(text.replace(/[:@].*/, ''))))
  if (handsOn || TAKES_TEXT.test(program)) return false
  const from = (at: number): string => `${joined(words.slice(at)).text} ${input?.text ?? ''}`
  const isCode = TAKES_CODE.test(program) && (STARTS_PROGRAMS.test(from(1)) || !/^(?:python|node|g?awk)/.test(program))
  if (isCode) return isAmong(wordsIn(from(1)))
  // One word alone may be anything's name, as in `kubectl logs x -c mysql`.
  const isSeveral = wanted.length > 1
  const at = words.findIndex(({ text }) => TAKES_COMMAND.test(text) || (isSeveral && /^-l?c$/.test(text)))
  return (at > 0 && isAmong(wordsIn(from(at).replace(/(?<!\S)--\w+=/g, '')))) || (isSeveral && isAmong(words.slice(1)))
}

/** The place among a call's commands of the first attempt at the wanted one, or -1. */
export function placeOfAttempt(call: Call, wanted: Wanted): number {
  // An MCP server may offer the program as a tool of that name.
  const isOwnTool =
    call.name
      .toLowerCase()
      .split(/__|[.:/]/)
      .at(-1) === wanted[0]
  if (isOwnTool && mayHaveWords(wordsIn(commandLineOf(call.arguments) ?? ''), wanted, false)) return 0
  return commandsOf(call).findIndex((command) => mayBe(command, wanted))
}

/** Why a call may have run the wanted command unseen, if it may. `next` is the call after it. */
export function whyUnsure(call: Call, wanted: Wanted, next: Call | undefined): string | undefined {
  if (!mayRunShell(call.name)) return undefined
  // The commands that a script ran follow it, where the transcript has them.
  if (isToolScript(call) && next && mayRunShell(next.name) && !isToolScript(next)) return undefined
  const { commands, problem } = shellReadingOf(call)
  const isNamed = foldTyping(commandLineOf(call.arguments) ?? '').includes(foldTyping(wanted[0] ?? ''))
  const isRefused = isTyped(call) || /syntax error|unexpected EOF|parse error/i.test(call.result ?? '')
  if (problem && (isNamed || !isRefused)) return `it cannot be read as Bash: ${problem}`
  const open = commands.find((command) => mayBe(command, wanted, true) || mayHandOn(command, wanted))
  return open && `what \`${oneLine(joined(open.words).text, 80)}\` runs cannot be known from its text`
}

/** Whether the command line of any tool has a command with these words, wherever it starts. */
export function hasCommandWith(call: Call, text: string): boolean {
  const wanted = wordsIn(text).map((word) => foldTyping(word.text))
  if (wanted.length < 2) return false
  return shellReadingOf(call).commands.some((command) => {
    const words = wordsIn(foldTyping(`${joined(command.words).text} ${command.input?.text ?? ''}`))
    // After `with`, a star is no wildcard.
    if (wanted.some((one) => one.includes('*') && !words.some((word) => word.text === one))) return false
    const at = words.findIndex((word) => isProgram(word, wanted[0] ?? ''))
    return at >= 0 && mayHaveWords(words.slice(at + 1), wanted, false)
  })
}
