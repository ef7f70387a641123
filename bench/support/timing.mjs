import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'

export const REPORT_PEAK = ['--require', fileURLToPath(new URL('report-peak.cjs', import.meta.url))]
export const WITHOUT_NETWORK = ['unshare', '-n']

/**
 * Times one Node process. A side is `{ root, args, env?, offline?, code?, passed(output) }`.
 * Output goes to a file, so that this process does no work meanwhile.
 */
export async function runSide({ root, args, env, offline }) {
  const [command, ...rest] = [...(offline ? WITHOUT_NETWORK : []), process.execPath, ...args]
  const log = path.join(root, 'node_modules/.output')
  const descriptor = fs.openSync(log, 'w')
  const started = performance.now()
  const child = spawn(command, rest, {
    cwd: root,
    stdio: ['ignore', descriptor, descriptor],
    env: { PATH: process.env.PATH, HOME: root, NO_COLOR: '1', ...env },
  })
  const stop = () => child.kill('SIGKILL')
  process.prependListener('exit', stop)
  const [code, signal] = await once(child, 'exit')
  const seconds = (performance.now() - started) / 1000
  process.off('exit', stop)
  fs.closeSync(descriptor)
  const output = fs.readFileSync(log, 'utf8')
  const megabytes = (Number(/^peak-rss-kB (\d+)$/m.exec(output)?.[1]) * 1024) / 1e6
  return { code: code ?? signal, output, seconds, megabytes }
}

/** Only a run that did all its work has a time. */
export async function runPassing(side) {
  const run = await runSide(side)
  if (run.code === (side.code ?? 0) && side.passed(run.output)) return run
  throw new Error(`${side.args.join(' ')} did not pass everything (exit ${run.code}):\n${run.output.slice(-2000)}`)
}

function median(values) {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}

/** Runs each side once to warm it, then all in turn, so that a change in the machine's load meets them alike. */
export async function inTurn(sides, rounds) {
  const runs = sides.map(() => [])
  for (let round = 0; round <= rounds; round++) {
    for (const [index, side] of sides.entries()) runs[index].push(await runPassing(side))
  }
  return runs.map(([first, ...timed]) => {
    const times = timed.map(({ seconds }) => seconds)
    return { first, times, seconds: median(times), megabytes: Math.max(...timed.map(({ megabytes }) => megabytes)) }
  })
}

/** The median of the ratios within each round. */
export const ratioOf = (a, b) => median(a.times.map((seconds, round) => seconds / b.times[round]))
