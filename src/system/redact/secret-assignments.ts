import {
  type Assignment,
  assignedValue,
  isQuoted,
  LONGEST_WORD,
  MESSAGE,
  type Separator,
  startsLine,
} from './assigned-value.ts'
import { type Finding, matchAt } from './finding.ts'
import { holdsSecret, kindOf, NAME_HINT } from './secret-names.ts'
import { isOpaque, readsAsWords } from './secret-values.ts'

const QUOTE = String.raw`\\{0,7}["']`

/** What may stand between a name and its value. The earlier ones are surer that a value follows. */
const SEPARATORS: Record<Separator, string> = {
  /** `name="DB_PASSWORD" value="x"` and its XML kin, and the underlined key of `kubectl describe configmap`. */
  field: String.raw`(?:${QUOTE})?,?[ \t]{1,8}(?:${QUOTE})?value(?:${QUOTE})? ?[:=]|</name>\s{0,40}<value>|:\r?\n----\r?\n`,
  equals: String.raw`(?:${QUOTE}\]?|\*\*|\x60)?[ \t]{0,40}(?:=>|:=|\?=|=(?![=~])|%3D)`,
  colon: String.raw`(?:${QUOTE}\]?|\*\*|\x60)?[ \t]{0,40}(?::(?![:?])(?:\*\*(?= ))?|：)`,
  element: '>(?=[^<\\n]{1,256}</)',
  /** A flag's argument, a table's next cell, a tuple's next element, or the next word of a sentence. */
  space: String.raw`${QUOTE},(?= ?${QUOTE})|[\x60*]{0,2}[ \t]{1,80}[|│]|\x60?(?: is| was| to| is now| is set to)?[ \t](?=[ \t]{0,80}[^\s|])`,
}
const SEPARATOR_NAMES = Object.keys(SEPARATORS) as Separator[]
const HINT = new RegExp(NAME_HINT, 'gi')
const REST_OF_NAME = /[\w.-]*/y
const SEPARATOR = new RegExp(`(?:(${Object.values(SEPARATORS).join(')|(')}))[ \\t]{0,80}`, 'iy')
const LONGEST_NAME = 100

/** What only looks like an assignment. */
const LOOKALIKES: Record<string, (assignment: Assignment) => boolean> = {
  'a test, a version or a cell, after `PASS`, `auth` or a path': ({ text, name, start, separator }) =>
    separator === 'space' && !name.startsWith('-') && (text[start - 1] === '/' || /^pass$|auth$/i.test(name)),
  "a template's filter, which is no table's cell": ({ text, name, start, from }) =>
    /^ *\| *$/.test(text.slice(start + name.length, from)) &&
    /\{\{[^{}\n]*$/.test(text.slice(Math.max(0, start - LONGEST_NAME), start)),
  "a parser's token": ({ text, name, start, from }) =>
    name === 'token' &&
    /(?:unexpected|unrecognized|illegal) $/i.test(text.slice(Math.max(0, start - 13), start)) &&
    !isOpaque(matchAt(/[^\s"']{0,64}/y, text, from + 1)),
  'a count of passes, beside one of failures': ({ text, name, from }) =>
    /^pass$/i.test(name) &&
    matchAt(/\d{1,7}[,;]? +"?(?:fail|skip|warn|error|total)\w{0,4}"?[=:] ?\d/iy, text, from) !== '',
  "a secret's name in an ARN": ({ text, start }) => text.startsWith(':secret:', start - 1),
  "Helm's digest of a Secret": ({ text, start }) => text.endsWith('checksum/', start),
  "an image's tag, or a port": ({ text, name, start, from }) =>
    (text[start - 1] === '/' || /^(?!x-|private-)(?:[a-z\d-]*auth|[a-z\d-]+-(?:token|secret))$/.test(name)) &&
    /^:[a-z\d]/.test(text.slice(start + name.length, from + 1)),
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
    const next = text.startsWith('" -> "', value.end) && assignedValue({ ...assignment, from: value.end + 5 })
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
  const assignment = { text, name, start, from: SEPARATOR.lastIndex, separator }
  return Object.values(LOOKALIKES).some((fits) => fits(assignment)) ? undefined : assignment
}

function secretOf(assignment: Assignment): Finding | undefined {
  const { name, separator } = assignment
  const found = assignedValue(assignment)
  if (!found) return undefined
  const { value } = found
  // Taking a very long word unread keeps the time linear: the search goes on after it.
  if (value.length > LONGEST_WORD && !isQuoted(assignment) && !/\s/.test(value)) return found
  if (!holdsSecret(name, value)) return undefined
  // Where it may be a sentence, only an opaque word goes.
  const isSure =
    separator === 'space' ? followsSpace(assignment, found) : separator !== 'colon' || followsColon(assignment, found)
  return isSure || isOpaque(value, separator === 'space' && kindOf(name) !== 'password' ? 12 : 6) ? found : undefined
}

/** Whether this is surely a flag's argument, or the last cell of a row. */
function followsSpace({ text, name, from }: Assignment, { end, value }: Finding): boolean {
  const next = text.slice(end, end + 80)
  const isUsage = /^[-[]|^[A-Z_]+$/.test(value) || MESSAGE.test(value) || next.startsWith('  ')
  if (name.startsWith('-')) return !isUsage
  const isCell = /\t$|[ |│] $/.test(text.slice(from - 2, from)) && /^["'`]?[ \t|│]*(?:\r?\n|$)/.test(next)
  return isCell && kindOf(name) === 'password' && /^[\w.]+$/.test(name) && !/^[A-Z][A-Za-z]*$/.test(value)
}

/** Whether this is surely a setting, and not a step in a chain of errors. */
function followsColon(assignment: Assignment, { end, value }: Finding): boolean {
  const { text, name, start, from } = assignment
  const isPassword = kindOf(name) === 'password'
  const next = text.slice(end, end + 80)
  // `PASS: TestName` is a test runner's line, and `/etc/passwd: denied` is about a file.
  if (/^(?:PASS|Pass)$/.test(name) || text[start - 1] === '/') return false
  if (isQuoted(assignment)) return isPassword || text[from] !== '`' || !readsAsWords(value)
  if (text[from - 1] === ':') return isPassword && !/^v?[\d.]{1,5}$|^v\d|^latest$/.test(value) && !name.includes('-')
  if (value.endsWith(':')) return false
  const hasLine = startsLine(text, start) && /^[ \t|│]*(?:\r?\n|$| #)/.test(next)
  if (hasLine) return isPassword || /[a-z][A-Z.-]|_/.test(name)
  const runsOn = /^ [A-Za-z"'/]+(?![\w-]*[=:]\s?\S)/.test(next)
  return isPassword && !runsOn && !MESSAGE.test(value)
}
