import { Readable } from 'node:stream'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readEvents } from '../../src/target/investibook/sse.ts'
import { runs } from './runs.ts'

async function read(bytes: Uint8Array, sizes: number[]) {
  const chunks = []
  for (let at = 0; at < bytes.length; at += chunks.at(-1).length) {
    chunks.push(bytes.subarray(at, at + sizes[chunks.length % sizes.length]))
  }
  const seen = []
  const end = await readEvents(Readable.from(chunks), {
    onText: (text) => seen.push(text),
    onCall: () => seen.push('call'),
  })
  return { end, seen }
}

const chunking = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 })
const lineEnd = fc.constantFrom('\n', '\r\n', '\r')
const WORK = [
  'data: {"type":"text","content":"磁盘 🙂 [DONE]"}',
  'data: {"type":"tool_call","id":"1"}',
  'event: tool_call',
  ': keep-alive',
  'id: 7',
]

test('where a stream is split changes nothing', async () => {
  const line = fc.oneof(
    fc.constantFrom(...WORK, '', '', '', 'data: [DONE]', 'event: error', 'data', ' ', '\ufeff'),
    fc.string(),
  )
  const property = fc.asyncProperty(fc.array(fc.tuple(line, lineEnd)), chunking, async (lines, sizes) => {
    const bytes = Buffer.from(lines.flat().join(''))
    expect(await read(bytes, sizes)).toEqual(await read(bytes, [Infinity]))
  })
  await fc.assert(property, runs(100))
})

test('a stream is done only once its whole end marker has come', async () => {
  const marker = fc.constantFrom('data: [DONE]', 'data: {"type":"done"}')
  const events = fc.tuple(fc.array(fc.constantFrom(...WORK)), marker).map((parts) => parts.flat())
  const property = fc.asyncProperty(events, lineEnd, fc.nat(), chunking, async (all, eol, place, sizes) => {
    const bytes = Buffer.from(all.join(eol + eol))
    expect((await read(bytes, sizes)).end.kind).toBe('done')
    expect((await read(bytes.subarray(0, place % bytes.length), sizes)).end.kind).toBe('cut')
  })
  await fc.assert(property, runs(60))
})
