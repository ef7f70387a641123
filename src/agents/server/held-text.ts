import type { Project } from '../../config/project.ts'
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

/** One streamed text, let out only in whole lines and whole keys, each redacted together with all that came before. */
export class HeldText {
  /** All that has been let out. */
  shown = ''
  readonly #redact: Redact
  readonly #holdsAll: boolean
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
    return mayBeInsideKey(lines) ? '' : this.#release(lines)
  }

  /** The rest of a text that is whole. One that broke off keeps its rest, because half a secret is not recognised. */
  finish(): string {
    return this.#release(this.#text)
  }

  #release(text: string): string {
    const redacted = this.#redact(text)
    let same = 0
    while (same < this.shown.length && redacted[same] === this.shown[same]) same++
    this.shown = redacted
    return redacted.slice(same)
  }
}
