// Labelled texts for measuring redaction. In a file, a line that starts with %% begins the next text.
// «…» marks a secret and ‹…› a piece of evidence. §20 stands for 20 random letters and digits, the same on every run.
import { createHash } from 'node:crypto'
import fs from 'node:fs'

/** So much of a secret in one piece is a leak. */
const PIECE = 6

export function randomText(seed, length) {
  const bytes = createHash('shake256', { outputLength: length * 2 }).update(String(seed))
  return bytes.digest('base64').replace(/\W/g, '').slice(0, length)
}

export function readProbes(file) {
  const [, ...texts] = fs.readFileSync(file, 'utf8').split(/^%%.*\n/m)
  return texts.map((source, i) => {
    const marked = source.trimEnd().replace(/§(\d+)/g, (_, length, at) => randomText(`${i} ${at}`, Number(length)))
    return {
      text: marked.replace(/[«»‹›]/g, ''),
      around: marked.replace(/«[^»]*»|[‹›]/g, ''),
      secrets: marked.match(/(?<=«)[^»]*/g) ?? [],
      evidence: marked.match(/(?<=‹)[^›]*/g) ?? [],
    }
  })
}

export function survives(secret, redacted, around = '') {
  const pieces = Array.from({ length: Math.max(1, secret.length - PIECE + 1) }, (_, i) => secret.slice(i, i + PIECE))
  return pieces.some((piece) => redacted.includes(piece) && !around.includes(piece))
}

/** Evidence is lost where it stands less often than it did, since the same word may be on another line. */
export function faultsOf({ around, secrets, evidence }, redacted) {
  return {
    leaked: secrets.filter((secret) => survives(secret, redacted, around)),
    lost: evidence.filter((piece) => redacted.split(piece).length < around.split(piece).length),
  }
}
