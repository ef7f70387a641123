import { REDACTED, type Redact } from '../../system/redact/redact.ts'
import { redactBytes } from '../../system/redact/redact-bytes.ts'
import { Redaction } from '../../system/redact/redact-json.ts'
import { kindOf } from '../../system/redact/secret-names.ts'
import { type Fields, fieldsOf } from '../../transcript/reading/rows.ts'
import type { Json } from '../../transcript/transcript.ts'
import type { KubeObject, Row } from './cluster.ts'

/** A client decodes these fields, so the mark must be base64 too. */
const BLANK = btoa(REDACTED)

const isSecret = ({ kind, apiVersion }: KubeObject): boolean => kind === 'Secret' && apiVersion === 'v1'
const decoded = (value: Json | undefined): string => Buffer.from(String(value), 'base64').toString().trim()
const mapped = (value: unknown, change: (one: Json) => Json): Fields =>
  Object.fromEntries(Object.entries(fieldsOf(value as Json)).map(([key, one]) => [key, change(one ?? null)]))

/** Removes a cluster's secrets. What its Secrets and environments give away goes from every object and log. */
export class ClusterRedaction {
  readonly #redaction: Redaction

  /** `objects` is gone through three times, so that they need not all be held at once. */
  constructor(redact: Redact, objects: () => Iterable<KubeObject>) {
    this.#redaction = new Redaction(redact)
    const names = new Set<string>()
    const secrets: KubeObject[] = []
    for (const object of objects()) {
      for (const name of [object.metadata.name, ...Object.values(object.metadata.labels ?? {})]) names.add(name)
      if (isSecret(object)) secrets.push(object)
    }
    // A Secret may also hold the name of a service, and that name elsewhere is evidence.
    for (const { data } of secrets)
      this.#redaction.read({ kind: 'Secret', data: mapped(data, (value) => (names.has(decoded(value)) ? '' : value)) })
    const passwords = secrets.flatMap(({ data }) =>
      Object.entries(fieldsOf(data as Json)).flatMap(([key, value]) =>
        kindOf(key) === 'password' ? decoded(value) : [],
      ),
    )
    // A password that is a plain word goes too, unless it is `password`, or `postgres` beside a pod of that name.
    const allNames = [...names].join('\n')
    for (const word of new Set(passwords))
      if (word !== REDACTED && !kindOf(word) && !allNames.includes(word)) this.#redaction.learnWord(word)
    for (const object of objects()) if (!isSecret(object)) this.#redaction.read(object as Json)
  }

  row({ cells, object }: Row): Row {
    const field = isSecret(object) ? 'data' : object.kind === 'ConfigMap' ? 'binaryData' : ''
    const held = object[field]
    const bare = held ? { ...object, [field]: null } : object
    if (isSecret(object) && object.metadata.annotations) {
      const values = Object.values(fieldsOf(held as Json)).flatMap((value) => [String(value), decoded(value)])
      const isCopy = (text: string): boolean =>
        /(?:data|Data)\\*"?:/.test(text) || values.some((value) => value.length > 3 && text.includes(value))
      const annotations = mapped(object.metadata.annotations, (text) => (isCopy(String(text)) ? REDACTED : text))
      return this.#row(cells, { ...bare, metadata: { ...object.metadata, annotations } }, field, held)
    }
    return this.#row(cells, bare, field, held)
  }

  readonly text: Redact = (text) => this.#redaction.text(text)

  log(bytes: Buffer): Buffer {
    return redactBytes(bytes, this.text)
  }

  #row(cells: Row['cells'], bare: KubeObject, field: string, held: unknown): Row {
    const object = this.#redaction.json(bare as Json) as KubeObject
    if (held) object[field] = Object.fromEntries(Object.keys(held).map((key) => [this.text(key), BLANK]))
    return { cells: cells?.map((cell) => this.#redaction.json(cell as Json)), object }
  }
}
