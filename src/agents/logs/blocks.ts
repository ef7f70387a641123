import fs from 'node:fs'
import { messageOf, ReplayerError, systemCode } from '../../system/errors.ts'
import { shown } from '../../system/files/read.ts'
import { decodeStream } from '../../system/text/encoding.ts'

/** A run of whole raw lines. Work is done by the block, since a log may have a hundred million lines. */
export interface Block {
  /** The number of its first line. */
  first: number
  count: number
  /** Its lines, each ending in LF. */
  text: string
  /** The text of its neighbours, which a secret may reach into. */
  before: string
  after: string
}

/** No more than this is held of one line. */
const HELD_CHARACTERS = 16_384
/** Ends a line that was longer. It is a noncharacter, so ordinary text has none. */
export const CUT = '\uffff'

const BLOCK_CHARACTERS = 65_536
const BLOCK_LINES = 2048
const TINY_RUN = 128
const TINY_LINES = new RegExp(String.raw`(?:[^\n]{0,40}\n){${TINY_RUN}}`, 'y')

async function* textOf(file: string): AsyncGenerator<string> {
  try {
    yield* await decodeStream(() => (file === '-' ? process.stdin : fs.createReadStream(file)))
  } catch (error) {
    const fault = systemCode(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${messageOf(error)})`
    throw new ReplayerError(`${shown(file)} ${fault}. Check the path of the log.`, { cause: error })
  }
}

/** Shortens a line, or as much as has come of it, to the start of its last redraw. */
function held(line: string): string {
  if (line.length <= HELD_CHARACTERS) return line
  const drawn = line.slice(line.trimEnd().lastIndexOf('\r') + 1)
  if (drawn.length <= HELD_CHARACTERS) return drawn
  return drawn.slice(0, HELD_CHARACTERS) + CUT + (drawn.includes('\r', HELD_CHARACTERS) ? '\r' : '')
}

/** At most `most` of the lines that start between `from` and `to`. A line that has to be shortened is the last. */
function takeLines(
  chunk: string,
  from: number,
  to: number,
  most: number,
): { text: string; count: number; next: number } {
  let start = from
  let isTiny = true
  let count = 0
  while (start <= to && count < most) {
    // Tiny lines are many, and a call to find the end of each would take most of the time.
    TINY_LINES.lastIndex = start
    if (isTiny && count + TINY_RUN <= most && TINY_LINES.test(chunk)) {
      start = TINY_LINES.lastIndex
      count += TINY_RUN
      continue
    }
    const end = chunk.indexOf('\n', start)
    isTiny = end - start < 16 && count % TINY_RUN === 0
    count++
    if (end - start > HELD_CHARACTERS) {
      return { text: `${chunk.slice(from, start)}${held(chunk.slice(start, end))}\n`, count, next: end + 1 }
    }
    start = end + 1
  }
  return { text: chunk.slice(from, start), count, next: start }
}

/** Reads a file, or standard input for `-`, once and in bounded memory. */
export async function* blocksOf(file: string): AsyncGenerator<Block> {
  let previous: Block | undefined
  let text = ''
  let count = 0
  let unfinished = ''

  function* close(): Generator<Block> {
    const done = previous
    previous = { first: done ? done.first + done.count : 1, count, text, before: done?.text ?? '', after: '' }
    if (done) yield { ...done, after: text }
    text = ''
    count = 0
  }

  for await (const piece of textOf(file)) {
    const chunk = unfinished + piece
    const last = chunk.lastIndexOf('\n')
    let start = 0
    while (start <= last) {
      const taken = takeLines(chunk, start, Math.min(last, start + BLOCK_CHARACTERS - text.length), BLOCK_LINES - count)
      text += taken.text
      count += taken.count
      start = taken.next
      if (count === BLOCK_LINES || text.length >= BLOCK_CHARACTERS) yield* close()
    }
    unfinished = held(chunk.slice(start))
  }
  if (unfinished) {
    text += `${unfinished}\n`
    count++
  }
  if (count) yield* close()
  if (previous) yield previous
}
