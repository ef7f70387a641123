import { type Finding, REDACTED } from './finding.ts'
import { fromBase64, isOpaque } from './secret-values.ts'

/** Replacing a shorter value everywhere would destroy evidence. */
export const SHORTEST_SECRET = 8
const LONGEST_SECRET = 1024
/** A log may have a new token on every line. Those past this many go only where a rule sees them. */
const MOST_SECRETS = 20_000
const MOST_PER_WINDOW = 8

/** A secret as it is, and in JSON, a URL and base64. */
export function spellingsOf(secret: string): string[] {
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

/** Whether these characters can mean nothing else. A password may be `postgres`, and that word elsewhere is evidence. */
export function isDistinct(secret: string): boolean {
  const isMixed = /^(?=.*[a-z])(?=.*[A-Z])(?:(?=.*\d)[\w-]{10,}|[\w-]{20,})$/.test(secret)
  return new Set(secret).size > 4 && (isMixed || isOpaque(secret.replaceAll(' ', '-'), SHORTEST_SECRET))
}

/** The last eight characters, rolled into 32 bits. */
function roll(hash: number, text: string, index: number): number {
  return (hash << 4) ^ text.charCodeAt(index)
}

function slotOf(hash: number): number {
  return Math.imul(hash, 0x9e3779b1) >>> 16
}

/** Secrets that a rule has seen in one place, to be found in any other. One pass over a text looks for them all. */
export class KnownSecrets {
  readonly #seen = new Set<string>()
  /** Each spelling, under the hash of eight of its characters, with where those end. */
  readonly #windows = new Map<number, { spelling: string; end: number }[]>()
  #slots: Uint8Array | undefined

  learn(found: readonly Pick<Finding, 'value'>[]): void {
    for (const { value } of found) {
      if (value.length > LONGEST_SECRET || value.includes(REDACTED)) continue
      const decoded = fromBase64(value)?.trim()
      this.#add(value)
      if (decoded) this.#add(decoded)
      // The password of a basic login, and the values of cookies.
      const parts = decoded
        ? /^[\w.@-]+:([^/].*)$/.exec(decoded)?.slice(1)
        : value.match(/(?<=(?:^|; )[\w.-]{1,64}=)[^;]{16,}/g)
      for (const part of parts ?? []) this.#add(part)
      if (/%[\dA-F]{2}/i.test(value)) this.#add(new URLSearchParams(`s=${value}`).get('s') ?? '')
    }
  }

  find(text: string): Finding[] {
    const slots = this.#slots
    const found: Finding[] = []
    if (!slots) return found
    for (let i = 0, hash = 0; i < text.length; i++) {
      hash = roll(hash, text, i)
      if (!slots[slotOf(hash)]) continue
      for (const { spelling, end } of this.#windows.get(hash) ?? []) {
        if (i >= end && text.startsWith(spelling, i - end))
          found.push({ start: i - end, end: i - end + spelling.length, value: '' })
      }
    }
    return found
  }

  #add(secret: string): void {
    if (isDistinct(secret)) this.learnWord(secret)
  }

  /** For a secret that may read as a word, where the caller knows that it means nothing else. */
  learnWord(secret: string): void {
    if (this.#seen.size >= MOST_SECRETS || this.#seen.has(secret)) return
    this.#seen.add(secret)
    for (const spelling of new Set(spellingsOf(secret))) this.#file(spelling)
  }

  /** Under its least used window, so that secrets with one prefix do not all meet in one list. */
  #file(spelling: string): void {
    let best = { hash: 0, end: -1, count: MOST_PER_WINDOW }
    for (let end = 0, hash = 0; end < spelling.length && best.count > 0; end++) {
      hash = roll(hash, spelling, end)
      const count = this.#windows.get(hash)?.length ?? 0
      if (end >= SHORTEST_SECRET - 1 && count < best.count) best = { hash, end, count }
    }
    if (best.end < 0) return
    this.#windows.set(best.hash, [...(this.#windows.get(best.hash) ?? []), { spelling, end: best.end }])
    this.#slots ??= new Uint8Array(2 ** 16)
    this.#slots[slotOf(best.hash)] = 1
  }
}
