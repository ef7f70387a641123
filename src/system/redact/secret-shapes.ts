/** A stretch of text, its end excluded. */
export type Span = readonly [start: number, end: number]

export const REDACTED = '[REDACTED]'

// In JSON text and URLs, a word can follow the letters of `\n` or `%20`.
const START = String.raw`(?<=^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2})`

const TOKENS = [
  /gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|gl(?:pat|rt|dt|ptt|cbt)-[\w.-]{19,}\w/,
  /sk-(?:ant|proj|svcacct|admin|or|lf)-[\w-]{20,}|sk-[A-Za-z0-9]{20,}|[sr]k_(?:live|test)_\w{16,}|whsec_\w{20,}/,
  /xox[a-z][-.][\w.-]{9,}\w|xapp-\d-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|LTAI[A-Za-z0-9]{12,}|AKID[A-Za-z0-9]{28,}/,
  /AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|SG\.[\w-]{16,64}\.[\w-]{16,}|hv[sbr]\.[\w-]{20,}/,
  /(?:npm|hf|gsk|r8|shpat|shpss|lin_api|ntn)_[A-Za-z0-9]{30,}|(?:xai|pplx)-[A-Za-z0-9]{40,}|pypi-AgE[\w-]{20,}/,
  /(?:glsa|glc|dckr_pat|do[opr]_v1|sntry[su])_[\w+/=-]{24,}|AT[AC]TT3[\w=-]{20,}|dapi[0-9a-f]{32}|NRAK-[A-Z0-9]{27}/,
  /AGE-SECRET-KEY-1[A-Z0-9]{20,}|LS0tLS1CRUdJTiB(?:SU0EgUFJJVkFURS|QUklWQVRF|FQyBQUklWQVRF|PUEVOU1NI)[\w+/=]+/,
]
const TOKEN = new RegExp(`(?:${TOKENS.map(({ source }) => source).join('|')})`, 'g')
const WORD_START = new RegExp(START, 'y')

