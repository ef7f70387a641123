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
import { isDeepStrictEqual, parseArgs } from 'node:util'
import { readRecording } from '../build/src/recording/recording.js'
import { openProject } from '../build/src/run/open-project.js'
import { runCase } from '../build/src/run/run-case.js'
import { Session } from '../build/src/run/session.js'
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
const START = path.join(base, 'start')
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

/** A transcript in which a listed program runs, for a snapshot to keep. */
function pastRun(batch) {
  const step = { type: 'call', name: 'Bash', arguments: { command: `dbstat ${batch}` }, status: 'ok' }
  const steps = [{ ...step, result: `${batch}: usage 99%\n`.repeat(100) }]
  const rounds = [{ message: 'Diagnose it', steps, answer: { text: 'The disk is at usage 99%.' } }]
  return put(path.join(base, 'inbox', `${batch}-run.json`), { showsCalls: true, rounds })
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
  freeze: (batch) => ['freeze', 'S', '--from', pastRun(batch)],
  redact: () => ['redact'],
  review: () => ['review'],
}
const STEPS = { ...COMMANDS, importRun: (batch) => ['import', pastRun(batch), '--case', 'S'] }
const SEAT_NAMES = SEATS.map((seat) => `seat${'abcdefgh'[seat]}`)
const SETTINGS = {
  target: { type: 'command', command: ['sh', '-c', 'cat "$BATCH-$REPLAYER_TRIAL.json"'] },
  followUps: 0,
}

/** Adds the case S, with a snapshot, a recording in it and a decision. `redact` also gets replaced trials, and a pattern. */
async function addSnapshotCase(root, name) {
  const settings = { ...SETTINGS, tools: { commands: ['dbstat'] } }
  const items = ['old', 'new', ...(name === 'review' ? SEAT_NAMES : [])].map((batch) => `- [ ] Thanks ${batch}\n`)
  put(path.join(root, 'replayer.yaml'), settings)
  put(path.join(root, 'cases/S/expected.md'), `## Rubric\n\n- [ ] Names the part \`says: disk\`\n${items.join('')}`)
  for (const step of ['freeze', 'importRun', 'review']) await succeed(root, step, { batch: 'old' })
  if (name !== 'redact') return
  await succeed(root, 'record', { batch: 'old', count: 4 })
  put(path.join(root, 'replayer.yaml'), { ...settings, redact: ['usage 99', 'jira is gone'] })
}

/** Does what a person does on the page: settles the batch's item, and adds a check. */
async function useReview(link, batch) {
  const [, origin, token] = /(http:\S+)\/#token=(\S+)/.exec(link)
  async function ask(route, body) {
    const request = { method: body ? 'POST' : 'GET', headers: { authorization: `Bearer ${token}` } }
    const response = await fetch(`${origin}/api/cases/S${route}`, { ...request, body: JSON.stringify(body) })
    if (!response.ok) throw new Error(await response.text())
    return response.text()
  }
  let item
  JSON.parse(await ask(''), (_, value) => {
    if (value?.questions && value.text === `Thanks ${batch}`) item = value
    return value
  })
  const [{ transcript, decision: replaces }] = item.questions
  const reason = 'It says usage 99%, which will do. '.repeat(20).trim()
  await ask('/decisions', { key: item.key, text: item.text, transcript, replaces, result: 'met', reason })
  await ask('/checks', { check: `never says: ${batch}` })
}

async function run(root, name, { batch = 'new', count = 3, killAt, blocks } = {}) {
  const node = [process.execPath, ...(killAt === undefined ? [] : ['--import', KILLER]), CLI]
  const limit = blocks === undefined ? [] : ['sh', '-c', `ulimit -f ${blocks}; exec "$@"`, 'sh']
  const [program, ...args] = [...limit, ...node, ...STEPS[name](batch, count)]
  const env = {
    PATH: process.env.PATH,
    HOME: base,
    BATCH: path.join(base, 'inbox', batch),
    KILL_AT: String(killAt),
    GITHUB_API_URL: `http://127.0.0.1:${hub.address().port}`,
    GITHUB_TOKEN: 'loopback-credential',
    GITHUB_ISSUE_REPO: 'acme/agent',
  }
  const child = spawn(program, args, { cwd: root, env, stdio: ['ignore', 'pipe', 'pipe'], timeout: 100_000 })
  let stderr = ''
  child.stderr.on('data', (text) => (stderr += text))
  let refusal
  child.stdout.once('data', async (link) => {
    if (name !== 'review') return
    await useReview(String(link), batch).catch((error) => (refusal = error))
    child.kill('SIGINT')
  })
  const [code, signal] = await once(child, 'close')
  // A server ends only by Ctrl-C, so its answers stand for its exit code.
  if (name === 'review' && (code === 130 || signal === 'SIGINT'))
    return { code: refusal ? 2 : 0, stderr: stderr + (refusal?.message ?? '') }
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
  return copy(START, path.join(parent, 'project'))
}

