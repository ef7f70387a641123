// Prints the speed figures as Markdown. Exits with 1 if a target is missed, and with 2 if something could not be measured.
import os from 'node:os'
import path from 'node:path'
import { parseArgs } from 'node:util'
import { requireComparable } from './peers.mjs'
import { printRow, startTable } from './support/markdown.mjs'
import { manifestOf, OUR_PACKAGES } from './support/temporary-project.mjs'

// `install` is last, because packing rebuilds dist/.
const PARTS = ['micro', 'replay', 'start-up', 'peers', 'install']
const USAGE = `Usage: npm run bench -- [--only ${PARTS}] [--sizes 1,100,1000,10000] [--rounds N] [--peers DIR]
--peers adds promptfoo and vitest-evals, and installs them in DIR if they are not there.`

function count(flag, text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text)
  throw new Error(`${flag} takes whole numbers from 1, not "${text}".`)
}

function readOptions() {
  const text = { type: 'string' }
  const { values } = parseArgs({
    options: { only: text, sizes: text, rounds: text, peers: text, help: { type: 'boolean' } },
  })
  const chosen = values.only?.split(',') ?? PARTS.filter((part) => part !== 'peers')
  const unknown = chosen.find((part) => !PARTS.includes(part))
  if (unknown !== undefined) throw new Error(`"${unknown}" is no part of the benchmark.\n${USAGE}`)
  if (chosen.includes('peers') && !values.peers) throw new Error('Name a folder for the peers with --peers DIR.')
  return {
    help: values.help,
    parts: PARTS.filter((part) => (part === 'peers' ? values.peers : chosen.includes(part))),
    sizes: (values.sizes ?? '1,100,1000,10000').split(',').map((size) => count('--sizes', size)),
    rounds: values.rounds === undefined ? undefined : count('--rounds', values.rounds),
    peers: values.peers && path.resolve(process.env.INIT_CWD ?? '.', values.peers),
  }
}

function printMachine() {
  const versions = Object.entries(OUR_PACKAGES).map(([name, folder]) => `${name} ${manifestOf(folder).version}`)
  console.log(`# Benchmark

- ${os.cpus()[0]?.model.trim()}, ${os.availableParallelism()} cores, ${(os.totalmem() / 1e9).toFixed(1)} GB of memory
- ${os.type()} ${os.release()} on ${os.arch()}, with a load of ${os.loadavg()[0].toFixed(2)} at the start
- Node ${process.versions.node}, ${versions.join(', ')}`)
}

async function main() {
  const options = readOptions()
  if (options.help) return console.log(USAGE)
  if (options.peers) requireComparable(options.peers)
  printMachine()
  const targets = []
  for (const part of options.parts) {
    const { measure } = await import(`./${part}.mjs`)
    targets.push(...(await measure(options)))
  }
  if (!targets.length) return
  startTable('Targets', 'Only those that this run measured.', ['Target', 'Measured', 'Result'])
  for (const [target, figure, met] of targets) printRow([target, figure, met ? 'met' : '**missed**'])
  if (targets.some(([, , met]) => !met)) process.exitCode = 1
}

// Exiting, unlike dying of the signal, removes the suites, which can fill a gigabyte.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(128 + os.constants.signals[signal]))

await main().catch((error) => {
  console.error(error.message)
  process.exitCode = 2
})
