import type { Project } from '../../config/project.ts'
import { isDistinct } from '../../system/redact/known-secrets.ts'
import { type Redact, secretsIn } from '../../system/redact/redact.ts'

/** What is held must be this share of the whole before all is redacted again, which keeps the work linear. */
const LEAST_SHARE = 1 / 200
const LONGEST_WORD = 200

/** The least that can be redacted by itself. */
export type Unit = 'word' | 'line' | 'text'

/** A secret of this project's may run over a space or a line end, so that its start alone would not be known. */
export function unitOf({ env, settings }: Project): Unit {
  const secrets = secretsIn(env).filter((secret) => !secret.startsWith('-----BEGIN'))
  const holds = (secret: RegExp, pattern: RegExp): boolean =>
    secrets.some((one) => secret.test(one)) || settings.redact.some((one) => pattern.test(one))
  if (holds(/\n/, /\n|\\[nsDW]|\[\^|\(\?\w*s/)) return 'text'
  return holds(/\s|[^ -~]/, /[ $]|(?<!\\)\.|\\[txupP]|\(\?[=!]|[^ -~]/) ? 'line' : 'word'
}

/** Where a word ends. Chinese has no spaces, and ends a clause with a sign of its own. */
const WORD_END = /[\s，。；、！？](?=[^\s，。；、！？]*$)/
/** After one of these, the rest of the line may be one secret with spaces in it. */
const LEADS_A_SECRET =
  /pass|pwd|secret|token|key|auth|credential|cookie|bearer|login|echo|printf|identified|密码|口令|密钥|[=:] ?["']|(?:^|\s)-[pu]\b|^\s*\|/i

/** What follows in a command or a quoted text can show its start to be a secret. */
function isInQuotes(words: string): boolean {
  return ['`', '"'].some((mark) => words.split(mark).length % 2 === 0) || /(?:^|\s)'[^']*$/.test(words)
}

function mayBeInsideKey(lines: string): boolean {
  const lastLine = lines.slice(lines.lastIndexOf('\n', lines.length - 2) + 1).trim()
  return lines.lastIndexOf('-----BEGIN') > lines.lastIndexOf('-----END') || /^[A-Za-z0-9+/=]+$/.test(lastLine)
}

/** In YAML and JSON, a `name` or `kind` further down can show a value to be secret. */
function mayBeInsideDocument(lines: string): boolean {
  const filled = lines.trimEnd()
  const lastLine = filled.slice(filled.lastIndexOf('\n') + 1)
  const fences = lines.match(/^ *(?:```|~~~)/gm)?.length ?? 0
  return fences % 2 === 1 || /^(?:[\s{}[\]]|(?:- )?["']?[\w./-]{1,253}["']? ?:(?:\s|$))/.test(lastLine)
}

/** A word that would go everywhere if any later line gave it away. */
function hasPossibleSecret(text: string): boolean {
  return text.match(/[\w!#$%&+./:=?@^~-]{8,}/g)?.some(isDistinct) ?? false
}

/** One streamed text, let out only in whole words, keys and documents, each redacted together with all that came before. */
export class HeldText {
  /** All that has been let out. */
  shown = ''
  readonly #redact: Redact
  #unit: Unit
  #text = ''
  #triedAt = 0

  constructor(redact: Redact, unit: Unit) {
    this.#redact = redact
    this.#unit = unit
  }

  /** Takes a piece, and returns what may be shown now. */
  add(delta: string): string {
    this.#text += delta
    if (this.#unit === 'text') return ''
    const lineEnd = this.#text.lastIndexOf('\n') + 1
    const line = this.#unit === 'word' ? this.#text.slice(lineEnd) : ''
    const words = line.slice(
      0,
      Math.max(0, line.length - LONGEST_WORD) + line.slice(-LONGEST_WORD).search(WORD_END) + 1,
    )
    const isPlain = WORD_END.test(words.slice(-1)) && !LEADS_A_SECRET.test(words) && !isInQuotes(words)
    return this.#upTo(lineEnd, true) + (isPlain ? this.#upTo(lineEnd + words.length, false) : '')
  }

  #upTo(end: number, isLineEnd: boolean): string {
    if (this.#unit === 'text' || end <= this.#triedAt || end - this.#triedAt < end * LEAST_SHARE) return ''
    this.#triedAt = end
    const text = this.#text.slice(0, end)
    const lines = text.slice(0, text.lastIndexOf('\n') + 1)
    // The first words of a line do not show that the key or the document above has ended.
    const isOpen = (part: string): boolean => mayBeInsideKey(part) || mayBeInsideDocument(part)
    if (isOpen(text) || (!isLineEnd && lines.trim() && isOpen(lines) && !lines.endsWith('\n\n'))) return ''
    const redacted = this.#redact(text)
    if (!hasPossibleSecret(redacted.slice(this.shown.length))) return this.#release(redacted)
    if (isLineEnd) this.#unit = 'text'
    return ''
  }

  /** The rest of a text that is whole. One that broke off keeps its rest, because half a secret is not recognised. */
  finish(): string {
    return this.#release(this.#redact(this.#text))
  }

  #release(redacted: string): string {
    let same = 0
    while (same < this.shown.length && redacted[same] === this.shown[same]) same++
    this.shown = redacted
    return redacted.slice(same)
  }
}