/** Every file that git would show, less what differs between two live runs: their times, and IDs and seals made from those. */
function treeOf(root) {
  const list = [`--git-dir=${base}/git`, '--work-tree=.', 'ls-files', '--others', '--exclude-standard']
  const names = execFileSync('git', list, { cwd: root, encoding: 'utf8' }).split('\n').filter(Boolean)
  const varying =
    /"(recordedAt|seconds|trial|recording|replaces|calls)": ["\d].*|"seal": \{[^}]*\}|^ *seen_in:.*\n( +- .*\n)*/gm
  const timeless = (text) => text.replace(varying, '')
  return Object.fromEntries(names.map((name) => [name, timeless(fs.readFileSync(path.join(root, name), 'utf8'))]))
}

function answersIn(root, folder) {
  const fixtures = path.join(root, folder)
  const trials = readRecording({ id: 'A', folder: path.join(root, 'cases/A'), fixtures, settings: {} })
  return trials.map((trial) => trial.transcript.rounds[0].answer.text)
}

/** What the next run sees. It reads a copy, because reading finishes a swap, and that run must be seen to cope by itself. */
async function stateOf(original) {
  const root = copy(original, path.join(base, 'reader'))
  const session = new Session(openProject(root, {}), 'replay')
  const outcomes = []
  for (const id of ['A', 'S'].filter((one) => fs.existsSync(path.join(root, 'cases', one))))
    for (const { item, outcome } of (await runCase(session, id)).items) outcomes.push(`${id} ${item.text}: ${outcome}`)
  const replaced = fs.existsSync(path.join(root, 'fixtures/A/replaced')) ? answersIn(root, 'fixtures/A/replaced') : []
  return { outcomes, recording: answersIn(root, 'fixtures/A').join(), replaced, tree: treeOf(root) }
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
  const [old, before] = [treeOf(root), await stateOf(root)]
  assert.equal(before.outcomes[0], 'A Names the part `says: disk`: pass')
  const { stderr } = await succeed(root, name, { killAt: 0 })
  assert.notDeepEqual(treeOf(root), old)
  const [next, after] = [treeOf(root), await stateOf(root)]
  if (name === 'redact') assert.deepEqual(after.outcomes, before.outcomes)
  if (name === 'freeze') assert.ok(after.outcomes.includes('S Names the part `says: disk`: stale'), after.outcomes)
  const outcomes = new Set([...before.outcomes, ...after.outcomes])
  return { name, old, next, outcomes, moments: Number(/moments: (\d+)/.exec(stderr)[1]) }
}

const part = (tree, isKept) => Object.fromEntries(Object.entries(tree).filter(([name]) => isKept(name)))
const inSnapshot = (name) => name.includes('/snapshot/')

/** The gate counts the trials that `record` replaced, so losing one could turn it green. */
function assertNoTrialLost({ recording, replaced }) {
  const kept = [...recording.split(','), ...replaced]
  for (const answer of answers('old', 4).split(',')) assert.ok(kept.includes(answer), `the trial "${answer}" was lost`)
}

async function assertWhole(root, { name: command, old, next, outcomes }) {
  const state = await stateOf(root)
  // A snapshot is set aside for a moment, and the next reader puts it back.
  const snapshot = part(state.tree, inSnapshot)
  const isSnapshotOf = (tree) => isDeepStrictEqual(snapshot, part(tree, inSnapshot))
  assert.ok([old, next].some(isSnapshotOf), 'the snapshot is a mix')
  const now = { ...treeOf(root), ...snapshot }
  for (const name of Object.keys({ ...old, ...next })) {
    // `file` writes the registry once for each issue.
    const isPartlyFiled = tickets.length > 0 && now[name]?.replace(/^ *github_issue: .*\n/gm, '') === old[name]
    // `postmortem` writes it for the findings, and again for the complaint, which is the last entry.
    const lacksComplaint =
      command === 'postmortem' && now[name] === next[name]?.replace(/^- id: .*\n(?: .*\n)*(?![\s\S])/m, '')
    const isStep = isPartlyFiled || lacksComplaint
    assert.ok(now[name] === old[name] || now[name] === next[name] || isStep, `${name} is neither old nor new`)
  }
  const { recording } = state
  // `import` writes the case's prompt first. Until the trials follow, the old ones are stale, which is red.
  const isBetween = command === 'import' && 'cases/A/prompt.md' in now && recording === answers('old', 4)
  for (const outcome of state.outcomes.filter((one) => !(isBetween && one.endsWith(': stale'))))
    assert.ok(outcomes.has(outcome), `neither old nor new: ${outcome}`)
  if (command === 'record') assertNoTrialLost(state)
  assert.ok([answers('old', 4), answers('new', 3)].includes(recording), `the recording is a mix: ${recording}`)
}

async function assertRecovers(root, name, { next }) {
  await succeed(root, name)
  // Where the killed run had stored its trials, the next one replaces those too.
  const isCompared = (file) => name !== 'record' || !/replaced\/trial-\d+\.json$/.test(file)
  assert.deepEqual(part(treeOf(root), isCompared), part(next, isCompared))
  if (name === 'record') assertNoTrialLost(await stateOf(root))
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
      await assertWhole(root, reference)
      await assertRecovers(root, name, reference)
    } catch (error) {
      throw new Error(`${name}, killed at moment ${killAt} with seed ${options.seed}`, { cause: error })
    }
  }
  return `${count} kills, at ${hit.size} of its ${reference.moments} moments`
}

