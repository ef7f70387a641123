import { isAddress, isOpaque, isPath, isPlaceholder, isState, looksRandom, readsAsWords } from './secret-values.ts'

/**
 * What a name says of its value, from the surest to the vaguest.
 * - `password`: anything may be one, even a word or a number.
 * - `credential`: the same, but for a count, a path or an address.
 * - `either`: a secret or the name of one, as after `secret:`. Words stay.
 * - `key`: mostly something else, as after `_KEY=`. Only a long, opaque value goes.
 */
export type NameKind = 'password' | 'credential' | 'either' | 'key'

/** Some part of every name in `KINDS`, by which to find names in text. */
export const NAME_HINT =
  'pass|pw|secret|token|cred|key|auth|pat(?![a-z])|cookie|dockerc|sess|salt|pepper|jwt|bearer|hmac|signature|community|honeycomb'

/** Words after the name that leave it a secret: `DB_PASSWORD_PROD`, `API_KEY_2`. */
const QUALIFIERS =
  /(?:_(?:prod|production|prd|stage|staging|stg|dev|development|test|qa|uat|local|live|old|new|current|previous|backup|primary|secondary|replica|master|admin|root|ro|rw|us|eu|value|b64|base64|hex|encoded|plain|plaintext|raw|confirm|confirmation|v?\d{1,4})|\d){1,4}$/

/** Words that make a name one about a secret: `secretName`, `TOKEN_TTL`, `password_file`. */
const ABOUT =
  /_(?:names?|namespace|refs?|id|ids|uid|arn|file|filename|files|path|dir|url|uri|endpoint|host|port|addr|address|server|service|image|tag|version|revision|type|kind|mode|method|methods|provider|class|format|header|prefix|field|env|var|source|store|manager|user|username|email|ttl|timeout|age|expiry|expires|expiration|at|time|date|length|size|count|limit|usage|policy|enabled|required|status|state|error|errors|reason|message|checksum|sha|sha256|digest|fingerprint|thumbprint|accessor|algorithm|encoder|encryption|issuer|audience|scope|total|seconds|js|ts|py|go|rs|java|rb|md|txt|json|ya?ml)$/

/** The first row that matches a name, in snake case, gives its kind. */
const KINDS: readonly (readonly [RegExp, NameKind | undefined])[] = [
  [
    /(?:^|_)(?:next|page|starting|scroll|cursor|forward|backward|continuation|pagination|continue|cancellation|sync|resume|eos|bos|pad|unk|max|per|first|last|unexpected|idempotency|fencing|request)_?token$/,
    undefined,
  ],
  [/(?:^|_)(?:using|has|is|use|require|allow|persist|skip|automount|no|ask|checksum)_\w+$/, undefined],
  [
    /(?:^|_)(?:first|second|single|render|proxy|fastcgi|uwsgi|grpc|tests?|num|by|com|sur|over|under|multi|low|high)_?pass$|^old_?pwd$/,
    undefined,
  ],
  [
    /(?:^|_)(?:public|pub|cache|restore|partition|sort|row|range|shard|hash|foreign|unique|duplicate|idempotency|dedup|object|s3|host|lock|group|topology|label|project|issue|start|end|region|kms|gpg|site|trace|correlation)_?keys?$/,
    undefined,
  ],
  [
    /(?:^|_)(?:pull|existing|tls|cert|ca|k8s|kubernetes|missing|external|sealed)_?secret$|existing_secret_\w+$/,
    'either',
  ],
  [
    /pass(?:word|wd|phrase|code)$|(?:^|_|db|sql|pg|root|admin|user|bind|smtp|mail|redis|ssh|ftp|store|key|require)_?(?:pass|pwd|pw)$|^masterauth$|密码|口令/,
    'password',
  ],
  [
    /^(?:secret|credentials?|creds)$|(?:^|_)(?:auth|authorization|cookie|jwt|bearer|salt|pepper|community|credentials?|creds|auth_?(?:header|string))$/,
    'either',
  ],
  [
    /(?:secret|token)$|(?:api|access|secret|private|signing|encryption|master|account|license|app|auth|client|subscription|unseal|recovery|shared)_?key$/,
    'credential',
  ],
  [/_pat$|secret_(?:key_base|string|binary|text|data)$|key_data$|^docker(?:configjson|cfg)$|密钥|令牌/, 'credential'],
  [/(?:pass(?:word|wd|phrase)|_pwd)(?:s$|_)/, 'either'],
  [
    /(?:^|_)(?:secret|token|api_?key|access_key|private_key|unseal_keys|recovery_keys|credential)_|[a-z]_?key$|(?:(?:api|unseal|recovery)_?keys|secrets|tokens|hmac|^pat|sessid|^j?sessionid|[a-z]_session|hub_signature|authentication_string|honeycomb_team)$/,
    'key',
  ],
]

