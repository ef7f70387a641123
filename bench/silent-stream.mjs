// A stream that is silent for longer than undici's own 300 s limit must still be recorded.
// Usage: npm run build && node bench/silent-stream.mjs [SECONDS]
import { liveProject, measureRun, REPLAYER, VITEST } from './support/live-project.mjs'
import { slowBackend } from './support/slow-backend.mjs'

const silence = Number(process.argv[2] ?? 320)
const backend = await slowBackend(silence * 1000)
const root = liveProject(backend.url, 1, { timeout: silence + 60 })
const { seconds } = await measureRun(root, [REPLAYER, 'record', 'CASE-1'], { sampleMs: 10_000 })
backend.close()
await measureRun(root, [VITEST, 'run'])
console.log(`A stream silent for ${silence} s was recorded in ${seconds.toFixed(1)} s, and its replay passes.`)
