import { findSecrets, throughColours } from './find-secrets.ts'
import { blank, type Finding, finding, REDACTED } from './finding.ts'
import { KnownSecrets } from './known-secrets.ts'
import { addField, type Field } from './outline.ts'
import type { Redact } from './redact.ts'
import { secretFields } from './secret-fields.ts'
import { holdsSecret } from './secret-names.ts'

type Json = null | boolean | number | string | Json[] | { [key: string]: Json }

/**
 * Redacts texts and parsed JSON that belong together, such as a transcript or a cluster's objects and logs.
 * Show it everything with `read` first: a secret that one part gives away then goes from every part.
 */
export class Redaction {
  readonly #redact: Redact
  readonly #known = new KnownSecrets()

  constructor(redact: Redact) {
    this.#redact = redact
  }

  read(value: Json): void {
    const root = outline(value)
    this.learn([...placedSecrets(root).values()].flat())
    const visit = ({ value: text, fields }: Field): void => {
      this.learn(throughColours(text, findSecrets))
      fields.forEach(visit)
    }
    visit(root)
  }

  learn(found: readonly Finding[]): void {
    this.#known.learn(found)
  }

  learnWord(secret: string): void {
    this.#known.learnWord(secret)
  }

  /** `found` are secrets in it that only the caller can see. */
  text(text: string, found: readonly Finding[] = []): string {
    // The rules go first, since a mark in the middle of a longer secret would hide the rest from them.
    const plain = this.#redact(blank(text, found))
    const again = blank(
      plain,
      throughColours(plain, (shown) => this.#known.find(shown)),
    )
    return again === plain ? plain : this.#redact(again)
  }

  /** A copy of the same shape. Keys are redacted too, and a number that is a secret becomes a mark. */
  json(value: Json): Json {
    const root = outline(value)
    const placed = placedSecrets(root)
    const copy = (one: Json, field = root): Json => {
      if (one === null || typeof one === 'boolean') return one
      if (typeof one === 'string') return this.text(one, placed.get(field))
      if (typeof one === 'number') return this.text(field.value, placed.get(field)) === field.value ? one : REDACTED
      const copies = Object.values(one).map((inner, i) => copy(inner, field.fields[i]))
      if (Array.isArray(one)) return copies
      const keys = distinct(Object.keys(one).map((key) => this.text(key)))
      return Object.fromEntries(keys.map((key, i) => [key, copies[i] ?? null]))
    }
    return copy(value)
  }
}

/** A copy of parsed JSON with no secret in it. It knows Kubernetes Secrets, env lists, argument lists and secret stores. */
export function redactJson(value: Json, redact: Redact): Json {
  const redaction = new Redaction(redact)
  redaction.read(value)
  return redaction.json(value)
}

function outline(value: Json, key = '', parent?: Field): Field {
  const field = addField(parent, key, typeof value === 'object' ? '' : String(value ?? ''))
  if (value && typeof value === 'object')
    for (const [name, inner] of Object.entries(value)) outline(inner, Array.isArray(value) ? '' : name, field)
  return field
}

/** The secrets that a key or a place gives away, by field. */
function placedSecrets(root: Field): Map<Field, Finding[]> {
  const placed = new Map<Field, Finding[]>()
  for (const found of secretFields(root)) placed.set(found.field, [...(placed.get(found.field) ?? []), found])
  const visit = (field: Field, name: string): void => {
    const { value } = field
    if (value && holdsSecret(name, value)) placed.set(field, [finding(value, 0, value.length)])
    for (const inner of field.fields) visit(inner, inner.key || name)
  }
  visit(root, '')
  return placed
}

/** Two keys may redact to the same text, and neither's value may be lost. */
function distinct(keys: readonly string[]): string[] {
  const taken = new Set<string>()
  const clashes = new Map<string, number>()
  return keys.map((key) => {
    let free = key
    while (taken.has(free)) {
      clashes.set(key, (clashes.get(key) ?? 1) + 1)
      free = `${key} ${clashes.get(key)}`
    }
    taken.add(free)
    return free
  })
}
