import { pipeline, type Readable } from 'node:stream'
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { ReplayerError } from '../errors.ts'

/** UTF-8, or UTF-16 with a BOM, as text without the BOM. Invalid bytes become U+FFFD, so this is for text that is only shown. */
export function decodeLoosely(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8')
}

/** Like `decodeLoosely`, but other bytes are refused, because a misread could change what a check means. */
export function decode(bytes: Uint8Array, name: string | (() => string)): string {
  const text = decodeLoosely(bytes)
  // Good text may hold U+FFFD itself, and then encodes back to the same bytes.
  const isLossy = text.includes('\ufffd') && !encodeLike(bytes, text).equals(bytes)
  if (!isLossy && !text.slice(0, 64).includes('\0')) return text
  throw new ReplayerError(
    `${typeof name === 'string' ? name : name()} is not UTF-8 text (or UTF-16 with a BOM). Save it as UTF-8.`,
  )
}

/** Like `decodeLoosely`, in pieces, for what is too large to hold. */
export async function decodeStream(open: () => Readable): Promise<AsyncIterable<string>> {
  const { DecodeStream } = await import('encoding-sniffer')
  // A fault of either stream reaches whoever reads the pieces.
  return pipeline(open(), new DecodeStream({ userEncoding: 'utf-8' }), () => {})
}

/** Text in the encoding, and with the BOM, that `old` has. */
export function encodeLike(old: Uint8Array | undefined, text: string): Buffer {
  const encoding = old && getBOMEncoding(old)
  if (!encoding) return Buffer.from(text)
  const bytes = Buffer.from(`\ufeff${text}`, encoding === 'utf-8' ? 'utf8' : 'utf16le')
  return encoding === 'utf-16be' ? bytes.swap16() : bytes
}
