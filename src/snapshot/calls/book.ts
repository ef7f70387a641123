// Captured calls: how they are stored, and when two are the same.
import { isUtf8 } from 'node:buffer'
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { digest } from '../../system/files/hash.ts'
import type { Finding } from '../../system/redact/finding.ts'
import { redactBytes } from '../../system/redact/redact-bytes.ts'
import { Redaction } from '../../system/redact/redact-json.ts'
import { printedSecrets } from '../../system/redact/secret-commands.ts'
import { byText } from '../../system/text/compare.ts'
import { type Fields, isFields, unpack } from '../../transcript/reading/rows.ts'
import { jsonSchema } from '../../transcript/schema.ts'
import { flatten, type Json } from '../../transcript/transcript.ts'
import { type Draft, fileName, type Snapshot } from '../store.ts'
import type { SnapshotContext } from '../visit.ts'

const ROOT = 'calls/'
const NARROW = 'Capture fewer calls, or ones that print less.'

const fields = z.custom<Fields>((value) => isFields(value as Json), 'expected an object')

const entry = z.object({
  /** `{ command, input }` for a program, where no `input` means that it reads none. `{ method, params }` for a server. */
  asked: fields,
  /** Tells apart calls that differ only in what a `redact` pattern removed. Eight bits give none of that text away. */
  tag: z.string().optional(),
  /** In the order in which they were given. The last is given from then on. */
  answers: z.array(fields).min(1),
})

const bookSchema = z.object({
  /** What an MCP server says of itself. `isGuessed` where only a transcript's calls show its tools. */
  server: z.object({ isGuessed: z.literal(true).optional(), about: fields, tools: z.array(jsonSchema) }).optional(),
  calls: z.array(entry),
})

export type Entry = z.infer<typeof entry>
/** All that is held of one program or server. */
export type Book = z.infer<typeof bookSchema>
export type Shelf = 'commands' | 'mcp'

export const bookFile = (shelf: Shelf, name: string): string => `${ROOT}${shelf}/${fileName(name)}.json`

/** Bytes as they are held: text, or else base64. */
export function heldBytes(bytes: Buffer): Json {
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : { base64: bytes.toString('base64') }
}

export function bytesOf(held: Json | undefined): Buffer {
  return isFields(held) ? Buffer.from(String(held.base64), 'base64') : Buffer.from(String(held ?? ''))
}

const STREAMS = ['input', 'stdout', 'stderr']

function mapStreams(one: Fields, change: (held: Json) => Json): Fields {
  return Object.fromEntries(
    Object.entries(one).map(([key, value]) => [key, STREAMS.includes(key) ? change(value) : value]),
  )
}

function mapEntry({ asked, tag, answers }: Entry, change: (one: Fields) => Fields): Entry {
  return { asked: change(asked), tag, answers: answers.map(change) }
}

/** A stream is stored as a list of its lines, so that a person can read it, and a diff shows the line that changed. */
const asLines = (one: Fields): Fields =>
  mapStreams(one, (held) => (typeof held === 'string' && held.includes('\n') ? held.split('\n') : held))
const asText = (one: Fields): Fields => mapStreams(one, (held) => (Array.isArray(held) ? held.join('\n') : held))

export function readBook(snapshot: Snapshot | undefined, file: string): Book {
  const book = snapshot?.json(file, bookSchema) ?? { calls: [] }
  return { ...book, calls: book.calls.map((one) => mapEntry(one, asText)) }
}

export function writeBook(draft: Draft, file: string, { server, calls }: Book): void {
  const sorted = calls.map((one) => [keyOf(one), one] as const).sort(([a], [b]) => byText(a, b))
  const shortened = sorted.map(([, { answers, ...one }]) => {
    const last = answers.findLastIndex((answer) => !isDeepStrictEqual(answer, answers.at(-1))) + 1
    return mapEntry({ ...one, answers: answers.slice(0, last + 1) }, asLines)
  })
  draft.writeJson(file, { server, calls: shortened }, NARROW)
}

