// Kills the commands that write, runs eight of each at once, and fills the disk. Needs a built dist/.
// Usage: node scripts/crash-test.mjs [--kills 100] [--seed 1] [--only kills|crowd|disk] [--command NAME] [--tmpfs]
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import os from 'node:os'
import path from 'node:path'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { readRecording } from '../build/src/recording/recording.js'
import { readRegistry } from '../build/src/triage/registry/entries.js'

const { values: options } = parseArgs({
  options: {
    kills: { type: 'string', default: '100' },
    seed: { type: 'string', default: '1' },
    only: { type: 'string' },
    command: { type: 'string', multiple: true },
    tmpfs: { type: 'boolean' },
  },
})
const CLI = fileURLToPath(new URL('../dist/src/cli/main.js', import.meta.url))
const KILLER = new URL('../tests/durability/kill-at.mjs', import.meta.url).href
const base = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-crash-')))
const TEMPLATE = path.join(base, 'template')
const SEATS = [0, 1, 2, 3, 4, 5, 6, 7]

const draw = (...name) => createHash('sha256').update(`${options.seed} ${name}`).digest().readUInt32BE() / 2 ** 32

function put(file, value) {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, typeof value === 'string' ? value : JSON.stringify(value))
  return file
}

/** A transcript whose answer names its batch and trial, and in which two tools fail. */
function transcript(batch, trial = 1) {
  const call = (name, status, result) => ({ type: 'call', name, arguments: {}, status, result })
  const steps = [
    call('metrics', 'ok', 'usage 99%\n'.repeat(600)),
    ...['jira', 'logs'].map((tool) => call(`${tool}_${batch}`, 'error', `HTTP 410: ${tool} is gone`)),
  ]
  const rounds = [{ message: 'Diagnose it', steps, answer: { text: `${batch} ${trial} disk` } }]
  return put(path.join(base, 'inbox', `${batch}-${trial}.json`), { showsCalls: true, rounds })
}

const batchOf = (batch, count) => Array.from({ length: count }, (_, index) => transcript(batch, index + 1))
const answers = (batch, count) => Array.from({ length: count }, (_, index) => `${batch} ${index + 1} disk`).join()

let tickets = []
const hub = http.createServer(async (request, response) => {
  const user = { login: 'triage', type: 'User' }
  let reply = { ...user, permissions: { push: true } }
  if (request.method === 'POST') {
    const sent = await json(request)
    const number = tickets.length + 1
    const labels = sent.labels.map((name) => ({ name }))
    reply = { ...sent, id: number, number, html_url: `https://github.example/${number}`, state: 'open', user, labels }
    tickets.push(reply)
  } else if (request.url.includes('/issues')) reply = tickets
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply))
})
await once(hub.listen(0, '127.0.0.1'), 'listening')

/** Each command's arguments, given a batch's name and its number of trials. */
const COMMANDS = {
  import: (batch, count) => ['import', ...batchOf(batch, count), '--case', 'A'],
  record: (batch, count) => batchOf(batch, count) && ['record', 'A', '--trials', String(count)],
  postmortem: (batch) => ['postmortem', transcript(batch), '--case', 'B', '--complaint', `Wrong, says ${batch}`],
  file: () => ['file', '--publish'],
}

async function run(root, name, { batch = 'new', count = 3, killAt, blocks } = {}) {
  const node = [process.execPath, ...(killAt === undefined ? [] : ['--import', KILLER]), CLI]
  const limit = blocks === undefined ? [] : ['sh', '-c', `ulimit -f ${blocks}; exec "$@"`, 'sh']
  const [program, ...args] = [...limit, ...node, ...COMMANDS[name](batch, count)]
  const env = {
    PATH: process.env.PATH,
    HOME: base,
    BATCH: path.join(base, 'inbox', batch),
    KILL_AT: String(killAt),
    GITHUB_API_URL: `http://127.0.0.1:${hub.address().port}`,
    GITHUB_TOKEN: 'loopback-credential',
    GITHUB_ISSUE_REPO: 'acme/agent',
  }
  const child = spawn(program, args, { cwd: root, env, stdio: ['ignore', 'ignore', 'pipe'], timeout: 100_000 })
  let stderr = ''
  child.stderr.on('data', (text) => (stderr += text))
  const [code, signal] = await once(child, 'close')
  return { code, signal, stderr }
}

