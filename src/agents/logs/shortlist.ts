import type { Block } from './blocks.ts'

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
export async function shortlist(blocks: AsyncIterable<Block>, leastLines: number): Promise<Block[]> {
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
