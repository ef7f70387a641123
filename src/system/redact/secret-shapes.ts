import { type Finding, finding, lastGroup, matches, runsOf } from './finding.ts'
import { fromBase64, isOpaque, isPlaceholder, looksGenerated, looksRandom, readsAsWords } from './secret-values.ts'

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
  /(?:tskey-[a-z]{3,8}-|dp\.(?:st|pt|sa)\.|pul-|sq0(?:atp|csp)-|PMAK-|NRII-|cfpat_|sbp_|pscale_(?:pw|tkn)_|AVNS_|npg_(?=\w{12}\b)|rubygems_|dt0c01\.|AKCp|cmVmdGtu)[\w.-]{11,}\w/,
  /s\.(?=[a-z\d]{0,23}[A-Z])(?=[A-Za-z]{0,23}\d)[A-Za-z\d]{24}\b|sha256~[\w-]{43}|K10[\da-f]{64}::\w+:\w+|SWMTKN-1-[\w-]{40,}|eyJrIjoi[\w+/=]{30,}|1\/\/0[\w-]{40,}/,
  // Hashes of passwords, which can be cracked.
  /\$2[abxy]\$\d\d\$[\w./]{53}|\$(?:[156y]|apr1|argon2id?|scrypt|pbkdf2[\w-]{0,10})\$[\w./+=,-]{1,80}\$[\w./+=,$-]{20,}|md5[\da-f]{32}\b|SCRAM-SHA-256\$\d+:[\w+/=$:]{40,}/,
]
const TOKEN = new RegExp(`(?:${TOKENS.map(({ source }) => source).join('|')})`, 'g')
const JWT = /eyJ(?<![\w-]{4}(?<!\\[nrt]eyJ|%[0-9A-F]{2}eyJ))[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*[\w-]){0,3}/g
/** Every token lies in one of these. */
const longWords = runsOf(/[\w+/=.,:~$-]/, 15)
const WORD_START = new RegExp(START, 'y')

interface Rule {
  /** The last group that matched is the secret. Every gap is bounded, which keeps the time linear. */
  pattern: RegExp
  /** A further test, where the syntax could also be evidence. */
  when?: (value: string) => boolean
}

const isLogin = (value: string): boolean => /^[^:]*:./.test(fromBase64(value) ?? '')

