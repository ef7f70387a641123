import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readEvents } from '../../src/target/investibook/sse.ts'
import { event } from '../support/workspace-backend.ts'

const DONE = event({ type: 'done' })

async function* chunks(text, sizes = [1]) {
  const bytes = Buffer.from(text)
  for (let at = 0, i = 0; at < bytes.length; i++) {
    const size = sizes[i % sizes.length]
    yield bytes.subarray(at, at + size)
    at += size
  }
}

test.each([
  [DONE, 'done'],
  ['\ufeffdata:[DONE]\r\r', 'done'],
  ['data: {"type":"done"}', 'done'],
  ['data: {"type":\ndata: "done"}\n\n', 'done'],
  [`event: tool_result\ndata: {"error":"no table"}\n\n${DONE}`, 'done'],
  ['data: {"type":"done"', 'cut'],
  ['data: [DONE', 'cut'],
  ['', 'cut'],
  [event({ type: 'text', content: '[DONE]' }), 'cut'],
  [event({ type: 'error' }) + DONE, 'error'],
  [event({ error: 'overloaded' }) + DONE, 'error'],
  [event({ type: 'done', error: 'overloaded' }), 'error'],
  [`event: error\ndata: overloaded\n\n${DONE}`, 'error'],
  [`event: error\r\n\r\n${DONE}`, 'error'],
  [`\n<html>\n${DONE}`, 'not-sse'],
  ['{"type":"done"}', 'not-sse'],
])('%j ends as %s, whole or byte by byte', async (text, kind) => {
  for (const size of [1, 1000]) expect((await readEvents(chunks(text, [size]))).kind).toBe(kind)
})

test('text and calls survive any chunking and any line end', async () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 })
  const texts = fc.array(fc.string({ unit: 'grapheme' }))
  await fc.assert(
    fc.asyncProperty(texts, sizes, fc.constantFrom('\n', '\r\n', '\r'), async (pieces, cuts, lineEnd) => {
      const events = pieces.map(
        (content, i) => event({ type: 'text', content }) + event({ type: 'tool_call', id: `c${i}` }).repeat(2),
      )
      const stream = `: ping\n\n${events.join('')}${DONE}`.replaceAll('\n', lineEnd)
      const heard = { text: '', calls: 0 }
      const options = { onText: (text) => (heard.text += text), onCall: () => heard.calls++ }
      expect(await readEvents(chunks(stream, cuts), options)).toEqual({ kind: 'done' })
      expect(heard).toEqual({ text: pieces.join(''), calls: pieces.length })
    }),
  )
})

test.each([
  ['one endless line', 'data: xxxxxxxxxx', 'for one event'],
  ['one endless event', 'data: x\n', 'for one event'],
  ['endless events', 'data: x\n\n', 'in all'],
])('%s reaches a limit', async (_, piece, limit) => {
  async function* endless() {
    for (;;) yield Buffer.from(piece)
  }
  const end = await readEvents(endless(), { limits: { eventChars: 100, streamBytes: 5000 } })
  expect(end).toEqual({ kind: 'too-large', limit: expect.stringContaining(limit) })
})