async function succeed(...args) {
  const result = await run(...args)
  assert.equal(result.code, 0, result.stderr)
  return result
}

function copy(from, to) {
  fs.rmSync(to, { recursive: true, force: true })
  fs.cpSync(from, to, { recursive: true })
  return to
}

function fresh(parent = base) {
  tickets = []
  return copy(TEMPLATE, path.join(parent, 'project'))
}

/** Every file that git would show, less what differs between two live runs: their times, and IDs and seals made from those. */
function treeOf(root) {
  const list = [`--git-dir=${base}/git`, '--work-tree=.', 'ls-files', '--others', '--exclude-standard']
  const names = execFileSync('git', list, { cwd: root, encoding: 'utf8' }).split('\n').filter(Boolean)
  const timeless = (text) => text.replace(/"(recordedAt|seconds|trial|recording)": .*|^ *seen_in:.*\n( +- .*\n)*/gm, '')
  return Object.fromEntries(names.map((name) => [name, timeless(fs.readFileSync(path.join(root, name), 'utf8'))]))
}

/** Reads a copy, because reading finishes a swap, and the next run must be seen to cope by itself. */
function recordingOf(root) {
  const fixtures = path.join(copy(root, path.join(base, 'reader')), 'fixtures', 'A')
  const trials = readRecording({ id: 'A', fixtures, settings: {} })
  return trials.map((trial) => trial.transcript.rounds[0].answer.text).join()
}

function assertFiledOnce(root) {
  const urls = readRegistry(root).map((entry) => entry.github_issue)
  assert.deepEqual(
    urls,
    tickets.map((ticket) => ticket.html_url),
    'an issue was lost or filed twice',
  )
}

/** What an undisturbed run leaves, and how many changes to files it makes on the way. */
async function referenceOf(name) {
  const root = fresh()
  const old = treeOf(root)
  const { stderr } = await succeed(root, name, { killAt: 0 })
  assert.notDeepEqual(treeOf(root), old)
  return { old, next: treeOf(root), moments: Number(/moments: (\d+)/.exec(stderr)[1]) }
}

function assertWhole(root, { old, next }) {
  const now = treeOf(root)
  for (const name of Object.keys({ ...old, ...next })) {
    // `file` writes the registry once for each issue.
    const isPartlyFiled = tickets.length > 0 && now[name]?.replace(/^ *github_issue: .*\n/gm, '') === old[name]
    assert.ok(now[name] === old[name] || now[name] === next[name] || isPartlyFiled, `${name} is neither old nor new`)
  }
  const recording = recordingOf(root)
  assert.ok([answers('old', 4), answers('new', 3)].includes(recording), `the recording is a mix: ${recording}`)
}

async function assertRecovers(root, name, { next }) {
  await succeed(root, name)
  assert.deepEqual(treeOf(root), next)
  if (name === 'file') assertFiledOnce(root)
}

async function kills(name, reference, count) {
  const hit = new Set()
  for (let index = 0; index < count; index++) {
    const root = fresh()
    // One moment from each equal stretch of the run, so that no stretch goes untried.
    const killAt = 1 + Math.floor(((index + draw(name, index)) / count) * reference.moments)
    hit.add(killAt)
    try {
      assert.equal((await run(root, name, { killAt })).signal, 'SIGKILL')
      assertWhole(root, reference)
      await assertRecovers(root, name, reference)
    } catch (error) {
      throw new Error(`${name}, killed at moment ${killAt} with seed ${options.seed}`, { cause: error })
    }
  }
  return `${count} kills, at ${hit.size} of its ${reference.moments} moments`
}

