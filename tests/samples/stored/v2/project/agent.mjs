// An illustrative agent. It finds the cause only while its skill says to run df.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'

const skill = process.env.REPLAYER_CASE === 'GATED' ? 'disk' : 'db'
const knows = fs.readFileSync('skills/' + skill + '/SKILL.md', 'utf8').includes('df')
if (process.env.REPLAYER_CASE === 'FROZEN') for (const flag of ['--disk', '--locks']) spawnSync('dbstat', [flag])
const call = (name, args, status, result) => ({ type: 'call', name, arguments: args, status, result })
const steps = [
  call('Skill', { skill }, 'ok', 'Loaded.'),
  ...(process.env.REPLAYER_CASE === 'draft-1'
    ? [
        call('slowquery', { column: 'plan' }, 'error', "Unknown column 'plan'"),
        call('slowquery', { column: 'decoded_plan' }, 'ok', 'TableFullScan'),
        call('Read', { file_path: 'notes/disk.md' }, 'error', 'File does not exist.'),
        call('Read', { file_path: 'docs/disk.md' }, 'ok', 'Volumes are 10 GB.'),
        call('jira', { key: 'OPS-1' }, 'error', 'HTTP 410: the project of cust-123456 is gone'),
      ]
    : []),
]
const text = knows ? 'The disk of db-0 is full.' : 'The network is slow.'
const usage = { inputTokens: 1200, cachedTokens: 800, outputTokens: 40, cost: 0.01 }
console.log(JSON.stringify({ showsCalls: true, usage, rounds: [{ message: fs.readFileSync(0, 'utf8'), steps, answer: { text } }] }))
