import { createParser, type EventSourceMessage } from 'eventsource-parser'
import { z } from 'zod'

const MEGABYTE = 1024 * 1024
const LIMITS = { eventChars: 32 * MEGABYTE, streamBytes: 200 * MEGABYTE }
const MOST_HEAD_CHARS = 65_536
const TOOL_CALL = /^tool[_-]?(?:call|use|start|call[_-]start)$/

export interface StreamOptions {
  onEvent?(): void
  onCall?(): void
  /** A piece of what the agent is saying. */
  onText?(text: string): void
  limits?: typeof LIMITS
}

/** How a stream ended. `detail` is the backend's own text, unredacted. */
export type StreamEnd =
  { kind: 'done' | 'cut' } | { kind: 'error' | 'not-sse'; detail: string } | { kind: 'too-large'; limit: string }

const word = z.string().optional().catch(undefined)
const eventSchema = z.object({ type: word, id: word, content: word, error: z.unknown().optional() }).catch({})

export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/**
 * The parser holds back a final CR, and drops an event with no data, such as a bare `event: error`. So line ends become
 * LF, and each event gains an empty data line.
 */
function lineNormaliser(): (piece: string) => string {
  let last = ''
  return (piece) => {
    const lead = last === '\r' || last === '\n' ? last : ''
    last = piece.at(-1) ?? last
    return (lead + piece)
      .replace(/\r\n?/g, '\n')
      .replace(/\n{2,}/g, '\ndata\n\n')
      .slice(lead.length)
  }
}

/** Reads server-sent events up to the end marker or the first fault, and no further. */
export async function readEvents(bytes: AsyncIterable<Uint8Array>, options: StreamOptions = {}): Promise<StreamEnd> {
  const { eventChars, streamBytes } = options.limits ?? LIMITS
  const hugeEvent: StreamEnd = { kind: 'too-large', limit: `${eventChars / MEGABYTE} MB for one event` }
  const calls = new Set<string>()
  let end: StreamEnd | undefined

  function take({ event, data: padded }: EventSourceMessage): StreamEnd | undefined {
    if (padded.length > eventChars) return hugeEvent
    const data = padded.trim()
    if (!data && !event) return undefined
    options.onEvent?.()
    const { type: stated, id, content, error } = eventSchema.parse(data.startsWith('{') ? jsonIn(data) : {})
    const type = stated ?? event
    const failed = event === 'error' || type === 'error' || (error && ['done', 'message', undefined].includes(type))
    if (failed) return { kind: 'error', detail: data }
    if (data === '[DONE]' || stated === 'done') return { kind: 'done' }
    if (type === 'text' && content) options.onText?.(content)
    if (TOOL_CALL.test(type ?? '') && !(id && calls.has(id))) {
      if (id) calls.add(id)
      options.onCall?.()
    }
    return undefined
  }

  const parser = createParser({
    maxBufferSize: eventChars,
    onEvent: (event) => {
      end ??= take(event)
    },
    onError: ({ type }) => {
      if (type === 'max-buffer-size-exceeded') end ??= hugeEvent
    },
  })
  const decoder = new TextDecoder()
  const normalise = lineNormaliser()
  let head = ''
  let size = 0
  const isDocument = (): boolean => /^[<{[]/.test(head)

  for await (const chunk of bytes) {
    size += chunk.length
    if (size > streamBytes) return { kind: 'too-large', limit: `${streamBytes / MEGABYTE} MB in all` }
    const piece = decoder.decode(chunk, { stream: true })
    if (!head || isDocument()) head = (head + piece).trimStart()
    if (!isDocument()) parser.feed(normalise(piece))
    else if (head.length > MOST_HEAD_CHARS) break
    if (end) return end
  }
  if (isDocument()) return { kind: 'not-sse', detail: head }
  parser.feed(normalise(`${decoder.decode()}\n\n`))
  return end ?? { kind: 'cut' }
}
