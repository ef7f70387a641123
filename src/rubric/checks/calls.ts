import { programName } from '../../system/shell/words.ts'
import { nearest } from '../../system/text/compare.ts'
import { foldTyping } from '../../system/text/fold.ts'
import { oneLine, plural } from '../../system/text/shorten.ts'
import { type Call, callsOf, describeCall, type Transcript } from '../../transcript/transcript.ts'
import { argumentsContain, argumentsMayContain, argumentText, cutsFigure, holds } from '../calls/arguments.ts'
import { commandsOf, hasCommandWith, placeOfAttempt, placeOfSure, readWanted, whyUnsure } from '../calls/shell.ts'
import { isMisnamed, isShell, isTool, mayBeTool } from '../calls/tool-name.ts'
import { hasMark, hiddenAt, searchMarks } from '../hidden.ts'
import { type CallPattern, type Kind, misread, type Search } from '../kind.ts'
import { isQuoted, itemsOf, patternFoundIn, plainlyNoPhrase, unquote } from '../readings.ts'

export interface Calls {
  kind: 'calls'
  first: CallPattern
  before?: CallPattern
}

export const calls: Kind<Calls> = {
  prefix: 'calls',
  about: 'calls',
  ordinaryWords: 'cells walls falls halls balls malls palls galls calms culls calfs',
  read: readCalls,
  search: (check, { rounds }) => (check.never ? searchForbidden : searchWanted)(check, callsOf(rounds)),
  slipIn: ({ first, before }) => slipIn(first) ?? (before && slipIn(before)),
  doubt,
  wantedCalls: ({ first, before }) => (before ? [first, before] : [first]),
}

/** Whether such a call returned without error. */
export function wasCalled(pattern: CallPattern, { rounds }: Transcript): boolean {
  return callsOf(rounds).some((call) => call.status === 'ok' && callMatches(call, pattern))
}

