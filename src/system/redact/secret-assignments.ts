import { isPlaceholder, REDACTED, type Span } from './secret-shapes.ts'

const SECRET_NAME =
  /(?:pass(?:word|wd|phrase)|secret|token|credentials?|(?:api|access|secret|private|signing|encryption|master|account|license|app|auth|client|subscription)_?key|(?:^|_)(?:pass|pat|auth|cookie|authorization)|_pwd|secret_key_base|client_key_data|^_?dockerconfigjson|密码|口令|密钥|令牌)(?:_?\d{1,2}|_value|_b64|_base64)?$/
const HARMLESS_NAME =
  /(?:^|_)(?:(?:next|page|continuation|pagination|continue|cancellation|sync|eos|bos|pad|max|per|first|id_|pull|existing)_?(?:token|secret)|(?:using|has|is|use|require|allow|persist|skip|automount)_\w+|(?:first|second|single|render|proxy|tests?|num)_pass)$/
const STATE =
  /^(?:true|false|yes|no|on|off|null|nil|none|undefined|required|optional|missing|empty|unset|set|not|invalid|incorrect|wrong|expired|revoked|valid|enabled|disabled|failed|denied|ok|error|unknown|hidden|masked|string|str|number|boolean|read|write|include|omit|inherit|n\/a|[|>~-]-?)[.!]?$/i
