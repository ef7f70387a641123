import type { Project } from '../../config/project.ts'
import { isDistinct } from '../../system/redact/known-secrets.ts'
import { type Redact, secretsIn } from '../../system/redact/redact.ts'

/** What is held must be this share of the whole before all is redacted again, which keeps the work linear. */
const LEAST_SHARE = 1 / 50

/** Whether a secret of this project's may run over a line end, so that its first line alone would not be known. */
export function hasMultilineSecrets({ env, settings }: Project): boolean {
  return (
    secretsIn(env).some((secret) => secret.includes('\n') && !secret.startsWith('-----BEGIN')) ||
    settings.redact.some((pattern) => /\n|\\[nsDW]|\[\^|\(\?\w*s/.test(pattern))
  )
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

/** One streamed text, let out only in whole lines, keys and documents, each redacted together with all that came before. */
export class HeldText {
  /** All that has been let out. */
  shown = ''
  readonly #redact: Redact
  #holdsAll: boolean
  #text = ''
  #triedAt = 0

  constructor(redact: Redact, holdsAll: boolean) {
    this.#redact = redact
    this.#holdsAll = holdsAll
  }

  /** Takes a piece, and returns what may be shown now. */
  add(delta: string): string {
    const end = this.#text.length + delta.lastIndexOf('\n') + 1
    this.#text += delta
    if (this.#holdsAll || !delta.includes('\n') || end - this.#triedAt < end * LEAST_SHARE) return ''
    this.#triedAt = end
    const lines = this.#text.slice(0, end)
    if (mayBeInsideKey(lines) || mayBeInsideDocument(lines)) return ''
    const redacted = this.#redact(lines)
    this.#holdsAll = hasPossibleSecret(redacted.slice(this.shown.length))
    return this.#holdsAll ? '' : this.#release(redacted)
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
