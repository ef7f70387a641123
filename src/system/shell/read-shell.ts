import { createRequire } from 'node:module'
import type * as Bash from 'unbash'
import { expand, isLiteral, joined, known, programName, type ShellWord, type Variables } from './words.ts'
import { innerOf } from './wrappers.ts'

/**
 * What a line's exit code of 0 says of one of its commands: that it `succeeded`; that it `ran`, unless something
 * complained, with its own code hidden; or nothing, so that it `may` have run.
 */
export type Reach = 'succeeded' | 'ran' | 'may'

export interface ShellCommand {
  /** The program, then its arguments. */
  words: ShellWord[]
  /** No word rests on a variable, a substitution or a wildcard. */
  isLiteral: boolean
  reach: Reach
  /** Where its standard output goes. */
  output: 'shown' | 'piped' | 'redirected' | 'captured'
  /** Its standard error goes to a file, such as /dev/null. */
  isSilenced?: boolean | undefined
  /** The text on its standard input, where the line holds it. */
  input?: ShellWord | undefined
  /** It runs some of the commands that follow it, as `sudo` does. */
  handsOn: boolean
}

export interface ShellReading {
  /** In the order in which they start. `sudo kubectl get` is two: all of it, and `kubectl get`. */
  commands: ShellCommand[]
  /** Why some of the line was not understood, if so. */
  problem?: string
  /** The line is one simple command and nothing else: no operator, variable's assignment or redirection but `2>&1`. */
  isSimple: boolean
}

interface Place extends Pick<ShellCommand, 'reach' | 'output' | 'input' | 'isSilenced'> {
  variables: Variables
  depth: number
  isPipedTo?: boolean
}

