// 64 live diagnoses of 10 s each, all at once, against a run of one.
// Usage: npm run build && node bench/concurrent-live.mjs
import { liveProject, measureRun, VITEST } from './support/live-project.mjs'
import { slowBackend } from './support/slow-backend.mjs'

const CASES = 64
const MOST_RATIO = 1.5
const MOST_MEGABYTES = 350

async function measure(cases) {
  const backend = await slowBackend(10_000)
  const root = liveProject(backend.url, cases, { concurrency: CASES })
  const run = await measureRun(root, [VITEST, 'run'], { env: { REPLAYER_MODE: 'live' } })
  backend.close()
  const { finished, mostOpen } = backend.counts
  if (finished !== cases) throw new Error(`${finished} diagnoses ran, where ${cases} were due.`)
  console.log(`${cases} in ${run.seconds.toFixed(1)} s, ${mostOpen} at once, peak RSS ${run.megabytes.toFixed(0)} MB`)
  return run
}

const one = await measure(1)
const many = await measure(CASES)
const ratio = many.seconds / one.seconds
console.log(`Ratio ${ratio.toFixed(2)} (limit ${MOST_RATIO})`)
console.log(`Peak RSS with workers ${many.megabytes.toFixed(0)} MB (limit ${MOST_MEGABYTES})`)
if (ratio > MOST_RATIO || many.megabytes > MOST_MEGABYTES) process.exitCode = 1
