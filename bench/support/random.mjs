import { createHash } from 'node:crypto'

/** A stream of numbers from 0 to 1 that depends on its name alone. */
export function randomStream(name) {
  let [bytes, at] = [createHash('sha512').update(name).digest(), 0]
  return () => {
    if (at === bytes.length) [bytes, at] = [createHash('sha512').update(bytes).digest(), 0]
    at += 4
    return bytes.readUInt32BE(at - 4) / 2 ** 32
  }
}
