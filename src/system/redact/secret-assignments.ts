import { type Finding, finding, matchAt, REDACTED } from './finding.ts'
import { holdsSecret, kindOf, NAME_HINT } from './secret-names.ts'
import { isOpaque, readsAsWords } from './secret-values.ts'

const QUOTE = String.raw`\\{0,7}["']`

/** What may stand between a name and its value. The earlier ones are surer that a value follows. */
const SEPARATORS = {
  /** `name="DB_PASSWORD" value="x"` and its XML kin, and the underlined key of `kubectl describe configmap`. */
  field: String.raw`(?:${QUOTE})?,?[ \t]{1,8}(?:${QUOTE})?value(?:${QUOTE})? ?[:=]|</name>\s{0,40}<value>|:\r?\n----\r?\n`,
  equals: String.raw`(?:${QUOTE}\]?|\*\*|\x60)?[ \t]{0,40}(?:=>|:=|\?=|=(?![=~])|%3D)`,
  colon: String.raw`(?:${QUOTE}\]?|\*\*|\x60)?[ \t]{0,40}(?::(?![:?])(?:\*\*(?= ))?|：)`,
  element: '>(?=[^<\\n]{1,256}</)',
  /** A flag's argument, a table's next cell, a tuple's next element, or the next word of a sentence. */
  space: String.raw`${QUOTE},(?= ?${QUOTE})|[\x60*]{0,2}[ \t]{1,80}[|│]|\x60?(?: is| was| to| is now| is set to)?[ \t](?=[ \t]{0,80}[^\s|])`,
}
type Separator = keyof typeof SEPARATORS
const SEPARATOR_NAMES = Object.keys(SEPARATORS) as Separator[]
const HINT = new RegExp(NAME_HINT, 'gi')
const REST_OF_NAME = /[\w.-]*/y
const SEPARATOR = new RegExp(`(?:(${Object.values(SEPARATORS).join(')|(')}))[ \\t]{0,80}`, 'iy')
const LONGEST_NAME = 100
const LONGEST_WORD = 256