const MOST_DEPTH = 12
const MOST_STEPS = 20_000
const MOST_UNROLLED = 30
const UNKNOWN: ShellWord = { text: '$UNKNOWN', isKnown: false }
/** Their failure leaves no trace in the output. */
const FAILS_QUIETLY =
  /^(?:false|test|\[|[ef]?grep|rg|pgrep|which|type|command|hash|diff|cmp|nc|read|exit|return|kill|systemctl)$/

let library: typeof Bash | undefined

function bash(): typeof Bash {
  library ??= createRequire(import.meta.url)('unbash') as typeof Bash
  return library
}

const hidden = (place: Place): Place => (place.reach === 'succeeded' ? { ...place, reach: 'ran' } : place)
const optional = (place: Place): Place => ({ ...place, reach: 'may' })
const apart = (place: Place): Place => ({ ...place, variables: new Map(place.variables) })

function takesOutput(redirect: Bash.Redirection): boolean {
  const { descriptor, operator } = redirect
  return operator.includes('>') && (!descriptor || (descriptor.type === 'FileDescriptor' && descriptor.value === 1))
}

function takesErrors(redirect: Bash.Redirection, at: number, all: readonly Bash.Redirection[]): boolean {
  const { descriptor, operator } = redirect
  if (descriptor?.type !== 'FileDescriptor' || descriptor.value !== 2) return operator.startsWith('&>')
  return operator !== '>&' || all.slice(0, at).some(takesOutput)
}

function failsQuietly(node: Bash.PipelineNode): boolean {
  if (node.type === 'Pipeline') {
    return node.prefixes.some(({ type }) => type === 'Negation') || node.commands.slice(-1).some(failsQuietly)
  }
  if (node.type !== 'Command') return true
  const isSilenced = node.redirects.some((one) => one.type === 'Redirect' && one.target?.value === '/dev/null')
  return isSilenced || FAILS_QUIETLY.test(programName(known(node.name?.value ?? '')))
}

/** Follows a line as a shell would, as far as its text alone allows. */
class Reader {
  readonly commands: ShellCommand[] = []
  problem: string | undefined
  readonly #functions = new Map<string, Bash.SyntaxNode>()
  readonly #called = new Set<Bash.SyntaxNode>()
  readonly #aliases = new Map<string, ShellWord[]>()
  /** What the line itself wrote, by the file's name. */
  readonly #files = new Map<string, ShellWord>()
  #exits = 0
  #steps = 0

  /** A function that this line only defines may be called by a later one. */
  uncalledFunctions(place: Place): void {
    for (const body of this.#functions.values()) if (!this.#called.has(body)) this.walk(body, optional(apart(place)))
  }

  walk(node: Bash.SyntaxNode, place: Place): void {
    if (++this.#steps > MOST_STEPS || place.depth > MOST_DEPTH) {
      this.problem ??= 'it is too long or nested too deeply'
      return
    }
    switch (node.type) {
      case 'Script':
        this.problem ??= node.errors?.[0]?.message
        this.#list(node.commands, place)
        break
      case 'CompoundList':
        this.#list(node.commands, place)
        break
      case 'Statement':
        this.walk(node.command, node.background ? hidden(apart(place)) : place)
        break
      case 'AndOr':
        this.#andOr(node, place)
        break
      case 'Pipeline':
        this.#pipeline(node, place)
        break
      case 'Command':
        this.#simple(node, place)
        break
      case 'Redirected':
        for (const redirect of node.redirects) this.walk(redirect, place)
        this.walk(node.command, this.#redirected(node.redirects, place))
        break
      case 'Subshell':
      case 'BraceGroup':
        this.walk(node.body, node.type === 'Subshell' ? apart(place) : place)
        break
      case 'Function':
        if (this.#functions.has(node.name.value)) this.uncalledFunctions(place)
        this.#functions.set(node.name.value, node.body)
        break
      case 'For':
        this.#loop(node, place)
        break
      case 'If':
      case 'While':
        bash().forEachChild(node, (child) => this.walk(child, child === node.clause ? hidden(place) : optional(place)))
        break
      case 'CommandExpansion':
      case 'ArithmeticCommandExpansion':
      case 'ProcessSubstitution':
        if (node.script) this.walk(node.script, { ...hidden(apart(place)), output: 'captured' })
        else this.problem ??= 'a substitution is nested too deeply'
        break
      default: {
        const isBranch = /^(?:Case|Select|ArithmeticFor|Coproc|ParameterExpansion|TestLogical)$/.test(node.type)
        bash().forEachChild(node, (child) => this.walk(child, isBranch ? optional(place) : place))
      }
    }
  }

  #list(statements: readonly Bash.Statement[], place: Place): void {
    const exits = this.#exits
    statements.forEach((statement, at) => {
      const own = at === statements.length - 1 ? place : hidden(place)
      this.walk(statement, this.#exits > exits ? optional(own) : own)
    })
  }

  #andOr({ commands, operators }: Bash.AndOr, place: Place): void {
    const [lastOr, exits] = [operators.lastIndexOf('||'), this.#exits]
    commands.forEach((command, at) => {
      const isProven = place.reach === 'succeeded' && (lastOr < 0 || at > lastOr + 1)
      const follows = !operators.slice(0, at).includes('||') && !commands.slice(0, at).some(failsQuietly)
      const own = isProven ? place : follows ? hidden(place) : optional(place)
      this.walk(command, this.#exits > exits ? optional(own) : own)
    })
    // After `check || exit 1`, a line that succeeded has gone on.
    const last = commands.at(-1)
    if (last?.type === 'Command' && last.name?.value === 'exit' && /^[1-9]/.test(last.args[0]?.text ?? '')) {
      this.#exits = exits
    }
  }

  #pipeline({ commands, prefixes }: Bash.Pipeline, place: Place): void {
    const isNegated = prefixes.some(({ type }) => type === 'Negation')
    let { input } = place
    commands.forEach((command, at) => {
      const isLast = at === commands.length - 1
      const own = { ...apart(isLast && !isNegated ? place : hidden(place)), input, ...(at > 0 && { isPipedTo: true }) }
      this.walk(command, isLast ? own : { ...own, output: 'piped' })
      input = command.type === 'Command' ? printedBy(this.commands.at(-1)) : undefined
    })
  }

  #loop({ name, wordlist, body }: Bash.For, place: Place): void {
    for (const word of wordlist ?? []) this.walk(word, place)
    const values = wordlist?.flatMap((word) => expand(word, place.variables)) ?? [UNKNOWN]
    const runs = values.some(({ text, isKnown }) => isKnown || /^\{.*\}$|^\$\(seq \d/.test(text))
    for (const value of values.length > MOST_UNROLLED ? [UNKNOWN] : values) {
      place.variables.set(name.value, [value.isKnown ? value : { text: `$${name.value}`, isKnown: false }])
      this.walk(body, runs ? hidden(place) : optional(place))
    }
  }

  #redirected(redirects: readonly Bash.Redirection[], place: Place): Place {
    let { input } = place
    for (const redirect of redirects) {
      const source = redirect.type === 'HereDoc' ? redirect.body : redirect.target
      if (!source || !redirect.operator.startsWith('<')) continue
      const text = joined(expand(source, place.variables, false))
      input = redirect.type === 'Redirect' ? this.#fileAt(text) : text
    }
    const isSilenced = place.isSilenced || redirects.some(takesErrors)
    return { ...place, input, isSilenced, output: redirects.some(takesOutput) ? 'redirected' : place.output }
  }

  #fileAt(file: ShellWord): ShellWord | undefined {
    return /^<\(/.test(file.text) ? UNKNOWN : this.#files.get(programName(file))
  }

  #assign({ name, value, append, index }: Bash.Assignment, { variables, reach }: Place): void {
    const isList = value.type === 'ArrayValue'
    const words = (isList ? value.elements : [value]).flatMap((word) => expand(word, variables, isList))
    const isSure = !append && !index && reach !== 'may' && joined(words).isKnown
    if (isSure) variables.set(name, words)
    else variables.delete(name)
  }

  #simple(node: Bash.Command, outer: Place): void {
    bash().forEachChild(node, (child) => this.walk(child, outer))
    const place = this.#redirected(node.redirects, outer)
    const written = node.name ? [node.name, ...node.args] : []
    const words = written.flatMap((word) => (word.type === 'Word' ? expand(word, place.variables) : known(word.text)))
    for (const one of node.name ? node.args : node.prefix) if (one.type === 'Assignment') this.#assign(one, place)
    const [first, ...args] = words
    if (!first) return
    const at = this.commands.length
    const literal = written.every((word) => word.type === 'Word' && isLiteral(word))
    this.run([...(this.#aliases.get(first.text) ?? [first]), ...args], place, literal)
    const target = node.redirects.find(takesOutput)
    const files = target?.type === 'Redirect' && target.target ? expand(target.target, place.variables) : []
    const printed = printedBy(this.commands[at])
    for (const file of printed ? (first.text === 'tee' ? args : files) : []) {
      const before = this.#files.get(programName(file))?.text ?? ''
      this.#files.set(programName(file), known(`${before}\n${printed?.text}`))
    }
  }

  /** What the shell's own commands change for those that follow. */
  #builtIn([first, ...args]: readonly ShellWord[], { variables }: Place): void {
    const program = first?.text ?? ''
    if (program === 'exit' || program === 'return') this.#exits++
    if (program === 'shift' || program === 'set') variables.delete('@')
    if (/^(?:read|unset|mapfile|readarray|printf)$/.test(program)) for (const { text } of args) variables.delete(text)
    for (const { text } of program === 'alias' ? args : []) {
      const [name = '', ...words] = text.replace('=', ' ').split(/\s+/)
      this.#aliases.set(name, words.map(known))
    }
  }

  run(words: ShellWord[], outer: Place, isLiteral: boolean): void {
    const [first, ...args] = words
    if (!first) return
    if (outer.depth > MOST_DEPTH) {
      this.problem ??= 'it is nested too deeply'
      return
    }
    const place = { ...outer, depth: outer.depth + 1 }
    const body = this.#functions.get(first.text)
    const inners = body ? [] : first.text.includes('/') && this.#fileAt(first) ? [{ file: first }] : innerOf(words)
    const { output, input, isSilenced } = place
    const command: ShellCommand = {
      words,
      isLiteral,
      reach: body ? 'may' : place.reach,
      output,
      input,
      isSilenced,
      handsOn: false,
    }
    const count = this.commands.push(command)
    this.#builtIn(words, place)
    const exits = this.#exits
    if (body) {
      // Inside `kubectl() { command kubectl "$@"; }`, the name is the program's.
      this.#called.add(body)
      this.#functions.delete(first.text)
      place.variables.set('@', args)
      this.walk(body, place)
      place.variables.delete('@')
      this.#functions.set(first.text, body)
    }
    for (const inner of inners) {
      const own = 'isOptional' in inner && inner.isOptional ? optional(place) : place
      if ('words' in inner) {
        this.run(inner.words, own, isLiteral && joined(inner.words).isKnown)
        continue
      }
      const fed = 'file' in inner ? this.#fileAt(inner.file) : (input ?? (place.isPipedTo ? UNKNOWN : undefined))
      const script = 'script' in inner ? inner.script : fed
      if (!script) continue
      const variables = first.text === 'eval' ? own.variables : new Map()
      const stdin = 'script' in inner ? {} : { input: undefined, isPipedTo: false }
      this.walk(bash().parse(script.text), { ...own, ...stdin, variables })
    }
    if (body || inners.length) this.#exits = exits
    command.handsOn = this.commands.length > count
  }
}

/** What a command prints, where the line itself holds that. */
function printedBy(command: ShellCommand | undefined): ShellWord | undefined {
  const [first, ...args] = command?.words ?? []
  if (first?.text === 'tee' || (first?.text === 'cat' && !args.length)) return command?.input
  if (first?.text !== 'echo' && first?.text !== 'printf') return undefined
  const { text, isKnown } = joined(args.filter((word, at) => at > 0 || !/^(?:-[neE]+|%s(?:\\n)?)$/.test(word.text)))
  return first.text === 'printf' && text.includes('%') ? UNKNOWN : { text: text.replaceAll('\\n', '\n'), isKnown }
}

function isSimple({ commands: [statement, ...more] }: Bash.Script): boolean {
  if (statement?.command.type !== 'Command' || more.length || statement.background) return false
  const { name, prefix, redirects } = statement.command
  const joinsErrors = (one: Bash.Redirection): boolean => one.operator === '>&' && one.target?.value === '1'
  return name !== undefined && !prefix.length && redirects.every(joinsErrors)
}

/** The commands of a Bash line, or of a program with its list of arguments. It runs nothing, and never throws. */
export function readShell(line: string | readonly string[]): ShellReading {
  const reader = new Reader()
  const place: Place = { reach: 'succeeded', output: 'shown', variables: new Map(), depth: 0 }
  let simple = true
  try {
    if (typeof line === 'string') {
      const script = bash().parse(line)
      simple = isSimple(script)
      reader.walk(script, place)
    } else {
      reader.run(line.map(known), place, true)
    }
    reader.uncalledFunctions(place)
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
    reader.problem = 'it is nested too deeply'
  }
  const { commands, problem } = reader
  if (!problem) return { commands, isSimple: simple && commands.length === 1 }
  return { commands: commands.map((command) => ({ ...command, reach: 'may' })), problem, isSimple: false }
}
