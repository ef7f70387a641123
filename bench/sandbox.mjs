// How long a trial's sandbox takes to start and run its first command. Build first.
//   node bench/sandbox.mjs [FILES...]
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { readSkills } from '../build/src/recording/skills.js'
import { takeSpare } from '../build/src/sandbox/trial-folders.js'
import { openTrialSandbox } from '../build/src/sandbox/trial-sandbox.js'
import { printRow, startTable, whole } from './support/markdown.mjs'

const LATER = 3
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [5000, 50_000]

function makeProject(root, count) {
  for (let index = 0; index < count; index++) {
    const folder = path.join(root, 'src', String(Math.floor(index / 20)))
    fs.mkdirSync(folder, { recursive: true })
    fs.writeFileSync(path.join(folder, `${index}.txt`), 'A line of a source file.\n'.repeat(160))
  }
  for (const args of ['init -q', 'add .']) execFileSync('git', args.split(' '), { cwd: root })
}

async function start(project) {
  const [began, used, delay] = [performance.now(), process.cpuUsage(), monitorEventLoopDelay()]
  delay.enable()
  const tools = { commands: [], mcp: {}, env: {}, path: [] }
  const sandbox = await openTrialSandbox({ project, skills: readSkills(project.root), tools })
  const { failure } = await sandbox.run(['/bin/sh', '-c', 'echo edited > src/0/0.txt'], { mostBytes: 1024 })
  if (failure) throw new Error(`The command ${failure}.`)
  const [wall, { user, system }] = [performance.now() - began, process.cpuUsage(used)]
  delay.disable()
  await sandbox.close()
  return { wall, processor: (user + system) / 1000, stall: delay.max / 1e6, isConfined: sandbox.isConfined }
}

const shown = ({ wall, processor }) => `${whole(wall)} ms (${whole(processor)})`
startTable('Sandbox', `Files of 4 kB. A later start is the median of ${LATER}.`, [
  'Files',
  'bubblewrap',
  'First start (processor)',
  'Later starts (processor)',
  'Longest stall',
])
for (const count of sizes) {
  const top = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-sandbox-bench-'))
  try {
    const root = path.join(top, 'project')
    makeProject(root, count)
    for (const PATH of [process.env.PATH, '']) {
      const [project, runs] = [{ root, settings: {}, env: { PATH } }, []]
      for (let run = 0; run <= LATER; run++) runs.push(await start(project))
      const [first, ...later] = runs
      const median = later.sort((a, b) => a.wall - b.wall)[LATER >> 1]
      const stall = Math.max(...runs.map((run) => run.stall))
      printRow([whole(count), first.isConfined ? 'yes' : 'no', shown(first), shown(median), `${whole(stall)} ms`])
      // The next row starts with no copy to use again.
      takeSpare(path.join(top, `used-${PATH.length}`))
    }
  } finally {
    fs.rmSync(top, { recursive: true, force: true })
  }
}
