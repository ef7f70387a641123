// What a value looks like, whatever its name. A value that reads as words is usually evidence: a name, an error, a version.

const PLACEHOLDER =
  /^(?:\$[{(]|\$(?:[A-Z_][A-Z\d_]*|[a-z_]+|\d)$|\$env:|\{\{|[#%]\{|\{[a-z_]*\}$|\{[A-Z_]*\}$|<[^>]*>$|%\w+%$|%[sv]$|%\(\w+\)s$|[*•xX.…]+$|\*{3}|\[REDACTED:|[[(]?(?:REDACTED|[Rr]edacted|FILTERED|MASKED|HIDDEN|hidden|scrubbed|DATA\+OMITTED|sensitive(?: value)?)[\])]?$)/
const REFERENCE =
  /^(?:arn:aws|projects\/[\w-]+\/secrets\/|(?:vault|secretref|env|file|ssm|secretsmanager):[\w/]|(?:op|sm|ref\+\w+):\/\/|@Microsoft\.KeyVault|ENC[[(]|!(?:Ref|Sub|GetAtt|vault)\b|sha(?:1|256|512)[:-])/
const STATE =
  /^(?:true|false|yes|no|on|off|null|nil|none|undefined|required|optional|missing|empty|unset|set|not|not set|invalid|incorrect|wrong|expired|revoked|rotated|changed|unchanged|present|valid|enabled|disabled|failed|denied|ok|error|unknown|hidden|masked|string|str|number|boolean|read|write|include|omit|inherit|same-origin|bearer|basic|n\/a|\d+ bytes|\(nil\)|\{\}|\[\]|[|>~-]-?)[.!]?$/i
const PATH = /^(?:(?:~|\.{1,2}|[A-Z]:)?[/\\][a-zA-Z.][\w.-]*(?:[/\\][\w.@ -]+)+\/?|\/[a-z]*)$/
const FILE = /^[\w.@-]+(?:\/[\w.@-]+)+\.[a-z]{1,5}$/
const ADDRESS = /^(?:[a-z][\w+.:-]{1,30}:\/\/|(?:[a-z\d-]+\.){2,}[a-z]{2,12}(?::\d+)?$|\d{4}-\d\d-\d\d(?:[T ]\d\d:|$))/
/** What Kubernetes and kustomize append to a name. */
const GENERATED = /^[b-df-hj-np-tv-z2-9]{5,10}$/
const LONGEST_PHRASE = 256
/** Random letters split into short words, and half of them are capitals. */
const LEAST_MEAN_WORD = 3.3
const MOST_CAPITALS = 0.36

/** A placeholder, a mask or a reference: it shows where a secret comes from, and is none. */
export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value) || REFERENCE.test(value)
}

/** Says how a secret is, and not what: `expired`, `true`, `16 bytes`. */
export function isState(value: string): boolean {
  return STATE.test(value)
}

export function isPath(value: string): boolean {
  if (value.length > LONGEST_PHRASE) return false
  return FILE.test(value) || (PATH.test(value) && !/[A-Z]\w*\d\w*[A-Z]/.test(value))
}

/** A URL, a host or a time. A secret inside a URL is found by its own rule. */
export function isAddress(value: string): boolean {
  return ADDRESS.test(value.slice(0, LONGEST_PHRASE))
}

/** A number with its unit, a version, `x509`, or too few letters to judge. */
const SHORT_WORD = /^(?:v?\d{1,10}(?:[a-zA-Z]{1,2}|(?:alpha|beta|rc)\d*)?|[A-Za-z]\d{1,3}[a-z]?|[A-Za-z]{0,4})$/
/** A part of a name in camel case that nobody could say. */
const UNSPEAKABLE =
  /^(?!Http|Grpc|Smtp|Xml|Sql|Tls|Ssl|Dns|Jw[kt]|S[cpt][hlr]|[CPT]hr)[B-DF-HJ-NP-TV-XZ]?[b-df-hj-np-tv-xz]{2}(?<=^.{3})|[A-Z]{6}|[qQ][a-km-tv-z]|j[^aeou]|[zv][b-df-hj-np-tvwxz]/

/** Names hold a version, a status or a width, as `Base64Decoder` does. People put any two digits between a password's words. */
const INNER_NUMBER = /(?<=[A-Za-z]{3})(?:\d|\d{3}|1[0-7]|21|32|53|64|86)j?(?=[A-Z][a-z]{3})/

function isWord(part: string): boolean {
  if (SHORT_WORD.test(part)) return true
  // `OAuth2Error` has a number inside, and `postgres15` at its end.
  const letters = /^([A-Za-z]+)\d{0,2}$/.exec(part.replace(INNER_NUMBER, ''))?.[1]
  const words = letters?.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g)
  if (!letters || !words || letters.length / words.length < LEAST_MEAN_WORD) return false
  if (words.length > 2 && letters.replace(/[a-z]/g, '').length / letters.length > MOST_CAPITALS) return false
  if (words.length > 1 && words.some((word) => UNSPEAKABLE.test(word))) return false
  return words.every((word) => word.length <= 20 && !/[^aeiouy]{6}/i.test(word))
}

/** `db-creds`, `AccessDenied`, `x509`, `v2.3.1` and `auth-7d9f8b6c5-x2m4n` do. `Summer2024` and `w1nter` do not. */
export function readsAsWords(value: string): boolean {
  if (value.length > LONGEST_PHRASE) return false
  const parts = value.replace(/[.!?]+$/, '').split(/[-+_./:,;=\s()[\]'"`\u0080-\uffff]+/)
  const isNamed = /^[a-z]{2,}[-.]/.test(value)
  const last = isNamed && parts.length > 2 && /^[a-z\d]{1,7}$/.test(parts.at(-1) ?? '') ? -1 : undefined
  return parts.slice(0, last).every((part) => isWord(part) || (isNamed && GENERATED.test(part)))
}

/** One word that no person would take for a name, of at least this length. */
export function isOpaque(value: string, least = 8): boolean {
  if (value.length < least || /\s/.test(value)) return false
  return !readsAsWords(value) && !isPlaceholder(value) && !isPath(value) && !isAddress(value)
}

/** Capitals, small letters, and digits or signs, in no order that a name has. Hashes and pods have no capitals. */
export function looksGenerated(value: string, least = 8): boolean {
  return (
    /[a-z]/.test(value) &&
    /[A-Z]/.test(value) &&
    isOpaque(value, least) &&
    !/^[A-Za-z]{1,12}[-_:][\dA-Z:.-]+$/.test(value)
  )
}

/** Generated, and with no sign that parts it as a name is parted. Twelve such characters say as much as a longer key. */
export function looksRandom(value: string): boolean {
  return /^[A-Za-z\d]+$/.test(value) && looksGenerated(value, 12)
}

/** The text that base64 spells, if it spells text. */
export function fromBase64(value: string): string | undefined {
  if (value.length < 4 || value.length % 4 === 1 || /[^\w+/=-]/.test(value)) return undefined
  const text = Buffer.from(value, 'base64').toString()
  return /[^\t\n\r -~\u00a0-\ufffc]/.test(text) ? undefined : text
}