const PUBLIC =
  /(?:^|_)(?:hash|etag|integrity|nonce|cursor|marker|cert|crt|ca|pub|public|cache|cluster|node|trace|ssh)(?:_|$)/

/** Whether a name says that its value, however random, is no secret. */
export function namesEvidence(name: string): boolean {
  const words = `_${snakeCase(name)}`
  return !kindOf(name) && (ABOUT.test(words) || PUBLIC.test(words) || /_key$|token$|id$/.test(words))
}

function snakeCase(name: string): string {
  return name
    .slice(-100)
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[-./: ]+/g, '_')
    .replace(/^_+/, '')
    .toLowerCase()
    .replace(QUALIFIERS, '')
}

const MOST_REMEMBERED = 5000
const remembered = new Map<string, NameKind | undefined>()

export function kindOf(name: string): NameKind | undefined {
  if (remembered.has(name)) return remembered.get(name)
  const words = snakeCase(name)
  // Vault's AppRole calls its password a secret ID. Elsewhere that is a secret's name.
  const kind = /secret_id$/.test(words)
    ? 'key'
    : ABOUT.test(words)
      ? undefined
      : KINDS.find(([form]) => form.test(words))?.[1]
  if (remembered.size >= MOST_REMEMBERED) remembered.clear()
  if (name.length <= 100) remembered.set(name, kind)
  return kind
}

const NAME_OF_SECRET = /^[a-z][a-z\d./-]*(?:[-/](?:creds|credentials|tls|certs?)|\/[a-z-]+)$/
const ERROR_NAME =
  /^(?:[A-Z][a-z]+)+(?:Error|Exception|Denied|Expired|NotFound|Failed|Failure)$|^(?:Invalid|Expired)[A-Z][A-Za-z]+$/
const SHORTEST_KEY = 16

const HOLDS: Record<NameKind, (value: string) => boolean> = {
  password: (value) => !isPath(value),
  credential: (value) =>
    !/^\d{1,7}$/.test(value) &&
    !isPath(value) &&
    !isAddress(value) &&
    !NAME_OF_SECRET.test(value) &&
    !ERROR_NAME.test(value),
  either: (value) => isOpaque(value, 6) || (/^\S+ \S{8,}$/.test(value) && !readsAsWords(value)),
  key: (value) =>
    looksRandom(value) ||
    (isOpaque(value, SHORTEST_KEY) && /^[\w+/=.~!@#$%^&*-]+$/.test(value) && !/\.[a-z]{2,5}$/.test(value)),
}

/** Whether a value that is stored under this name has to go. */
export function holdsSecret(name: string, value: string): boolean {
  // Ceph, Redis on Azure and others print a key under no more of a name than this.
  if (/^key\d?$/i.test(name)) return /^[A-Za-z\d+/]{30,}==?$/.test(value)
  const kind = kindOf(name)
  if (!kind) return false
  // `secretKey: password` says under which key of a Secret to look.
  if (/key$/i.test(name) && /^(?:[a-z]+[-_])?(?:password|token|username|api-?key)$/.test(value)) return false
  // `password: DEPLOY_TOKEN` names a variable.
  if (/^[A-Z]+(?:_[A-Z]+)*_(?:TOKEN|PASSWORD|SECRET|KEY)$/.test(value)) return false
  const said = value.trim().replace(/^(?:bearer|basic|token) +/i, '')
  return said !== '' && !isPlaceholder(said) && !isState(said) && HOLDS[kind](said)
}
