// Where the value of an assignment begins and ends. Whether it is a secret is decided in secret-assignments.ts.
import { type Finding, finding, matchAt, REDACTED } from './finding.ts'
import { kindOf } from './secret-names.ts'
import { readsAsWords } from './secret-values.ts'

export type Separator = 'field' | 'equals' | 'colon' | 'element' | 'space'

export interface Assignment {
  text: string
  name: string
  /** Where the name and the value begin. */
  start: number
  from: number
  separator: Separator
}

export const LONGEST_WORD = 256

/** Nothing comes before but a diff's sign, indentation or a list's dash. /proc parts variables with a zero byte. */
const LINE_START = /(?<=(?:^|[\n\0])[+-]?[ \t]{0,60}(?:- )?)/y
const OPENING = /"""(?=[^\s",}\]])|(?:[bur](?=["']))?\\{0,7}["'`]/y
const SCHEME = /(?:bearer|basic|token) +(?=[^\s"'])/iy
const WORD =
  /(?:[^\s\0"'`\\,;&<]+|[,;&](?![\w.-]{1,40}[=:]|[A-Z]\w+ \w+=|[\s"'\\,;&]|$)|\\(?![nrt"'\\u])|<(?!\/|br)|['"](?=\w)(?<=\w.)){1,256}/y
const NOT_A_VALUE =
  /^(?:\$[{(]|\{[\s"'{}\\]|\{$|\{\w+[:=]|\[[\s\]"'\\{]|[(<[][A-Za-z _-]{1,60}[)>\]]|<set to|\*{3}|[|>][-+]?\d?\s|[&*!][a-z][\w-]*\s|\d+ bytes|\d+:\d+)/
const CODE =
  /^(?:(?:await|new) |[A-Za-z_][\w.]{0,80}(?:\((?:[)"'\\\n]|[A-Za-z_.]+[,)=(])|\[["'\\]|\[[A-Za-z]+\]|<[A-Za-z]+>|::)|(?:process|os|env|self|this|config|cfg|conf|settings|secrets|var|local|data|module|args|opts|options|props|params|req|request|github|random_password)\.[A-Za-z_])/
/** After `NAME=word`, these show a command or a sentence, and not more of the value. */
const GOES_ON =
  /^ +(?:[&|;#\\(<>—]|[\w.]+=|[.~$]{0,2}\/|(?:psql|pg_\w+|mysql\w*|redis-cli|mongo\w*|kubectl|helm|docker|terraform|vault|aws|gh|git|curl|npm|npx|node|python3?|java|go|make|sh|bash|sudo|exec|env|is|was|in|on|and|but|for|from|has|does)\b)| --?[a-zA-Z]/
/** A phrase with one of these is a message about a password, and not a passphrase. */
export const MESSAGE =
  /\b(?:is|are|was|were|be|been|has|have|must|should|can|cannot|could|does|did|not|no|the|an?|of|to|for|from|in|on|by|with|too|see|same|failed|error|invalid|required|expired|rotated|changed|denied|missing|mismatch|wrong|incorrect|works|ago)\b|[\u0080-\uffff]|: /i

const BRACED = /\{(?:[^}\n]|\}\}){1,256}\}(?=[;"'\s]|$)/y
/** YAML and SQL double a quote, and the shell steps out of the quotes for one. */
const INNER_QUOTE = /''(?=\w)|'\\''|'"'"'/y
/** The rest of a line, or of the string that the whole assignment is in. */
const REST = { line: /[^\r\n\0]*/y, '"': /(?:[^"\\\n]+|\\[^n"\n]){0,64}/y, "'": /[^'\n]*/y }

export function startsLine(text: string, index: number): boolean {
  LINE_START.lastIndex = index
  return LINE_START.test(text)
}

export function isQuoted({ text, from }: Assignment): boolean {
  return matchAt(OPENING, text, from) !== ''
}

export function assignedValue(assignment: Assignment): Finding | undefined {
  return isQuoted(assignment) ? quotedValue(assignment) : bareValue(assignment)
}

function quotedValue({ text, from }: Assignment): Finding | undefined {
  const opening = matchAt(OPENING, text, from)
  const quote = opening.replace(/^[bur]/, '')
  const start = from + opening.length + matchAt(SCHEME, text, from + opening.length).length
  // The quote may close a string that ends in the name, as in `grep "password=" file`.
  const before = text.slice(Math.max(0, from - LONGEST_WORD), from)
  const quotesBefore = before.slice(before.lastIndexOf('\n') + 1).split(quote).length - 1
  if (quotesBefore % 2 === 1 && /[\s,;)}\]]/.test(text[start] ?? ' ')) return undefined
  let end = start
  for (; end < text.length && text[end] !== '\n'; end++) {
    const inner = quote === "'" && end > start ? matchAt(INNER_QUOTE, text, end) : ''
    if (inner) end += inner.length - 1
    else if (text.startsWith(quote, end)) break
    else if (text[end] === '\\') end += text.startsWith(`\\\\${quote}`, end) && quote.length > 1 ? quote.length + 1 : 1
  }
  return finding(text, start, Math.min(end, text.length))
}

function bareValue(assignment: Assignment): Finding | undefined {
  const { text, name, start, from } = assignment
  // `password= user=app` leaves it empty.
  if (!beginsValue(text.slice(from, from + 100)) || /^=\s/.test(text.slice(start + name.length, from))) return undefined
  // ODBC quotes with braces, and so does a template.
  const braced = matchAt(BRACED, text, from).slice(1, -1)
  if (/^[a-z_.]+$/i.test(braced) && readsAsWords(braced)) return undefined
  if (braced) return finding(text, from + 1, from + 1 + braced.length)
  const at = from + matchAt(SCHEME, text, from).length
  const value = (at === from && wholeValue(assignment)) || wordAt(text, at)
  return value && !isVariable(assignment, value) ? finding(text, at, at + value.length) : undefined
}

function beginsValue(head: string): boolean {
  if (head.startsWith(REDACTED)) return /^[\w+/]/.test(head.slice(REDACTED.length))
  return !NOT_A_VALUE.test(head) && !CODE.test(head) && !/^\p{Script=Han}/u.test(head)
}

/** Code passes a variable on: `password=db_password)`, `token: token,`, `secret = appSecret`. */
function isVariable({ text, name, start, from, separator }: Assignment, value: string): boolean {
  const next = text.slice(from + value.length, from + value.length + 2)
  if (/^(?:\)|, )/.test(next) && kindOf(value) && readsAsWords(value)) return true
  const isTight = text.slice(start + name.length, from) === '='
  if (isTight || separator === 'space' || !/^[a-z_.]*(?:[A-Z][a-z]+)*$/.test(value)) return false
  return /^[,;)]/.test(next) || (separator === 'equals' && /[A-Z_.]/.test(value) && readsAsWords(value))
}

function wordAt(text: string, from: number): string {
  const word = matchAt(WORD, text, from).replace(/[，。；、）].*|%26\w+%3D.*/, '')
  let length = word.length
  while (/[.,)}\]]/.test(word[length - 1] ?? '') && !word.endsWith(REDACTED, length)) length--
  return word.slice(0, length)
}

/** Where something else marks the value's end, it may hold spaces, quotes and braces. */
function wholeValue({ text, name, start, from, separator }: Assignment): string | undefined {
  const kind = kindOf(name)
  const before = text[start - 1]
  if (separator === 'element') return matchAt(/[^<\n]+/y, text, from)
  if (separator === 'space' || kind === 'either' || kind === 'key') return undefined
  // One setting of a connection string.
  if (before === ';' && separator === 'equals') return matchAt(/[^;\n"\\]{1,128}(?=;)/y, text, from)

  const isEnv = separator === 'equals' && /^[A-Z][A-Z\d_]+$/.test(name) && text[from - 1] === '='
  const within = isEnv && (before === '"' || before === "'") && text[start - 2] !== '\\' ? before : 'line'
  if (within === 'line' && !startsLine(text, start)) return undefined
  const rest = matchAt(REST[within], text, from)
  // More settings follow on this line.
  if (/[;&][\w ]{3,30}=|\\n|",\s?"/.test(rest)) return undefined
  const [first = ''] = rest.split(/\s/, 1)
  const line = rest.replace(/\s#.*/, '').trimEnd()
  const more = line.slice(first.length, first.length + LONGEST_WORD)
  const isLogField = name === 'password' && text[from - 1] === '='
  const mayBePhrase = isEnv || (kind === 'password' && !isLogField && !MESSAGE.test(line))
  if (more && mayBePhrase && !GOES_ON.test(more)) return line
  return more && !isEnv ? undefined : first.replace(/[;,]$/, '')
}
