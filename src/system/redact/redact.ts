import { ReplayerError } from '../errors.ts'
import { runPattern } from '../text/run-pattern.ts'
import { assignedSecrets, holdsSecret } from './secret-assignments.ts'
import { REDACTED, type Span, shapedSecrets } from './secret-shapes.ts'

export { REDACTED }

export type Redact = (text: string) => string

type Finder = (text: string) => Span[]

const ESCAPE = String.fromCharCode(27)
const COLOUR = new RegExp(String.raw`(?:${ESCAPE}|\\{1,4}(?:u001[bB]|x1[bB]|033))\[[\d;]{0,40}[mK]`, 'g')
const SHORTEST_SECRET = 8
const MOST_PASSES = 5
const PATTERN_MILLISECONDS = 2000
const CHARACTERS_PER_MILLISECOND = 1000

/** `secrets` are the credentials that this process holds; `patterns` are the user's own. */
export function createRedactor(options: { secrets: readonly string[]; patterns?: readonly RegExp[] }): Redact {
  const spellings = [...new Set(options.secrets.flatMap((secret) => spellingsOf(secret.trim())))]
  const patterns = (options.patterns ?? []).map((own) => new RegExp(own, `${own.flags.replace(/[gy]/g, '')}g`))
  const find: Finder = (text) => [
    ...shapedSecrets(text),
    ...assignedSecrets(text),
    ...spellings.flatMap((spelling) => occurrences(text, spelling)),
    ...patterns.flatMap((pattern, index) => ownMatches(text, pattern, index)),
  ]
  return (original) => {
    let text = original
    // Removing one secret can bare another. Going on until nothing changes makes redaction idempotent.
    for (let pass = 0; pass < MOST_PASSES; pass++) {
      const next = blank(text, findThroughColours(text, find))
      if (next === text) break
      text = next
    }
    return text
  }
}

/** Throws where the pattern runs away: text that was not searched must not be stored, and blanking it could pass a `never`. */
function ownMatches(text: string, pattern: RegExp, index: number): Span[] {
  const milliseconds = PATTERN_MILLISECONDS + Math.ceil(text.length / CHARACTERS_PER_MILLISECOND)
  try {
    return runPattern(pattern.source, text, milliseconds, () =>
      Array.from(text.matchAll(pattern), (match): Span => [match.index, match.index + match[0].length]),
    )
  } catch {
    // The pattern is not quoted, since it may spell a secret.
    throw new ReplayerError(
      `Pattern ${index + 1} under "redact:" in replayer.yaml ran away and was stopped. Avoid a repeat inside a repeat, as in (a+)+, and bound a leading one, as in \\w{1,64}.`,
    )
  }
}

/** The credentials among environment variables. Replacing a short or common value everywhere would destroy evidence. */
export function secretsIn(env: Record<string, string | undefined>): string[] {
  const secrets = Object.entries(env).flatMap(([name, raw]) => {
    const value = raw?.trim() ?? ''
    const isOpaqueKey = /_KEY$/i.test(name) && !/PUBLIC|CACHE/i.test(name) && /^(?=.*\d)[\w+/=.-]{16,}$/.test(value)
    if (isOpaqueKey || holdsSecret(name, value)) return [value]
    const password = /^[\w+]{1,30}:\/\/[^\s:/@]*:([^\s/]+)@/.exec(value)?.[1]
    const withSlashes = /^[\w+]{1,30}:\/\/[^\s:/@]*:(?!\d{1,5}\/)(\S+)@/.exec(value)?.[1]
    return [password ?? [], withSlashes ?? []].flat()
  })
  const harmless = /^(?:[\d.]{1,15}|[a-z]{1,11}|(?:~|\.{1,2})?\/[a-z.][\w./-]*|[A-Z]:\\.*|https?:\/\/[^\s@?]*)$/
  return [...new Set(secrets)].filter((value) => value.length >= SHORTEST_SECRET && !harmless.test(value))
}

function spellingsOf(secret: string): string[] {
  if (!secret) return []
  const bytes = Buffer.from(secret)
  const json = JSON.stringify(secret).slice(1, -1)
  const url = encodeURIComponent(bytes.toString())
  // Inside longer base64, such as `user:secret`, it starts at one of three offsets, and its edges mix with its neighbours.
  const base64 = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  )
  const encoded = [bytes.toString('base64'), ...base64].filter(({ length }) => length >= SHORTEST_SECRET)
  return [
    secret,
    json,
    JSON.stringify(json).slice(1, -1),
    json.replaceAll('/', '\\/'),
    json.replace(/[^ -~]|[&<>]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
    url,
    url.replace(/%[\dA-F]{2}/g, (code) => code.toLowerCase()),
    new URLSearchParams({ s: secret }).toString().slice(2),
    ...encoded,
    ...encoded.map((text) => text.replaceAll('+', '-').replaceAll('/', '_')),
  ]
}

function occurrences(text: string, part: string): Span[] {
  const spans: Span[] = []
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length))
    spans.push([at, at + part.length])
  return spans
}

/** Searches the text as a terminal shows it: `grep --color` puts codes in the middle of a token. */
function findThroughColours(text: string, find: Finder): Span[] {
  const codes = [...text.matchAll(COLOUR)]
  if (codes.length === 0) return find(text)
  const shown = text.replace(COLOUR, '')
  const places = new Uint32Array(shown.length)
  for (let i = 0, place = 0, next = 0; i < shown.length; i++) {
    while (codes[next]?.index === place) place += codes[next++]?.[0].length ?? 0
    places[i] = place++
  }
  const spans = find(shown)
    .filter(([start, end]) => start < end)
    .map(([start, end]): Span => [places[start] ?? 0, (places[end - 1] ?? 0) + 1])
  // A code may also be all that parts a token from the word before it.
  const parted = shapedSecrets(text.replace(COLOUR, (code) => '\n'.repeat(code.length)))
  return [...spans, ...parted]
}

/** Marks that are already there join the spans, so that a match inside one changes nothing. */
function blank(text: string, found: readonly Span[]): string {
  if (found.length === 0) return text
  const spans = [...found, ...occurrences(text, REDACTED)].filter(([start, end]) => start < end)
  let result = ''
  let done = 0
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (start >= done) result += text.slice(done, start) + REDACTED
    done = Math.max(done, end)
  }
  return result + text.slice(done)
}