async function crowd(name) {
  const root = fresh()
  const seats = SEATS.map((seat) => ({ batch: `seat${'abcdefgh'[seat]}`, count: 2 + (seat % 4) }))
  const issuesBefore = readRegistry(root).length
  await Promise.all(seats.map((seat) => succeed(root, name, seat)))
  const entries = readRegistry(root)
  for (const key of ['id', 'fingerprint']) assert.equal(new Set(entries.map((one) => one[key])).size, entries.length)
  assert.deepEqual(
    Object.keys(treeOf(root)).filter((file) => file.includes('/.')),
    [],
    'leftovers',
  )
  assert.deepEqual(fs.readdirSync(path.join(root, '.replayer', 'locks')), [])
  if (name === 'file') assertFiledOnce(root)
  else if (name === 'postmortem') {
    const { complaints } = JSON.parse(fs.readFileSync(path.join(root, 'fixtures/B/incident.json'), 'utf8'))
    assert.equal(complaints.length, seats.length, 'a complaint was lost')
  } else
    assert.ok(
      seats.some(({ batch, count }) => answers(batch, count) === recordingOf(root)),
      'a mixed recording',
    )
  if (name === 'record' || name === 'postmortem')
    for (const { batch } of seats)
      assert.equal(entries.filter(({ title }) => title.includes(`_${batch}`)).length, 2, `the issues of ${batch}`)
  return `8 at once, ${entries.length - issuesBefore} new issues, ${tickets.length} filed`
}

function assertRefused({ code, stderr }) {
  assert.equal(code, 2, stderr)
  assert.match(stderr, /Free some disk space/)
}

async function sizeLimit(name, reference) {
  const root = fresh()
  assertRefused(await run(root, name, { blocks: 1 }))
  assertWhole(root, reference)
  await assertRecovers(root, name, reference)
  return 'a file size limit'
}

/** Leaves more and more room on a disk of its own, until the command fits. */
async function fullDisk(name, reference) {
  const disk = fs.mkdtempSync(path.join(base, 'disk-'))
  const filler = path.join(disk, 'filler')
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=1m', 'tmpfs', disk])
  try {
    for (let pages = 0, refusals = 0; ; pages += 2, refusals++) {
      const root = fresh(disk)
      const { bavail, bsize } = fs.statfsSync(disk)
      fs.writeFileSync(filler, Buffer.alloc((bavail - pages) * bsize))
      const result = await run(root, name)
      fs.rmSync(filler)
      assertWhole(root, reference)
      if (result.code === 0) return `${refusals} full disks`
      assert.equal(result.code, 2, result.stderr)
      await assertRecovers(root, name, reference)
    }
  } finally {
    execFileSync('umount', [disk])
  }
}

try {
  execFileSync('git', ['init', '--quiet', '--bare', path.join(base, 'git')])
  const target = { type: 'command', command: ['sh', '-c', 'cat "$BATCH-$REPLAYER_TRIAL.json"'] }
  put(path.join(TEMPLATE, 'replayer.yaml'), { target, followUps: 0 })
  put(path.join(TEMPLATE, 'cases/A/expected.md'), '## Rubric\n\n- [ ] Names the part `says: disk`\n')
  await succeed(TEMPLATE, 'record', { batch: 'old', count: 4 })
  const names = options.command ?? Object.keys(COMMANDS)
  const parts = {
    kills: (name, reference) => kills(name, reference, Math.ceil(options.kills / names.length)),
    crowd,
    disk: options.tmpfs ? fullDisk : sizeLimit,
  }
  for (const name of names) {
    const reference = await referenceOf(name)
    for (const [part, check] of Object.entries(parts))
      if ((options.only ?? part) === part) console.log(`ok ${name}: ${await check(name, reference)}`)
  }
} finally {
  hub.close()
  fs.rmSync(base, { recursive: true, force: true })
}