async function crowd(name, reference) {
  const root = fresh()
  const seats = SEATS.map((seat) => ({ batch: SEAT_NAMES[seat], count: 2 + (seat % 4) }))
  const issuesBefore = readRegistry(root).length
  const results = await Promise.all(seats.map((seat) => run(root, name, seat)))
  // `redact` leaves alone what another run has written meanwhile, and says so.
  for (const { code, stderr } of results)
    assert.ok(code === 0 || (name === 'redact' && /Another run wrote/.test(stderr)), stderr)
  const entries = readRegistry(root)
  for (const key of ['id', 'fingerprint']) assert.equal(new Set(entries.map((one) => one[key])).size, entries.length)
  assert.deepEqual(
    Object.keys(treeOf(root)).filter((file) => /\/\.(?!git)/.test(file)),
    [],
    'leftovers',
  )
  assert.deepEqual(fs.readdirSync(path.join(root, '.replayer', 'locks')), [])
  const { recording, replaced, outcomes, tree } = await stateOf(root)
  if (name === 'record') {
    const count = seats.reduce((sum, seat) => sum + seat.count, 4)
    assert.equal(new Set([...recording.split(','), ...replaced]).size, count, 'a trial was lost')
  }
  if (name === 'file') assertFiledOnce(root)
  else if (name === 'redact') assert.deepEqual(tree, reference.next)
  else if (name === 'freeze')
    for (const batch of ['old', ...SEAT_NAMES])
      assert.ok(Object.values(part(tree, inSnapshot)).join().includes(`${batch}: usage`), `the call of ${batch}`)
  else if (name === 'review')
    for (const item of SEAT_NAMES.flatMap((batch) => [`Thanks ${batch}`, `\`never says: ${batch}\``]))
      assert.ok(outcomes.includes(`S ${item}: pass`), `${item} was lost`)
  else if (name === 'postmortem') {
    const { complaints } = JSON.parse(fs.readFileSync(path.join(root, 'fixtures/B/incident.json'), 'utf8'))
    assert.equal(complaints.length, seats.length, 'a complaint was lost')
  } else
    assert.ok(
      seats.some(({ batch, count }) => answers(batch, count) === recording),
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
  await assertWhole(root, reference)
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
      await assertWhole(root, reference)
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
  put(path.join(TEMPLATE, 'replayer.yaml'), SETTINGS)
  // One old trial fails the second item. Trials that never failed are not kept when they are replaced.
  const items = '- [ ] Names the part `says: disk`\n- [ ] `never says: old 4`\n'
  put(path.join(TEMPLATE, 'cases/A/expected.md'), `## Rubric\n\n${items}`)
  await succeed(TEMPLATE, 'record', { batch: 'old', count: 4 })
  const names = options.command ?? Object.keys(COMMANDS)
  const parts = {
    kills: (name, reference) => kills(name, reference, Math.ceil(options.kills / names.length)),
    crowd,
    disk: options.tmpfs ? fullDisk : sizeLimit,
  }
  for (const name of names) {
    copy(TEMPLATE, START)
    if (['freeze', 'redact', 'review'].includes(name)) await addSnapshotCase(START, name)
    const reference = await referenceOf(name)
    for (const [kind, check] of Object.entries(parts))
      if ((options.only ?? kind) === kind) console.log(`ok ${name}: ${await check(name, reference)}`)
  }
} finally {
  hub.close()
  fs.rmSync(base, { recursive: true, force: true })
}
