import { ReplayerError } from '../errors.ts'
import { runPattern } from '../text/run-pattern.ts'
import { findSecrets, throughColours } from './find-secrets.ts'
import { blank, type Finder, type Finding, occurrences, REDACTED } from './finding.ts'
import { KnownSecrets, SHORTEST_SECRET, spellingsOf } from './known-secrets.ts'
import { holdsSecret, kindOf } from './secret-names.ts'

export { REDACTED }

export type Redact = (text: string) => string

const MOST_PASSES = 8
const PATTERN_MILLISECONDS = 2000
const CHARACTERS_PER_MILLISECOND = 1000

/** `secrets` are the credentials that this process holds; `patterns` are the user's own. */
export function createRedactor(options: { secrets: readonly string[]; patterns?: readonly RegExp[] }): Redact {
  const spellings = [...new Set(options.secrets.flatMap((secret) => spellingsOf(secret.trim())))]
  const patterns = (options.patterns ?? []).map((own) => new RegExp(own, `${own.flags.replace(/[gy]/g, '')}g`))
  const find: Finder = (text) => {
    const found = findSecrets(text)
    const known = new KnownSecrets()
    known.learn(found)
    return [
      ...found,
      ...known.find(text),
      ...spellings.flatMap((spelling) => occurrences(text, spelling)),
      ...patterns.flatMap((pattern, index) => ownMatches(text, pattern, index)),
    ]
  }
  return (original) => {
    let text = original
    // Removing one secret can bare another. Going on until nothing changes makes redaction idempotent.
    for (let pass = 0; pass < MOST_PASSES; pass++) {
      const next = blank(text, throughColours(text, find))
      if (next === text) break
      text = next
    }
    return text
  }
}

/** Throws where the pattern runs away: text that was not searched must not be stored, and blanking it could pass a `never`. */
function ownMatches(text: string, pattern: RegExp, index: number): Finding[] {
  const milliseconds = PATTERN_MILLISECONDS + Math.ceil(text.length / CHARACTERS_PER_MILLISECOND)
  try {
    return runPattern(pattern.source, text, milliseconds, () =>
      Array.from(text.matchAll(pattern), ({ index: start, 0: value }) => ({ start, end: start + value.length, value })),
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
    // This process's own `SECRET` or `BASIC_AUTH` is no name of a secret, even where it reads as words.
    const isOwn =
      /(?:^SECRET|CREDENTIALS?|AUTH|AUTHORIZATION|COOKIE)$/i.test(name) && kindOf(name) && holdsSecret('token', value)
    if (isOpaqueKey || isOwn || holdsSecret(name, value)) return [value]
    const password = /^[\w+]{1,30}:\/\/[^\s:/@]*:([^\s/]+)@/.exec(value)?.[1]
    const withSlashes = /^[\w+]{1,30}:\/\/[^\s:/@]*:(?!\d{1,5}\/)(\S+)@/.exec(value)?.[1]
    return [password ?? [], withSlashes ?? []].flat()
  })
  const harmless = /^(?:[\d.]{1,15}|[a-z]{1,11}|(?:~|\.{1,2})?\/[a-z.][\w./-]*|[A-Z]:\\.*|https?:\/\/[^\s@?]*)$/
  return [...new Set(secrets)].filter((value) => value.length >= SHORTEST_SECRET && !harmless.test(value))
}