/** With its keys in order, and so too any JSON that a text holds, unless reading that would change it. */
function canonical(value: Json | undefined): unknown {
  if (Array.isArray(value)) return value.map(canonical)
  if (isFields(value))
    return {
      object: Object.keys(value)
        .sort(byText)
        .map((key) => [key, canonical(value[key])]),
    }
  const inner = unpack(value)
  const bare = (text: string): string => text.replace(/\s/g, '')
  return typeof value === 'string' && typeof inner === 'object' && bare(JSON.stringify(inner)) === bare(value)
    ? { text: canonical(inner) }
    : value
}

export function keyOf({ asked, tag = '' }: Pick<Entry, 'asked' | 'tag'>): string {
  return `${JSON.stringify(canonical(asked))}${tag}`
}

/** An output may be a bare password, which only the command shows to be one. */
function printedBy({ command }: Fields, { stdout }: Fields): Finding[] {
  return Array.isArray(command) && typeof stdout === 'string' ? printedSecrets(command.join(' '), stdout) : []
}

/** Redacts calls that belong together. Show it all of them with `read` first: a secret that one gives away goes from all. */
export class CallRedaction {
  readonly #redaction: Redaction
  readonly #patterns: RegExp[]

  constructor({ redact, project }: Pick<SnapshotContext, 'redact' | 'project'>) {
    this.#redaction = new Redaction(redact)
    this.#patterns = project.settings.redact.map((source) => new RegExp(source, 'g'))
  }

  read({ asked, answers }: Entry): void {
    for (const answer of answers) this.#redaction.learn(printedBy(asked, answer))
    for (const one of [asked, ...answers])
      this.#redaction.read(mapStreams(one, (held) => (isFields(held) ? bytesOf(held).toString('latin1') : held)))
  }

  entry(one: Entry): Entry {
    const { asked, answers } = mapEntry(one, (part) => {
      const printed = printedBy(one.asked, part)
      return this.#fields(
        printed.length ? { ...part, stdout: this.#redaction.text(String(part.stdout), printed) } : part,
      )
    })
    const removed = this.#patterns.flatMap((pattern) => flatten(one.asked).match(pattern) ?? [])
    return {
      asked,
      tag: one.tag ?? (removed.length ? digest(removed.sort().join('\n')).slice(0, 2) : undefined),
      answers,
    }
  }

  /** Only the texts, since a schema may describe a field that is called `password`. */
  description<T extends Json>(value: T): T {
    return JSON.parse(JSON.stringify(value, (_, one) => (typeof one === 'string' ? this.#redaction.text(one) : one)))
  }

  #fields(part: Fields): Fields {
    const redacted = this.#redaction.json(mapStreams(part, (held) => (isFields(held) ? null : held))) as Fields
    for (const key of STREAMS.filter((name) => isFields(part[name])))
      redacted[key] = {
        base64: redactBytes(bytesOf(part[key]), (text) => this.#redaction.text(text)).toString('base64'),
      }
    return redacted
  }
}

/** A call as it would be stored, for finding it. */
export function spelt(asked: Fields, context: SnapshotContext): Entry {
  const [redaction, one] = [new CallRedaction(context), { asked, answers: [] }]
  redaction.read(one)
  return redaction.entry(one)
}

/** Applies today's redaction to stored calls. */
export function redactCalls(snapshot: Snapshot, draft: Draft, context: SnapshotContext): void {
  const books = snapshot.names(ROOT).map((file) => [file, readBook(snapshot, file)] as const)
  const redaction = new CallRedaction(context)
  for (const [, { calls }] of books) for (const one of calls) redaction.read(one)
  for (const [file, { server, calls }] of books)
    writeBook(draft, file, {
      server: server && redaction.description(server),
      calls: calls.map((one) => redaction.entry(one)),
    })
}
