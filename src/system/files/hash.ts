import { createHash } from 'node:crypto'

/** 64 bits of SHA-256: enough to notice a change, and short enough to read in a diff. */
export function digest(content: string | Uint8Array): string {
  return sha256(content).slice(0, 16)
}

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex')
}
