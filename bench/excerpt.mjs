// Time and peak memory of `replayer excerpt` on generated logs of 200 MB. Build first.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'

const CLI = fileURLToPath(new URL('../dist/src/cli/main.js', import.meta.url))
const BYTES = 200 * 1024 * 1024
const TIME = '2026-01-05T10:00:00.0000000Z '
const CAUSE = 'error: the cause of it all'
const REPORT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))'
const SHAPES = {
  'ordinary build': (i) => `${TIME}\x1b[32m✓\x1b[0m compiled module ${i} of the service in ${i % 97} ms\n`,
  'every line an error': (i) => `${TIME}##[error]src/file-${i}.ts(3,1): error TS2304: Cannot find name 'x${i}'.\n`,
  'short lines': () => 'error\n',
  'blank lines': () => '\n',
  'long lines': (i) => `Error: ${`token=${i} failed `.repeat(900)}\n`,
  'one line': () => 'error ',
}

function generate(file, line) {
  let chunk = ''
  for (let i = 0; chunk.length < 1_000_000; i++) chunk += line(i)
  const bytes = Buffer.from(chunk)
  fs.writeFileSync(file, '')
  for (let size = 0; size < BYTES; size += bytes.length) fs.appendFileSync(file, bytes)
  fs.appendFileSync(file, `\n${TIME}${CAUSE}\n${TIME}##[error]Process completed with exit code 1.\n`)
}

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-bench-'))
try {
  console.log('| Log of 200 MB | Seconds | CPU seconds | Peak RSS, MB |\n|---|---|---|---|')
  for (const [name, line] of Object.entries(SHAPES)) {
    generate(path.join(folder, 'job.log'), line)
    const start = performance.now()
    const run = spawnSync(process.execPath, ['--import', REPORT_USAGE, CLI, 'excerpt', 'job.log'], {
      cwd: folder,
      encoding: 'utf8',
    })
    const seconds = (performance.now() - start) / 1000
    if (run.status !== 0 || !run.stdout.includes(CAUSE)) throw new Error(`${name}: no cause was shown. ${run.stderr}`)
    const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(run.stderr)
    const cpu = (userCPUTime + systemCPUTime) / 1e6
    console.log(`| ${name} | ${seconds.toFixed(1)} | ${cpu.toFixed(1)} | ${Math.round(maxRSS / 1024)} |`)
  }
} finally {
  fs.rmSync(folder, { recursive: true })
}
