import { ReplayerError } from '../../system/errors.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { REDACTED } from '../../system/redact/redact.ts'
import { withinTime } from '../../system/text/run-pattern.ts'
import { type Block, blocksOf } from './blocks.ts'
import { cleanLines, clipped, type LogLine, safeLines } from './clean.ts'
import { bestLines } from './rank.ts'

/** From the surest sign of a failure to the vaguest. Each has its own places, so a flood of one drowns no other. */
const SIGNS = [
  /##\[error\]Process completed/,
  /##\[error\]/,
  /FAIL|Traceback \(|panic(?::|ked)|error(?:\[| TS|:)|Error:|fatal:|ERR!/,
  /ERROR|FATAL|Exception|[Ff]ailed|[Ee]rror\b/,
]
/** A part of every sign. One quick pass rules out most blocks. */
const ANY_SIGN = /rror|FAIL|ERR|FATAL|ailed|fatal|panic|Trace|Excep/
/** About 2.5 MB, so most logs are ranked whole. */
const TAIL_BLOCKS = 40
const FIRST_PLACES = 3
const LAST_PLACES = 4

/** The blocks that are worth ranking line by line, in order: the end of the log, and the first and last with each sign. */
async function shortlist(blocks: AsyncIterable<Block>, leastLines: number): Promise<Block[]> {
  const tail: Block[] = []
  let tailLines = 0
  const places = SIGNS.map((sign): { sign: RegExp; found: Block[][] } => ({ sign, found: [] }))
  for await (const block of blocks) {
    // Blank lines alone must not push the last words out of the tail.
    if (!/\S/.test(block.text) && block.after) continue
    for (const { sign, found } of ANY_SIGN.test(block.text) ? places : []) {
      if (!sign.test(block.text)) continue
      found.push([...tail.slice(-1), block])
      if (found.length > FIRST_PLACES + LAST_PLACES) found.splice(FIRST_PLACES, 1)
    }
    tail.push(block)
    tailLines += block.count
    while (tail[0] && tail.length > TAIL_BLOCKS && tailLines - tail[0].count >= leastLines) {
      tailLines -= tail[0].count
      tail.shift()
    }
  }
  return [...new Set([...places.flatMap(({ found }) => found.flat()), ...tail])].sort((a, b) => a.first - b.first)
}

const BLOCK_MILLISECONDS = 1000
const SEARCH_MILLISECONDS = 20_000
const UNCHECKED_BLOCKS = 64

/** At most `most` lines that explain the failure, in order, and how many lines the log has. `-` is standard input. */
export async function excerptLog(
  file: string,
  most: number,
  redact?: Redact,
): Promise<{ lines: LogLine[]; total: number }> {
  const blocks = await shortlist(blocksOf(file), most)
  const candidates = blocks.flatMap(({ first, text }) =>
    cleanLines(text).map((line, i) => ({ number: first + i, text: line })),
  )
  const best = bestLines(candidates, most)
  const lines = blocks.flatMap((block) => {
    if (!Array.from({ length: block.count }, (_, i) => block.first + i).some((number) => best.has(number))) return []
    return safeLines(block, redact).flatMap((line) => (best.has(line.number) ? clipped(line) : []))
  })
  const last = blocks.at(-1)
  return { lines, total: last ? last.first + last.count - 1 : 0 }
}

/** Runs work with a pattern, within a limit for each call and one for all of them. */
function timekeeper(pattern: RegExp): <T>(work: () => T) => T {
  let left = SEARCH_MILLISECONDS
  return (work) => {
    const start = performance.now()
    try {
      return withinTime(Math.ceil(Math.max(1, Math.min(left, BLOCK_MILLISECONDS))), () => {
        if (left <= 0) throw new RangeError('The time is spent.')
        return work()
      })
    } catch (error) {
      throw new ReplayerError(`The pattern ${pattern} takes too long. Use a simpler one.`, { cause: error })
    } finally {
      left -= performance.now() - start
    }
  }
}

/** The first `most` lines that match, each with `context` lines on either side. */
export async function searchLog(
  file: string,
  pattern: RegExp,
  { context, most }: { context: number; most: number },
  redact?: Redact,
): Promise<LogLine[]> {
  const stateless = new RegExp(pattern, pattern.flags.replace(/[gy]/g, ''))
  const timed = timekeeper(pattern)
  const found: LogLine[] = []
  const earlier: Block[] = []
  let matches = 0
  let until = 0
  for await (const block of blocksOf(file)) {
    if (matches >= most && block.first > until) break
    const texts = cleanLines(block.text)
    if (block.first <= until || timed(() => texts.some((text) => stateless.test(text.trimEnd())))) {
      // Only a match in redacted text counts. Otherwise a search could spell out a secret.
      const lines = safeLines(block, redact)
      const places = timed(() => lines.map(({ text }) => text.search(stateless)))
      for (const [i, line] of lines.entries()) {
        const at = places[i] ?? -1
        if (at >= 0 && matches++ < most) {
          const from = Math.max(line.number - context, (found.at(-1)?.number ?? 0) + 1)
          const above = earlier.flatMap((past) => (past.first + past.count > from ? safeLines(past, redact) : []))
          for (const lead of [...above, ...lines.slice(Math.max(0, i - context), i)]) {
            if (lead.number >= from) found.push(clipped(lead))
          }
          until = line.number + context
        }
        if (line.number <= until) found.push(clipped(line, at))
      }
    }
    earlier.push(block)
    while (earlier[1] && earlier[1].first <= block.first + block.count - context) earlier.shift()
  }
  return found
}

/** `count` lines, blank ones included, starting at line `from`. */
export async function pageLog(file: string, from: number, count: number, redact?: Redact): Promise<LogLine[]> {
  const page: LogLine[] = []
  for await (const block of blocksOf(file)) {
    if (block.first >= from + count) break
    if (block.first + block.count <= from) continue
    for (const line of safeLines(block, redact)) {
      if (line.number >= from && line.number < from + count) page.push(clipped(line))
    }
  }
  return page
}

/** The last line that contains the text, whitespace aside. Blank text is in no line. */
export async function findInLog(file: string, text: string, redact?: Redact): Promise<LogLine | undefined> {
  const squeezed = (line: string): string => line.replace(/\s+/g, '')
  // The ellipses of a clipped line are no part of the log.
  const wanted = squeezed(text).replace(/^…|…$/g, '')
  if (!wanted) return undefined
  const pieces = wanted.split(REDACTED)
  const lastIn = (blocks: Block[]): LogLine | undefined => {
    for (const block of blocks.reverse()) {
      const line = safeLines(block, redact).findLast((safe) => squeezed(safe.text).includes(wanted))
      if (line) return clipped(line, line.text.indexOf(text.trim()))
    }
    return undefined
  }
  let last: LogLine | undefined
  const unchecked: Block[] = []
  for await (const block of blocksOf(file)) {
    const whole = squeezed(cleanLines(block.text).join(''))
    if (pieces.every((piece) => whole.includes(piece))) unchecked.push(block)
    // Redaction is slow, so candidates wait, and usually only the newest is checked.
    if (unchecked.length >= UNCHECKED_BLOCKS) last = lastIn(unchecked.splice(0)) ?? last
  }
  return lastIn(unchecked) ?? last
}
