import { Readable } from 'node:stream'
import { expect, test } from 'vitest'
import { decode, decodeStream, encodeLike } from '../../src/system/text/encoding.ts'

const TEXT = '<meta charset="gbk"> 错误 😀 \ufffd\n'
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')

test.for([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-8 with a BOM', Buffer.from(`\ufeff${TEXT}`)],
  ['UTF-16', utf16(TEXT)],
  ['big-endian UTF-16', utf16(TEXT).swap16()],
])('%s is read whole or a byte at a time, and written back the same', async ([, bytes]) => {
  expect(decode(bytes, 'it')).toBe(TEXT)
  expect(encodeLike(bytes, TEXT)).toEqual(bytes)
  let streamed = ''
  for await (const piece of await decodeStream(() => Readable.from([...bytes].map((byte) => Buffer.of(byte)))))
    streamed += piece
  expect(streamed).toBe(TEXT)
})

test.for([
  ['Latin-1', Buffer.from('café', 'latin1')],
  ['UTF-8 cut inside a character', Buffer.from('😀').subarray(0, 3)],
  ['UTF-16 with no BOM', Buffer.from('text', 'utf16le')],
  ['UTF-16 cut inside a character', utf16('text').subarray(0, -1)],
  ['UTF-16 with half a pair', utf16('a\ud83d')],
])('%s is refused', ([, bytes]) => {
  expect(() => decode(bytes, 'notes.md')).toThrow('notes.md is not UTF-8 text')
})