/** Nothing comes before but a diff's sign, indentation or a list's dash. /proc parts variables with a zero byte. */
const LINE_START = /(?<=(?:^|[\n\0])[+-]?[ \t]{0,60}(?:- )?)/y
const OPENING = /(?:[bur](?=["']))?\\{0,7}["'`]/y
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
const MESSAGE =
  /\b(?:is|are|was|were|be|been|has|have|must|should|can|cannot|could|does|did|not|no|the|an?|of|to|for|from|in|on|by|with|too|see|same|failed|error|invalid|required|expired|rotated|changed|denied|missing|mismatch|wrong|incorrect|works|ago)\b|[\u0080-\uffff]|: /i

interface Assignment {
  text: string
  name: string
  /** Where the name and the value begin. */
  start: number
  from: number
  separator: Separator
}

/** Values given to a name that says secret: in shell, YAML, JSON, INI, XML, query strings, flags, tables and prose. */
export function assignedSecrets(text: string): Finding[] {
  const found: Finding[] = []
  HINT.lastIndex = 0
  for (let hint = HINT.exec(text); hint; hint = HINT.exec(text)) {
    const end = hint.index + matchAt(REST_OF_NAME, text, hint.index).length
    HINT.lastIndex = end
    const assignment = assignmentAt(text, hint.index, end)
    const value = assignment && secretOf(assignment)
    if (!value) continue
    found.push(value)
    HINT.lastIndex = Math.max(end, value.end)
    // A Terraform plan shows the old value, then the new.
    const next = text.startsWith('" -> "', value.end) && quotedValue({ ...assignment, from: value.end + 5 })
    if (next) found.push(next)
  }
  return found
}

function assignmentAt(text: string, hint: number, end: number): Assignment | undefined {
  SEPARATOR.lastIndex = end
  const match = SEPARATOR.exec(text)
  if (!match) return undefined
  let start = hint
  while (start > end - LONGEST_NAME && /[\w.-]/.test(text[start - 1] ?? '')) start--
  if (text[start - 1] === '\\' && /[nrt]/.test(text[start] ?? '')) start++
  const name = text.slice(start, end)
  const separator = SEPARATOR_NAMES.find((_, i) => match[i + 1] !== undefined)
  if (!separator || name.endsWith('.') || !(kindOf(name) || /^key\d?$/i.test(name))) return undefined
  // A word after `PASS`, `auth` or a path is a test, a version or a cell about a service.
  if (
    separator === 'space' &&
    !name.startsWith('-') &&
    (text[start - 1] === '/' || /^pass$/i.test(name) || /auth$/i.test(name))
  )
    return undefined
  // In an ARN, `secret:` leads to a secret's name. Helm keeps a digest under `checksum/secret`.
  if (/checksum\/$/.test(text.slice(Math.max(0, start - 9), start)) || text.startsWith(':secret:', start - 1))
    return undefined
  return { text, name, start, from: SEPARATOR.lastIndex, separator }
}

function secretOf(assignment: Assignment): Finding | undefined {
  const { text, name, from } = assignment
  const isQuoted = matchAt(OPENING, text, from) !== ''
  const value = isQuoted ? quotedValue(assignment) : bareValue(assignment)
  if (!value) return undefined
  // Taking a very long word unread keeps the time linear: the search goes on after it.
  if (!isQuoted && value.value.length > LONGEST_WORD && !/\s/.test(value.value)) return value
  if (!holdsSecret(name, value.value) || isImageTag(assignment, value.value)) return undefined
  return isSurelyValue(assignment, value, isQuoted) || isOpaque(value.value, leastLength(assignment))
    ? value
    : undefined
}

function isImageTag({ text, name, start, from }: Assignment, value: string): boolean {
  const isImage = text[start - 1] === '/' || /^(?!x-|private-)(?:[a-z\d-]*auth|[a-z\d-]+-(?:token|secret))$/.test(name)
  return isImage && from === start + name.length + 1 && text[from - 1] === ':' && /^[a-z\d][\w.@:-]*$/.test(value)
}

function leastLength({ name, separator }: Assignment): number {
  return separator === 'space' && kindOf(name) !== 'password' ? 12 : 6
}

/** Whether the syntax alone shows a value. Where it may be a sentence, an image's tag or a port, only an opaque word goes. */
function isSurelyValue(
  { text, name, start, from, separator }: Assignment,
  { end, value }: Finding,
  isQuoted: boolean,
): boolean {
  const kind = kindOf(name)
  const endsLine = /^["'`]?[ \t|│]*(?:\r?\n|$)/.test(text.slice(end, end + 80))
  if (separator === 'space') {
    if (name.startsWith('-'))
      return !/^[-[]|^[A-Z_]+$/.test(value) && !MESSAGE.test(value) && !/^ {2}/.test(text.slice(end, end + 2))
    const isCell = /\t$|[ |│] $/.test(text.slice(from - 2, from)) && !/^[A-Z][A-Za-z]*$/.test(value)
    return kind === 'password' && endsLine && isCell && /^[\w.]+$/.test(name)
  }
  if (separator !== 'colon') return true
  // `PASS: TestName` is a test runner's line, and `/etc/passwd: denied` is about a file.
  if (/^(?:PASS|Pass)$/.test(name) || text[start - 1] === '/') return false
  if (isQuoted) return kind === 'password' || text[from] !== '`' || !readsAsWords(value)
  if (text[from - 1] === ':')
    return kind === 'password' && !/^v?[\d.]{1,5}$|^v\d|^latest$/.test(value) && !name.includes('-')
  if (value.endsWith(':')) return false
  if (startsLine(text, start) && (endsLine || /^ +#/.test(text.slice(end, end + 40))))
    return kind === 'password' || /[_a-z][A-Z_.-]|_/.test(name)
  return (
    kind === 'password' && !MESSAGE.test(value) && !/^ [A-Za-z"'/]+(?![\w-]*[=:]\s?\S)/.test(text.slice(end, end + 40))
  )
}

function startsLine(text: string, index: number): boolean {
  LINE_START.lastIndex = index
  return LINE_START.test(text)
}

function quotedValue({ text, from }: Assignment): Finding | undefined {
  const opening = matchAt(OPENING, text, from)
  const quote = opening.replace(/^[bur]/, '')
  const start = from + opening.length + matchAt(SCHEME, text, from + opening.length).length
  // The quote may close a string that ends in the name, as in `grep "password=" file`.
  const mayClose =
    (
      text
        .slice(Math.max(0, from - LONGEST_WORD), from)
        .split('\n')
        .at(-1) ?? ''
    ).split(quote).length %
      2 ===
    0
  if (mayClose && /[\s,;)}\]]/.test(text[start] ?? ' ')) return undefined
  let end = start
  for (; end < text.length && text[end] !== '\n'; end++) {
    // YAML and SQL double a quote, and the shell steps out of the quotes for one.
    const inner = quote === "'" && end > start ? matchAt(/''(?=\w)|'\\''|'"'"'/y, text, end) : ''
    if (inner) end += inner.length - 1
    else if (text.startsWith(quote, end)) break
    else if (text[end] === '\\') end += text.startsWith(`\\\\${quote}`, end) && quote.length > 1 ? quote.length + 1 : 1
  }
  return finding(text, start, Math.min(end, text.length))
}

function bareValue(assignment: Assignment): Finding | undefined {
  const { text, name, start, from, separator } = assignment
  const head = text.slice(from, from + 100)
  if (head.startsWith(REDACTED) && !/^[\w+/]/.test(head.slice(REDACTED.length))) return undefined
  if ((NOT_A_VALUE.test(head) && !head.startsWith(REDACTED)) || CODE.test(head) || /^\p{Script=Han}/u.test(head))
    return undefined
  const between = text.slice(start + name.length, from)
  // `password= user=app` leaves it empty.
  if (/^=\s/.test(between)) return undefined
  const braced = matchAt(/\{(?:[^}\n]|\}\}){1,256}\}(?=[;"'\s]|$)/y, text, from)
  if (braced)
    return /^\{[a-z_.]+\}$/i.test(braced) && readsAsWords(braced.slice(1, -1))
      ? undefined
      : finding(text, from + 1, from + braced.length - 1)
  const scheme = matchAt(SCHEME, text, from).length
  const value = (!scheme && wholeValue(assignment)) || wordAt(text, from + scheme)
  // `password = password` and `token: token,` pass a variable on.
  const isVariable =
    between !== '=' &&
    separator !== 'space' &&
    /^[a-z_.]*(?:[A-Z][a-z]+)*$/.test(value) &&
    (/[,;)]/.test(text[from + value.length] ?? '') || (separator === 'equals' && /[A-Z_.]/.test(value)))
  const isArgument =
    kindOf(value) && readsAsWords(value) && /^(?:\)|, )/.test(text.slice(from + value.length, from + value.length + 2))
  return isVariable || isArgument || !value ? undefined : finding(text, from + scheme, from + scheme + value.length)
}

function wordAt(text: string, from: number): string {
  const word = matchAt(WORD, text, from).replace(/[，。；、）].*|%26\w+%3D.*/, '')
  let length = word.length
  while (/[.,)}\]]/.test(word[length - 1] ?? '') && !word.endsWith(REDACTED, length)) length--
  return word.slice(0, length)
}

/** Where something else marks the value's end, it may hold spaces, quotes and braces. */
function wholeValue({ text, name, start, from, separator }: Assignment): string | undefined {
  const before = text[start - 1]
  if (separator === 'element') return matchAt(/[^<\n]+/y, text, from)
  if (separator === 'space' || kindOf(name) === 'either' || kindOf(name) === 'key') return undefined
  // One setting of a connection string.
  if (before === ';' && separator === 'equals') return matchAt(/[^;\n"\\]{1,128}(?=;)/y, text, from)
  const isVariable = separator === 'equals' && /^[A-Z][A-Z\d_]+$/.test(name) && text[from - 1] === '='
  const isInQuotes = isVariable && (before === '"' || before === "'") && text[start - 2] !== '\\'
  if (!isInQuotes && !startsLine(text, start)) return undefined
  const rest = matchAt(
    !isInQuotes ? /[^\r\n\0]*/y : before === '"' ? /(?:[^"\\\n]+|\\[^n"\n]){0,64}/y : /[^'\n]*/y,
    text,
    from,
  )
  if (/[;&][\w ]{3,30}=|\\n|",\s?"/.test(rest)) return undefined
  const [first = ''] = rest.split(/\s/, 1)
  const line = rest.replace(/\s#.*/, '').trimEnd()
  const more = line.slice(first.length, first.length + LONGEST_WORD)
  const isPhrase = isVariable
    ? !GOES_ON.test(more)
    : kindOf(name) === 'password' &&
      !GOES_ON.test(more) &&
      !MESSAGE.test(line) &&
      (separator === 'colon' || name !== 'password' || text[from - 1] === ' ')
  if (more && isPhrase) return line
  return more && !isVariable ? undefined : first.replace(/[;,]$/, '')
}
