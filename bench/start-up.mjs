import { REPLAYER } from './support/live-project.mjs'
import { printRow, startTable } from './support/markdown.mjs'
import { temporaryProject } from './support/temporary-project.mjs'
import { inTurn, ratioOf } from './support/timing.mjs'

const MOST_RATIO = 3

export async function measure({ rounds = 31 }) {
  startTable('Start-up', `Whole processes, in turn. Rounds: ${rounds}.`, ['Command', 'Median, ms'])
  const root = temporaryProject()
  const [help, bare] = await inTurn(
    [
      { root, args: [REPLAYER, '--help'], passed: (output) => output.includes('Usage: replayer') },
      { root, args: ['-e', '0'], passed: (output) => output === '' },
    ],
    rounds,
  )
  printRow(['`replayer --help`', (help.seconds * 1000).toFixed(1)])
  printRow(['`node -e 0`', (bare.seconds * 1000).toFixed(1)])
  const ratio = ratioOf(help, bare)
  return [[`\`replayer --help\` within ${MOST_RATIO} times \`node -e 0\``, ratio.toFixed(2), ratio <= MOST_RATIO]]
}