/** In each, the last group that matched is the secret. Every gap is bounded, which keeps the time linear. */
const IN_CONTEXT = [
  /eyJ(?<![\w-]{4}(?<!\\[nrt]eyJ|%[0-9A-F]{2}eyJ))[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*[\w-]){0,3}/dg,
  /:\\?\/\\?\/[^\s:/@"'\\]{0,128}:(?!\d{1,5}(?:[/?#,;)]|$))([^\s"`<>\\/]{1,256}|[^\s"`<>\\@]{1,256})@(?=[\w[$/{-])/dg,
  // A password with both `@` and `/` runs to the last `@`, unless a plain host follows the first.
  /:\\?\/\\?\/[^\s:/@"'\\]{0,128}:(?!\d{1,5}(?:[/?#,;)]|$)|[^\s@/]{1,256}@(?:[\w.-]{1,128}(?:\.[a-z]{2,12}|\.\d{1,3}|:\d{2,5})|localhost)\/)((?:(?!:\/\/|[?&]\w{1,40}=)[^\s"`<>\\]){1,256})@(?=[\w[$])/dg,
  /@(?=(?:tcp|unix)\()(?<=[\w.-]:([^\s"'`:]{1,128})@)/dg,
  /jdbc:oracle:\w{1,8}:\w{1,64}\/([^\s@]{1,128})@/dg,
  /authorization[\\"'\]]{0,8}[ \t]{0,8}[:=,][ \t[\\"']{0,12}(?:(?:bearer|basic|token|apikey|negotiate|splunk|bot) +((?=[a-z]{0,20}[\d_=-]|[a-z]{13})[\w.~+/=:-]{3,})|((?=[\w+/-]{0,40}\d)[\w.~+/=-]{20,}))/dgi,
  /bearer(?: {1,8}|%20)((?=[\w.~+/-]{0,40}\d|[a-z]{20})[\w.~+/-]{7,}[\w~+/-]=*)/dgi,
  /Basic ((?=[A-Za-z0-9+/]{1,40}[a-z][A-Z]{2}|[A-Za-z0-9+/]{8,200}=)(?:[A-Za-z0-9+/]{4}){2,}[A-Za-z0-9+/]{0,3}=*)/dg,
  /cookie[\\"']{0,8}[ \t]?[:=][ \t[\\"']{0,12}([\w.-]{1,64}=(?:[^\s"'\\]|(?<=;) |(?<==)"[^\s"]{1,512}")+)/dgi,
  /\b(?:identified(?: with \S{1,64})? (?:by|as)(?: password)?|(?:with|encrypted|login|(?:user|role) \S{1,64}) password|password for \S{1,128} ?=|password ?\() ?\\*(?:'([^'\n]{1,256}?)\\*'|"([^"\n]{1,256}?)\\*")/dgi,
  /(?:mysql|mariadb)[a-z]{0,8} (?:[^\n|;&]{0,300}? )?-p(?:\\*'([^'\n]{1,256}?)\\*'|\\*"([^"\n]{1,256}?)\\*"|([^\s"'`\\]+))/dg,
  /(?:sshpass|docker login|mongo(?:sh|dump|restore)?) (?:[^\n|;&]{0,300}? )?-p[ \\"']{1,6}([^\s"'`\\]+)/dg,
  /redis-cli (?:[^\n|;&]{0,300}? )?-a[ \\"']{1,6}([^\s"'`\\]+)/dg,
  /curl (?:(?:[^\n|;]|(?<=\\)\n){0,400}? )?(?:-[a-zA-Z]{0,4}u|--user|--proxy-user)[ =\\"']{0,6}[^\s:"']{0,128}:([^\s"'`\\]+)/dg,
  /hooks\.slack\.com\/(?:services|workflows)\/([\w/]{20,})|\/(?:api\/webhooks\/\d{1,24}|bot\/v2\/hook)\/([\w-]{20,})/dg,
  /[?&](?:sig|signature|x-amz-signature|x-goog-signature|key)=([\w%+/=-]{24,})/dgi,
  /<(?:password|passphrase|secret|token|apikey)>([^<\n]{1,256})<\//dgi,
  /(?:密码|口令|密钥|令牌)[*`]{0,2} ?(?:[:：=]|是|为)[:： *`"'“「]{0,5}([!#-&(-+\--:<-[\]-_a-~]{3,})/dg,
  /password (?:is|was|to) [`"']?((?=[a-z]{0,30}[\d!@#])(?!\d{1,3}\b)[\w!@#$%^&*+=-]{6,})/dgi,
]

const PRIVATE_KEY = /-----(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/g
const KEY_LINE =
  /(?:\s|\\+[nr]){0,80}(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,80}|[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]+$)/y

/** A placeholder, a mask or a reference to a variable: it shows where a secret comes from, and is none. */
export function isPlaceholder(value: string): boolean {
  return /^(?:\$[{(]|\$(?:[A-Z_][A-Z\d_]*|[a-z_]+|\d)$|\$env:|\{\{|\{\w*\}$|<[^>]*>$|%\w+%$|%[sv]$|[*•x.…]+$|\[?REDACTED\]?$)/.test(
    value,
  )
}

/** Secrets that their own shape, or the syntax around them, gives away. */
export function shapedSecrets(text: string): Span[] {
  const spans = privateKeys(text)
  for (const { index, 0: token } of text.matchAll(TOKEN)) {
    WORD_START.lastIndex = index
    // A prefix with an underscore does not end an ordinary word, as `sk-` ends `disk-`.
    if (WORD_START.test(text) || /^(?:gh.|github)_/.test(token)) spans.push([index, index + token.length])
  }
  for (const pattern of IN_CONTEXT) {
    for (const { indices } of text.matchAll(pattern)) {
      const span = indices?.findLast(Boolean)
      if (span && !isPlaceholder(text.slice(...span))) spans.push(span)
    }
  }
  return spans
}

/** Output is often cut, so a key may lack either of its marker lines. */
function privateKeys(text: string): Span[] {
  const marks = [...text.matchAll(PRIVATE_KEY)]
  return marks.flatMap((mark, i): Span[] => {
    const after = mark.index + mark[0].length
    const previous = marks[i - 1]
    if (mark[1] === 'END') {
      const before = text.slice(previous ? previous.index + previous[0].length : 0, mark.index).slice(-20_000)
      if (previous?.[1] === 'BEGIN' && before.length < 20_000 && /[A-Za-z0-9+/]{16}/.test(before)) {
        return [[previous.index, after]]
      }
      const length = trailingKeyLength(before)
      return length ? [[mark.index - length, after]] : []
    }
    let end = after
    for (KEY_LINE.lastIndex = after; KEY_LINE.test(text); ) end = KEY_LINE.lastIndex
    return end > after ? [[mark.index, end]] : []
  })
}

function trailingKeyLength(text: string): number {
  let start = text.length
  const words = [...text.matchAll(/(?:\\[nr])|[^\s\\]+/g)].filter(([word]) => !word.startsWith('\\')).reverse()
  for (const [i, { index, 0: word }] of words.entries()) {
    const length = word.length - word.split('').findLastIndex((character) => !/[A-Za-z0-9+/=]/.test(character)) - 1
    if (length >= 16) start = index + word.length - length
    if (length < word.length || (length < 16 && i > 0)) break
  }
  return text.length - start
}