const CODE =
  /^(?:[A-Za-z_][\w.]{0,80}(?:\((?:[)"'\\]|[A-Za-z_.]+[,)])|\[["'\\]|<[A-Za-z]+>)|(?:process|os|env|self|this|config|settings|secrets|var|args|options|req|github)\.[A-Za-z_])/
const PATH = /^(?:~|\.{1,2}|[A-Z]:)?[/\\][a-zA-Z.][\w.-]*(?:[/\\][\w.@ -]+)+$/

function snakeCase(name: string): string {
  return name
    .slice(-100)
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[-. ]/g, '_')
    .toLowerCase()
}

/** The end of a name says what it holds: `DB_PASSWORD` holds a secret, `secretName` and `max_tokens` do not. */
export function namesSecret(name: string): boolean {
  const words = snakeCase(name)
  return (SECRET_NAME.test(words) || /^[pP]wd$/.test(name)) && !HARMLESS_NAME.test(words)
}

/** Whether a value that is stored under this name has to go. */
export function holdsSecret(name: string, value: string): boolean {
  if (!value.trim() || !namesSecret(name) || isPlaceholder(value) || STATE.test(value)) return false
  if (/password|passwd|passphrase|_pass$|密码|口令/.test(snakeCase(name))) return true
  if (/^(?:bearer|basic) (?:\$|<|\{|\*|\[REDACTED)/i.test(value) || /^\d{1,7}$/.test(value)) return false
  return !(PATH.test(value) && !/[A-Z]\w*\d/.test(value))
}

const NAME_END =
  '(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|key(?:_base|-data)?|pat|auth|dockerconfigjson)(?:_?\\d{1,2}|_value|_b64|_base64)?'
const QUOTE = String.raw`\\{0,7}["']`
const SEPARATORS = [
  // An environment variable in a Kubernetes manifest: `name: DB_PASSWORD`, then `value: x`.
  String.raw`(?:${QUOTE})?,?(?:\s|\\{1,4}n){0,60}(?:${QUOTE})?value(?:${QUOTE})? ?[:=]`,
  String.raw`(?:${QUOTE}\]?|\*\*|\x60)?[ \t]{0,20}(?:=>|:=|=(?!=)|:(?!:)(?:\*\*(?= ))?|：)`,
  String.raw`(?:${QUOTE},)?(?= |${QUOTE})(?<=--[\w-]{1,40}(?:${QUOTE},)?)`,
]
const ASSIGNMENT = new RegExp(String.raw`(${NAME_END})(${SEPARATORS.join('|')})[ \t]{0,60}`, 'gi')
const OPENING = /\\{0,7}["'`]/y
const BARE = /(?:[^\s"'`\\,;&]|[,;&](?![\w.-]{1,40}[=:]|[\s"'\\,;&]|$)|\\(?![nrt"'\\u]))+/y
const BLOCK = /[|>][-+]?\r?\n([ \t]+)\S.*(?:\r?\n\1.*)*/y

/** Values given to a name that says secret, in shell, YAML, JSON (escaped or not), query strings and flags. */
export function assignedSecrets(text: string): Span[] {
  const spans: Span[] = []
  const pattern = new RegExp(ASSIGNMENT)
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [, ending = '', separator = ''] = match
    let start = match.index
    while (start > match.index - 60 && /[\w.-]/.test(text[start - 1] ?? '')) start--
    const name = text.slice(text[start - 1] === '\\' ? start + 1 : start, match.index + ending.length)
    // In a path or an ARN, `secret:` leads to a secret's name.
    if (
      !namesSecret(name) ||
      (match[0].endsWith(':') && /^[:/]secret:$/.test(text.slice(start - 1, pattern.lastIndex)))
    )
      continue
    const from = pattern.lastIndex
    const span = quotedValue(text, from) ?? bareValue(text, from, name, separator)
    if (!span || !holdsSecret(name, text.slice(...span))) continue
    spans.push(span)
    pattern.lastIndex = span[1]
  }
  return spans
}

function matchAt(pattern: RegExp, text: string, index: number): string {
  pattern.lastIndex = index
  return pattern.exec(text)?.[0] ?? ''
}

function quotedValue(text: string, from: number): Span | undefined {
  const quote = matchAt(OPENING, text, from)
  if (!quote) return undefined
  const start = from + quote.length
  // The quote closes a string that ends in the name, as in `grep "password=" file`.
  if (/[\s,)}\]]/.test(text[start] ?? ' ')) return [start, start]
  let end = start
  for (; end < text.length && text[end] !== '\n'; end++) {
    if (text.startsWith(quote, end)) break
    if (text[end] === '\\') end += text.startsWith(`\\\\${quote}`, end) && quote.length > 1 ? quote.length + 1 : 1
  }
  return [start, Math.min(end, text.length)]
}

function bareValue(text: string, from: number, name: string, separator: string): Span | undefined {
  const block = matchAt(BLOCK, text, from)
  if (block) return [from + block.search(/(?<=\n[ \t]{1,80})\S|$/), from + block.length]
  const head = text.slice(from, from + 100)
  if (/^(?:\$[{(]|\{|\[[\s\]\x22'\\]|[(<[][A-Za-z _-]{1,60}[)>\]]|\*{3})/.test(head) && !head.startsWith(REDACTED))
    return undefined
  if (CODE.test(head) || (separator === '=' && /\s/.test(text[from - 1] ?? ''))) return undefined
  const raw = matchAt(BARE, text, from)
  let length = raw.length
  while (/[.,)}\]]/.test(raw[length - 1] ?? '') && !raw.endsWith(REDACTED, length)) length--
  const value = raw.slice(0, length)
  if (/^\p{Script=Han}/u.test(value) || (!separator && value.startsWith('-'))) return undefined
  const isWord = /^[A-Za-z][a-z]{0,14}(?:-[a-z]{1,14}){0,4}:?$/.test(value)
  if (isWord && separator !== '=' && !/value/i.test(separator) && !name.startsWith('--')) {
    const runsOn = /^ [A-Za-z"'/]+(?![\w-]*[=:]\s?\S)/.test(text.slice(from + length, from + length + 40))
    if (runsOn || value.endsWith(':') || /^(?:secret|token|auth|credentials?|pass)$/i.test(name)) return undefined
  }
  // `PASS: TestName` is a test runner's line.
  return /^pass$/i.test(name) && separator === ':' && name !== 'pass' ? undefined : [from, from + length]
}