const ADDRESSES: readonly Rule[] = [
  // The user may be an e-mail address, or Azure's `user@server`.
  {
    pattern:
      /:\\?\/\\?\/[^\s:/@"'\\]{0,128}(?:@[\w.-]{1,128})?:(?!\d{1,5}(?:[/?#,;)]|$)|[\w.-]{1,128}@sha256:)([^\s"`<>\\/]{1,256}|[^\s"`<>\\@]{1,256})@(?=[\w[$/{(-])/dg,
  },
  // A password with both `@` and `/` runs to the last `@`, unless a plain host follows the first.
  {
    pattern:
      /:\\?\/\\?\/[^\s:/@"'\\]{0,128}:(?!\d{1,5}(?:[/?#,;)]|$)|[\w.-]{1,128}@sha256:|[^\s@/]{1,256}@(?:[\w.-]{1,128}(?:\.[a-z]{2,12}|\.\d{1,3}|:\d{2,5})|localhost)\/)((?:(?!:\/\/|[?&]\w{1,40}=)[^\s"`<>\\]){1,256})@(?=[\w[$])/dg,
  },
  // A token in the user's place, as git and Sentry have it.
  { pattern: /:\/\/([\w.~%+=-]{12,256})(?::|:x-oauth-basic)?@(?!sha256:)/dg, when: isOpaque },
  { pattern: /@(?=(?:tcp|unix)\()(?<=(?:^|[\s"'`=(/])[\w.-]{1,64}:(?!\/\/)([^\s"'`\\]{1,128})@)/dg },
  // With no scheme: `app:…@db:5432`.
  {
    pattern:
      /@(?=[a-z\d][\w.-]{0,128}(?::\d{2,5}\b|\/))(?<=(?:^|[\s"'`=])[\w.-]{1,64}:(?!\/\/)([^\s"'`:@\\]{6,128})@)/dg,
    when: (value) => isOpaque(value, 6),
  },
  { pattern: /jdbc:oracle:\w{1,8}:\w{1,64}\/([^\s@]{1,128})@/dg },
  // A line of .pgpass.
  { pattern: /:(?:[56]43\d|\*):[\w*-]{1,64}:[A-Za-z_*][\w.@-]{0,64}:([^\s"\\]{1,256})$/dgm },
  {
    pattern:
      /hooks\.slack\.com\/(?:services|workflows|triggers)\/([\w/]{20,})|\/(?:api\/webhooks\/\d{1,24}|bot\/v2\/hook|IncomingWebhook)\/([\w/-]{20,})|telegram\.org\/bot(\d{1,16}:[\w-]{30,})|pagerduty\.com\/integration\/(\w{32})/dg,
  },
  {
    pattern: /[?&;](?:sig|signature|x-amz-signature|x-goog-signature|key|code)=([\w%+/=-]{12,})/dgi,
    when: (value) => isOpaque(value, 24) || looksRandom(value),
  },
]

const HEADERS: readonly Rule[] = [
  {
    pattern:
      /authorization[\\"'\]]{0,8}[ \t]{0,8}(?:=>|[:=,])[ \t[\\"']{0,12}(?:(?:bearer|basic|token|apikey|negotiate|splunk|bot) +((?=[a-z]{0,20}[\d_=-]|[a-z]{13})[\w.~+/=:-]{3,})|((?=[\w+/-]{0,40}\d)[\w.~+/=-]{20,}))/dgi,
    when: (value) => value !== 'AWS4-HMAC-SHA256' && !/^[a-z]+(?:_[a-z]+)+$|^realm=/.test(value),
  },
  // Any other scheme, such as GenieKey or SSWS.
  {
    pattern: /authorization[\\"'\]]{0,8}[ \t]{0,8}[:=,][ \t[\\"']{0,12}[\w-]{2,24} +(?:token=)?([\w.~+/=:-]{8,})/dgi,
    when: (value) => isOpaque(value) && !value.startsWith('Credential='),
  },
  { pattern: /, ?Signature=([\da-f]{64})/dg },
  {
    pattern: /bearer(?: {1,8}|%20)((?=[\w.~+/-]{0,40}\d|[a-z]{20})[\w.~+/-]{7,}[\w~+/-]=*)/dgi,
    when: (value) => !/^(?:realm|error|scope)=/.test(value),
  },
  { pattern: /Basic ([A-Za-z0-9+/]{8,}=*)/dg, when: isLogin },
  // What follows the first value of a Set-Cookie says why a browser kept or dropped it.
  { pattern: /set-cookie[\\"']{0,8}[ \t]?[:=][ \t[\\"']{0,12}[\w.-]{1,64}="?([^\s"'\\;]+)/dgi },
  {
    pattern:
      /cookie(?<!set-cookie)[\\"']{0,8}[ \t]?[:=][ \t[\\"']{0,12}([\w.-]{1,64}=(?:[^\s"'\\]+|(?<=;) |(?<==)"[^\s"]{1,512}"){1,200})/dgi,
  },
  // A line of curl's cookie jar.
  { pattern: /\t(?:TRUE|FALSE)\t\d{1,12}\t\S{1,100}\t([^\s"\\]+)/dg },
]

const STATEMENTS: readonly Rule[] = [
  {
    pattern:
      /\b(?:identified(?: with \S{1,64})? (?:by|as)(?: password)?|(?:with|encrypted|login|(?:user|role) \S{1,64}) password|password for \S{1,128} ?=|password ?\() ?\\*(?:'([^'\n]{1,256}?)\\*'|"([^"\n]{1,256}?)\\*")/dgi,
  },
  // redis.conf, and the reply to CONFIG GET, which repeats the name before the value.
  {
    pattern:
      /(?:requirepass|masterauth)(?:"?\r?\n *\d{1,3}\) "(?!requirepass"|masterauth")([^"\n]+)"|(?<=(?:^|\n|SET |set |--)\w{10,11}) +"?([^\s"'\\]+)"?(?=[\r\n]|$| -))/dg,
  },
  {
    pattern:
      /(?:requirepass|masterauth)\r?\n([^\s"\\]+)|"(?:AUTH|auth)" (?:"\w{1,64}" )?"([^"\n]{1,256})"|\bAUTH (?:PLAIN |[a-z]{1,20} )?([^\s"\\]+)/dg,
    when: (value) => isOpaque(value, 6),
  },
  { pattern: /\bmachine \S{1,128}\s{1,20}login \S{1,128}\s{1,20}password ([^\s"\\]+)/dg },
  { pattern: /Key \d{1,2}: ([A-Za-z\d+/=]{40,})|::add-mask::([^\s"\\]+)/dg },
  {
    pattern:
      /echo (?:-n )?["']?([^\s"']{1,256})["']? ?\| ?(?:sudo -S|[^\n|]{0,200}?--password-stdin)|echo ["']?\w{1,32}:([^\s"']{1,256})["']? ?\| ?(?:sudo )?chpasswd/dg,
  },
  { pattern: /(?:auth ?= ?|BasicAuth)\(["'][^"'\n]{0,128}["'], ?["']([^"'\n]{1,256})["']\)/dg },
  {
    pattern: /password (?:is generated )?(?:for|of) (?:user )?\S{1,128}(?: is|:) [`"']?([^\s`"']{5,256}[^\s`"'.,])/dgi,
    when: (value) => isOpaque(value, 6),
  },
  {
    pattern:
      /(?:密码|口令|密钥|令牌)[*`]{0,2} ?(?:[:：=]|是|为|改为|改成|重置为|设置为)[:： *`"'“「]{0,5}([!#-&(-+\--:<-[\]-_a-~]{3,})/dg,
    when: (value) => !readsAsWords(value) || /^\d{6,}$|^[a-z]{6,}\d*$/.test(value),
  },
]

const PASTED: readonly Rule[] = [
  { pattern: /(?:SETUSER|setuser|user) \S{1,64} (?:[\w~*&+@-]{1,40} ){0,6}?(?<=\bon .{0,240})>([^\s"'\\]+)/dg },
  {
    pattern: /echo (?:-n )?["']?([^\s"'|]{8,256})["']? ?\| ?base64/dg,
    when: (value) =>
      /^\S{8,64}$/.test(fromBase64(value)?.trim() ?? value) && looksGenerated(fromBase64(value)?.trim() ?? value),
  },
]

const RULES = [...PASTED, ...ADDRESSES, ...HEADERS, ...STATEMENTS]

const PRIVATE_KEY = /-----(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/g
const KEY_LINE =
  /(?:\s|\\+[nr]){0,80}(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,80}|[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]+$)/y

/** Secrets that their own shape, or the syntax around them, gives away. */
export function shapedSecrets(text: string): Finding[] {
  const inContext = RULES.flatMap(({ pattern, when }) =>
    matches(pattern, text)
      .map((match) => lastGroup(match))
      .filter(({ value }) => !isPlaceholder(value) && (when?.(value) ?? true)),
  )
  return [...privateKeys(text), ...wellKnownTokens(text), ...inContext]
}

export function wellKnownTokens(text: string): Finding[] {
  const found: Finding[] = []
  for (const { start, value } of longWords(text)) {
    for (const { index, 0: token } of matches(TOKEN, value)) {
      WORD_START.lastIndex = start + index
      // A prefix with an underscore does not end an ordinary word, as `sk-` ends `disk-`.
      const isToken = WORD_START.test(text) || /^(?:gh.|github)_/.test(token)
      if (isToken) found.push(finding(text, start + index, start + index + token.length))
    }
  }
  return [...found, ...matches(JWT, text).map(({ index, 0: token }) => finding(text, index, index + token.length))]
}

/** Output is often cut, so a key may lack either of its marker lines. */
function privateKeys(text: string): Finding[] {
  const marks = matches(PRIVATE_KEY, text)
  return marks.flatMap((mark, i): Finding[] => {
    const after = mark.index + mark[0].length
    const previous = marks[i - 1]
    if (mark[1] === 'END') {
      const before = text.slice(previous ? previous.index + previous[0].length : 0, mark.index).slice(-20_000)
      if (previous?.[1] === 'BEGIN' && before.length < 20_000 && /[A-Za-z0-9+/]{16}/.test(before)) {
        return [finding(text, previous.index, after)]
      }
      const length = trailingKeyLength(before)
      return length ? [finding(text, mark.index - length, after)] : []
    }
    let end = after
    for (KEY_LINE.lastIndex = after; KEY_LINE.test(text); ) end = KEY_LINE.lastIndex
    return end > after ? [finding(text, mark.index, end)] : []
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