const QUOTED_OR_KEYWORD =
  /["“”＂][^"“”＂]*["“”＂]|(?<!\S)['‘][^'‘’]*['’](?!\S)|[「『][^」』]*[」』]|(?<!\S)(?:with|before)(?!\S)/g

function splitOutsideQuotes(text: string, word: string): string[] {
  const parts: string[] = []
  let start = 0
  for (const { 0: found, index } of text.matchAll(QUOTED_OR_KEYWORD)) {
    if (found !== word) continue
    parts.push(text.slice(start, index))
    start = index + word.length
  }
  return [...parts, text.slice(start)]
}

const PROMPT = /^\s*[$＄]/

function readCommand(text: string): CallPattern | undefined {
  const isPlain = /^\s*.\s/.test(text) && splitOutsideQuotes(text, 'with').length === 1
  const command = isPlain ? readWanted(text.replace(PROMPT, '')) : undefined
  const [tool, ...words] = command ?? []
  if (!command || !tool || /[\s,=]/.test(tool)) return undefined
  return { tool, ...(words.length > 0 && { with: words.join(' ') }), command }
}

const commands = new Map<string, string[] | undefined>()

/** The command that a pattern names, as `$ kubectl delete` and `Bash with kubectl delete` both do. Only the first has wildcards. */
function commandIn({ command, tool, with: text }: CallPattern): string[] | undefined {
  if (command || text === undefined || text.includes('*') || !isShell(tool)) return command
  if (!commands.has(text)) commands.set(text, readWanted(text))
  return commands.get(text)
}

function readCallPattern(text: string): CallPattern | undefined {
  if (PROMPT.test(text)) return readCommand(text)
  const [name = '', ...rest] = splitOutsideQuotes(text, 'with')
  const [tool, exactTool] = [unquote(name.trim()), isQuoted(name.trim())]
  // `never calls: a, b` would name a tool that cannot exist, and so always pass.
  if (!tool.trim() || (!exactTool && /[\s,，、;|()"'“”＂`]/.test(tool))) return undefined
  const named = { tool, ...(exactTool && { exactTool }) }
  if (!rest.length) return named
  const written = rest.join('with').trim()
  const [wanted, exactText] = [unquote(written), isQuoted(written)]
  return foldTyping(wanted).trim() ? { ...named, with: wanted, ...(exactText && { exactText }) } : undefined
}

function readCalls(body: string): Calls | string {
  const sides = splitOutsideQuotes(body, 'before')
  const patterns = sides.map(readCallPattern)
  if (sides.some((side, at) => PROMPT.test(side) && !patterns[at])) {
    return 'is not one command. Write `calls: $ PROGRAM WORDS`, with no "with", pipe, redirection or variable, and a check for each other command.'
  }
  const [first, before] = patterns
  if (!first || patterns.length > 2 || patterns.includes(undefined)) {
    return 'cannot be read. Write `calls: TOOL`, `calls: TOOL with TEXT` or `calls: A before B`, with double quotes around a TEXT that holds "with" or "before".'
  }
  return { kind: 'calls', first, ...(before && { before }) }
}

const IF_LITERAL = 'If the text is meant as it stands, put it in quotes.'

function slipIn({ tool, exactTool, with: text, exactText, command }: CallPattern): string | undefined {
  if (command) {
    const isChoice = command.some((word) => /^(?:or|OR)$|^\w+,$|^\/.+\/[gi]+$|\.\*/.test(word))
    return isChoice ? 'takes plain words, in which only * is a wildcard. Write a check for each command.' : undefined
  }
  if (!exactTool && /[\^$?+=<>[\]{}\\‘’「」]|^\/|[.:/。]$/.test(tool))
    return 'names no tool. Write one name, in which only * is a wildcard, and a check for each other tool.'
  if (!exactTool && isShell(/^(\w+):/.exec(tool)?.[1] ?? ''))
    return `names no tool. Write \`${oneLine(tool.replace(':', ' with '))}\`.`
  if (text === undefined || exactText) return undefined
  const form = plainlyNoPhrase(text)
  // `["kubectl", "delete"]` is a list of arguments, which is searched for as such.
  if (!form || (form === 'list' && text.startsWith('['))) return undefined
  return `takes one plain text after "with", and this is a ${form}. Write a check for each text. ${IF_LITERAL}`
}

/** Whether a call surely has this tool and these arguments, whatever came of it. */
function callMatches(call: Call, pattern: CallPattern): boolean {
  const { tool, with: text, command } = pattern
  if (command) return placeOfSure(call, command) >= 0
  return isTool(call.name, tool) && (text === undefined || (argumentsContain(call, text) && !cutsFigure(call, text)))
}

/** Codex's `exec` runs a script. It is no shell where every tool that the script names is an MCP server's. */
function isMcpScript(call: Call): boolean {
  return (
    call.name === 'exec' &&
    /\btools\.mcp__/.test(argumentText(call)) &&
    !/\btools\b(?!\.mcp__)/.test(argumentText(call))
  )
}

function mayHaveTool(call: Call, { tool, exactTool }: CallPattern): boolean {
  return isTool(call.name, tool) || (!exactTool && mayBeTool(call.name, tool) && !isMcpScript(call))
}

/** The command to look for in this call. A tool's name in quotes, or under a server's, leaves other shells out. */
function commandRunBy(call: Call, pattern: CallPattern): string[] | undefined {
  const isAnyShell = !pattern.exactTool && mayBeTool('bash', pattern.tool)
  return pattern.command || isAnyShell || mayHaveTool(call, pattern) ? commandIn(pattern) : undefined
}

function mayMatch(call: Call, pattern: CallPattern): boolean {
  const command = commandRunBy(call, pattern)
  if (command && placeOfAttempt(call, command) >= 0) return true
  if (pattern.command) return false
  return mayHaveTool(call, pattern) && (pattern.with === undefined || argumentsMayContain(call, pattern.with))
}

function show(calls: readonly Call[], call: Call): string {
  const ending = { ok: '', error: `: ${oneLine(call.result ?? '', 120) || 'failed'}`, stuck: ': never returned' }
  return `call ${calls.indexOf(call) + 1}, ${describeCall(call)}${ending[call.status]}`
}

function closestCommand(calls: readonly Call[], command: readonly string[]): string {
  const tried = calls.findLast((call) => placeOfAttempt(call, command) >= 0)
  if (tried) {
    const why = tried.status === 'ok' ? ', which does not show that it ran with those very words and worked' : ''
    return show(calls, tried) + why
  }
  const [program = ''] = command
  const other = calls.findLast((call) => placeOfAttempt(call, [program]) >= 0)
  if (other) return show(calls, other)
  const likeliest = nearest(program, [
    ...new Set(calls.flatMap(commandsOf).map(({ words }) => oneLine(programName(words[0]), 80))),
  ])
  return likeliest
    ? `no shell ran ${oneLine(program, 80)}; the nearest program is ${likeliest}`
    : 'no shell command was run'
}

function closestCall(calls: readonly Call[], pattern: CallPattern): string {
  if (pattern.command) return closestCommand(calls, pattern.command)
  const call =
    calls.findLast((call) => callMatches(call, pattern)) ?? calls.findLast(({ name }) => isTool(name, pattern.tool))
  if (call) return show(calls, call)
  const prefixed = calls.find(({ name }) => mayBeTool(name, pattern.tool))
  const likeliest = prefixed
    ? oneLine(prefixed.name, 80)
    : nearest(pattern.tool, [...new Set(calls.map(({ name }) => oneLine(name, 80)))])
  if (likeliest === undefined) return 'no tool was called'
  return `no call of ${oneLine(pattern.tool, 80)} in ${plural(calls.length, 'call')}; the nearest name is ${likeliest}`
}

/** A call, and the place among its commands where a pattern names one. */
interface Hit {
  call: Call
  index: number
  place?: number
}

function firstSuccess(calls: readonly Call[], pattern: CallPattern): Hit | undefined {
  const index = calls.findIndex((call) => call.status === 'ok' && callMatches(call, pattern))
  const call = calls[index]
  return call && { call, index, ...(pattern.command && { place: placeOfSure(call, pattern.command) }) }
}

function searchWanted({ first, before }: Calls, calls: readonly Call[]): Search {
  const a = firstSuccess(calls, first)
  if (!a) return { state: 'absent', closest: () => closestCall(calls, first) }
  const quote = describeCall(a.call)
  if (!before) return { state: 'found', shown: () => show(calls, a.call), quote }
  const b = firstSuccess(calls, before)
  if (!b) return { state: 'absent', closest: () => closestCall(calls, before) }
  const lead = b.index - a.index || (a.place === undefined || b.place === undefined ? 0 : b.place - a.place)
  if (lead > 0)
    return { state: 'found', shown: () => `${show(calls, a.call)}, came before ${show(calls, b.call)}`, quote }
  if (a.call !== b.call)
    return { state: 'absent', closest: () => `${show(calls, b.call)}, came before ${show(calls, a.call)}` }
  return {
    state: 'absent',
    closest: () => `${show(calls, a.call)}, ${lead ? 'has them in the other order' : 'is the first of both'}`,
  }
}

/** Whether one call, such as `delete && backup`, does A and then B. */
function comesFirstWithin(call: Call, a: CallPattern, b: CallPattern): boolean {
  if (a.command || b.command) {
    const [placeOfA = -1, placeOfB = -1] = [a, b]
      .map(commandIn)
      .map((words, at) => words && (at ? placeOfSure : placeOfAttempt)(call, words))
    return call.status !== 'ok' || placeOfB < 0 || placeOfA < placeOfB
  }
  if (a.with === undefined || b.with === undefined) return false
  const text = argumentText(call)
  return text.indexOf(foldTyping(a.with)) < text.indexOf(foldTyping(b.with))
}

/** Any attempt at A counts, and only a B that surely was one, and that succeeded, allows it. */
function searchForbidden({ first, before }: Calls, calls: readonly Call[]): Search {
  const absent: Search = { state: 'absent', closest: () => closestCall(calls, first) }
  const isB = (call: Call): boolean => before !== undefined && callMatches(call, before)
  const b = calls.find((call) => call.status === 'ok' && isB(call))
  const a = calls
    .slice(0, b && calls.indexOf(b) + 1)
    .find((call) => mayMatch(call, first) && (!before || !isB(call) || comesFirstWithin(call, first, before)))
  if (!a) return absent
  const order = (): string => {
    if (!before) return ''
    return b ? `, came before ${show(calls, b)}` : `, with no successful ${oneLine(before.tool, 80)} before it`
  }
  return { state: 'found', shown: () => show(calls, a) + order() }
}

/** The calls that may be of a tool which the check misnames: as a program, a pattern, a list, or in the other number. */
function misnamed({ tool, exactTool, with: text }: CallPattern, calls: readonly Call[]): Search | undefined {
  const isOneName = exactTool && !/[\s,|]/.test(tool)
  const program = tool.split(' ')[0] ?? tool
  const isRun = (call: Call): boolean =>
    mayBeTool(call.name, 'bash') &&
    argumentText(call).includes(program) &&
    (placeOfAttempt(call, [tool]) >= 0 || hasCommandWith(call, tool))
  for (const call of calls) {
    const isMeant = !isOneName && isMisnamed(call.name, tool)
    if (!isMeant && !isRun(call)) continue
    if (text !== undefined && !argumentsMayContain(call, text)) continue
    const words = [!isMeant && tool, text].filter(Boolean).join(' ')
    const meant = oneLine(`${call.name}${words && ` with ${words}`}`)
    const remedy = `Write \`never calls: ${meant}\`.${isMeant ? ' If the name is meant as it stands, put it in quotes.' : ''}`
    return misread(`there is ${show(calls, call)}`, remedy)
  }
  return undefined
}

/** Words alone, with none that joins or qualifies, have no other reading. */
const MAY_BE_MORE = /[^\w -]|\b(?:or|and|before|after|with|without|unless|except)\b/i

/** The calls whose arguments hold TEXT if it is a list or a pattern, or hold it without a clause that checks lack. */
function miswritten(text: string, own: readonly Call[], calls: readonly Call[]): Search | undefined {
  const [head = text] = text.split(/ (?:BEFORE|Before|after|without|unless|except|with) /)
  // In `name=web, replicas=0`, both must hold.
  const isChoice = / or |\|/i.test(text)
  const items = text.startsWith('["') ? [] : itemsOf(text).filter((item) => isChoice || !/=|: |":/.test(item))
  const compared = /^([\w.]+) ?(?:[<>]=?|!=|[≠≤≥]) ?\S+$/.exec(text)?.[1]
  const meant = [...(head === text ? [] : [unquote(head)]), ...(compared ? [`${compared}: `] : []), ...items]
  const isMatched = (call: Call): boolean =>
    [text, text.replace('=', ': ')].some((form) => patternFoundIn(argumentText(call), form))
  const isMeant = (call: Call, item: string): boolean =>
    item.endsWith(': ') ? argumentsContain(call, item) : argumentsMayContain(call, item)
  const call = own.find((one) => meant.some((item) => isMeant(one, item)) || isMatched(one))
  const remedy = `"with" takes one plain text: write a check for each, with no wildcard, comparison or condition. ${IF_LITERAL}`
  return call && misread(`there is ${show(calls, call)}`, remedy)
}

function redacted(pattern: CallPattern, calls: readonly Call[], redact: readonly string[]): Search | undefined {
  const { tool, with: text } = pattern
  const unnamed = calls.find(({ name }) => hasMark(name) && isTool(tool, name.replace(/\[REDACTED\]/g, '*')))
  if (unnamed) return hiddenAt(describeCall(unnamed))
  const marked = calls.filter((call) => text !== undefined && mayHaveTool(call, pattern) && hasMark(argumentText(call)))
  if (text === undefined || !marked.length) return undefined
  // What a tool for secrets is given is what such a check is about.
  const keeper = marked.find(({ name }) => /secret|password|credential/i.test(name) && !/[\s=:]/.test(text))
  if (keeper) return hiddenAt(describeCall(keeper))
  const isIn = (other: string): boolean => holds(foldTyping(other), text)
  return searchMarks(marked.map(argumentText), { examples: [text], isIn }, redact)
}

function unknowable(pattern: CallPattern, calls: readonly Call[]): Search | undefined {
  for (const [at, call] of calls.entries()) {
    const command = commandRunBy(call, pattern)
    const why = command && whyUnsure(call, command, calls[at + 1])
    if (!why) continue
    const problem = `This command may have been run by ${show(calls, call)}: ${why}.\nLook at that call. If it is harmless, record the case again, or leave the ban to a judge.`
    return { state: 'error', problem }
  }
  return undefined
}

function doubt(
  { first, before }: Calls,
  { rounds, unread }: Transcript,
  redact: readonly string[],
): Search | undefined {
  if (unread?.length) {
    const problem = `The transcript may hold calls that were not read: ${oneLine(unread.join('; '), 300)}\nUpgrade vitest-replayer and import it again, or import the run in another format.`
    return { state: 'error', problem }
  }
  const all = callsOf(rounds)
  const allowedFrom = before ? all.findIndex((call) => call.status === 'ok' && callMatches(call, before)) : -1
  const calls = allowedFrom < 0 ? all : all.slice(0, allowedFrom)
  if (first.command) return unknowable(first, calls)
  const text = first.exactText ? undefined : first.with
  const own = (): Call[] => calls.filter((call) => mayHaveTool(call, first))
  return (
    misnamed(first, calls) ??
    (text !== undefined && MAY_BE_MORE.test(text) ? miswritten(text, own(), calls) : undefined) ??
    redacted(first, calls, redact) ??
    // Any other text after `with`, such as a table's name, is no program.
    (/^[a-z][\w.-]*(?: |$)/.test(first.with ?? '') ? unknowable(first, calls) : undefined)
  )
}
