import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import path from 'node:path'
import { promisify } from 'node:util'
import { OUR_PACKAGES, PLUGIN_CONFIG, REPO, temporaryProject } from './temporary-project.mjs'

export const REPLAYER = path.join(REPO, 'dist/src/cli/main.js')
export const VITEST = path.join(REPO, 'node_modules/vitest/vitest.mjs')

/** A temporary project with the built package installed, and cases that `slowBackend` answers rightly. */
export function liveProject(baseUrl, cases, settings = {}) {
  const files = {
    'vitest.config.ts': PLUGIN_CONFIG,
    'replayer.yaml': JSON.stringify({ target: { type: 'investibook', baseUrl }, followUps: 0, ...settings }),
  }
  for (let i = 1; i <= cases; i++) {
    files[`cases/CASE-${i}/expected.md`] = '## Scoring rubric\n\n- [ ] Names the cause `says: stale index`\n'
  }
  return temporaryProject(files, OUR_PACKAGES)
}

/** The resident megabytes of a process and all its descendants. */
async function treeMegabytes(top) {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pid=,ppid=,rss='])
  const rows = stdout.split('\n').map((line) => line.trim().split(/\s+/).map(Number))
  const tree = new Set([top])
  for (const member of tree) for (const [pid, parent] of rows) if (parent === member) tree.add(pid)
  return rows.reduce((sum, [pid, , kilobytes]) => sum + (tree.has(pid) ? kilobytes : 0), 0) / 1024
}

/** Runs a Node program in a project, sampling its memory. Throws, with the output, if it fails. */
export async function measureRun(root, args, { env = {}, sampleMs = 200 } = {}) {
  const started = performance.now()
  const child = spawn(process.execPath, args, {
    cwd: root,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: { PATH: process.env.PATH, HOME: root, NO_COLOR: '1', ...env },
  })
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text))
  const samples = []
  const sampler = setInterval(() => samples.push(treeMegabytes(child.pid)), sampleMs)
  const [code] = await once(child, 'close')
  const seconds = (performance.now() - started) / 1000
  clearInterval(sampler)
  if (code !== 0) throw new Error(`${args.join(' ')} exited with ${code}:\n${output}`)
  return { seconds, megabytes: Math.max(0, ...(await Promise.all(samples))) }
}
