// Time and peak memory on large inputs: node bench/limits.mjs [PART OF A ROW'S NAME]
import fs from 'node:fs'
import path from 'node:path'
import { liveProject, measureRun, REPLAYER, VITEST } from './support/live-project.mjs'

const MEGABYTE = 1024 * 1024
const ANSWER = 'The cause is a stale index.'
const logLine = (i) => `2026-03-06T06:20:00Z INFO region=${i} store=tikv-${i % 7} msg="scan took ${i % 900} ms"\n`

function transcript(megabytes) {
  const result = Array.from({ length: 130 }, (_, i) => logLine(i)).join('')
  const work = Array.from({ length: (megabytes * MEGABYTE) / (JSON.stringify(result).length + 190) }, (_, i) => [
    {
      role: 'assistant',
      tool_calls: [{ id: `${i}`, type: 'function', function: { name: 'logs', arguments: `{"page":${i}}` } }],
    },
    { role: 'tool', tool_call_id: `${i}`, content: result },
  ])
  return JSON.stringify([{ role: 'user', content: 'Why?' }, ...work.flat(), { role: 'assistant', content: ANSWER }])
}

function oneLine(megabytes) {
  const words = 'region 4021 was slow and '
  return JSON.stringify([{ role: 'assistant', content: words.repeat((megabytes * MEGABYTE) / words.length) + ANSWER }])
}

function registry(count) {
  const entry = (i) => `- id: ISS-${String(i + 1).padStart(4, '0')}
  title: tool_${i} fails with status ${400 + (i % 100)}
  type: TOOLING
  severity: P2-medium
  status: open
  description: The call of tool_${i} failed, and the agent went on without its result.
  found_in: [OLD-${i}]
  fingerprint: print-${i}
`
  return Array.from({ length: count }, (_, i) => entry(i)).join('')
}

/** Its failed call is a finding, so triage compares it with every issue and edits the registry. */
const failedCall = () =>
  JSON.stringify([
    { role: 'user', content: 'Why?' },
    { role: 'assistant', tool_calls: [{ id: '1', type: 'function', function: { name: 'search', arguments: '{}' } }] },
    { role: 'tool', tool_call_id: '1', content: 'Error: HTTP 410: API v2 was removed' },
    { role: 'assistant', content: ANSWER },
  ])

const ROWS = [
  ['Small transcript', () => transcript(0.02)],
  ['5 MB transcript', () => transcript(5)],
  ['50 MB transcript', () => transcript(50)],
  ['1 MB answer on one line', () => oneLine(1)],
  ['500 issues', failedCall, 500],
  ['5,000 issues', failedCall, 5000],
]

/** Each process notes its own CPU time as it ends, which a busy machine does not stretch as it does the clock. */
const CPU_PROBE = `const note = () => require('node:fs').writeFileSync(\`\${__dirname}/cpu/\${process.pid}\`, JSON.stringify(process.cpuUsage()))
process.on('exit', note).on('SIGTERM', () => process.exit())`

async function measure(root, args) {
  const folder = path.join(root, 'cpu')
  fs.rmSync(folder, { recursive: true, force: true })
  fs.mkdirSync(folder)
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(path.join(root, 'probe.cjs'))}` }
  const { seconds, megabytes } = await measureRun(root, args, { env, sampleMs: 100 })
  const usages = fs.readdirSync(folder).map((name) => JSON.parse(fs.readFileSync(path.join(folder, name), 'utf8')))
  const cpu = usages.reduce((sum, { user, system }) => sum + user + system, 0) / 1e6
  return `${seconds.toFixed(1)} s | ${cpu.toFixed(1)} s | ${Math.round(megabytes)} MB`
}

console.log('| Input | Import | CPU | Memory | Replay | CPU | Memory |\n|---|---|---|---|---|---|---|')
for (const [name, text, issues] of ROWS.filter(([name]) => name.includes(process.argv[2] ?? ''))) {
  const root = liveProject('http://127.0.0.1:1', 1, { target: undefined })
  const registryFile = path.join(root, 'issues/issues.yaml')
  fs.writeFileSync(path.join(root, 'probe.cjs'), CPU_PROBE)
  fs.writeFileSync(path.join(root, 'CASE-1.json'), text())
  if (issues) {
    fs.mkdirSync(path.dirname(registryFile))
    fs.writeFileSync(registryFile, registry(issues))
  }
  const imported = await measure(root, [REPLAYER, 'import', 'CASE-1.json'])
  const replayed = await measure(root, [VITEST, 'run'])
  if (issues && !fs.readFileSync(registryFile, 'utf8').includes('CASE-1')) throw new Error('No issue was registered.')
  console.log(`| ${name} | ${imported} | ${replayed} |`)
}
