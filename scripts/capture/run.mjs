// Makes the samples of Claude Code and Codex again, by running the real clients against a scripted model.
//
//   node scripts/capture/run.mjs BIN [PATTERN]
//
// BIN is the node_modules/.bin that holds `claude` and `codex`. PATTERN picks scenes, as in `codex.script`. It needs
// Linux, Node 24 and ripgrep. The clients get a fresh home, a made-up key and no network but loopback.
// UNCUT=FOLDER also keeps what the clients wrote there, whole, for studying a new version.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import readline from 'node:readline'
import { clientModel } from '../../tests/support/client-model.ts'
import { CLIENTS } from './clients.mjs'
import { GEMINI, GEMINI_SCENES } from './gemini.mjs'
import { keep } from './keep.mjs'
import * as opencode from './opencode.mjs'
import { FILES, QUESTION, SCENES, TASK } from './scenes.mjs'

CLIENTS.opencode = opencode.client
SCENES.opencode = opencode.scenes
CLIENTS.gemini = GEMINI
SCENES.gemini = GEMINI_SCENES

const [bin, pattern = ''] = process.argv.slice(2)
if (!bin) throw new Error('Usage: node scripts/capture/run.mjs BIN [PATTERN]')
if (!process.env.CAPTURE_ISOLATED) {
  const inside = ['-rn', 'sh', '-c', 'ip link set lo up && CAPTURE_ISOLATED=1 exec "$@"', 'sh', ...process.argv]
  process.exit(spawnSync('unshare', inside, { stdio: 'inherit' }).status ?? 1)
}

function launch(program, args, options, onEvent) {
  const child = spawn(program, args, { ...options, detached: true, stdio: ['pipe', 'pipe', 'inherit'] })
  const events = []
  let text = ''
  readline.createInterface({ input: child.stdout }).on('line', (line) => {
    text += line
    // An indented object takes many lines.
    if (line === '{' || line.startsWith(' ')) return
    events.push(JSON.parse(text))
    text = ''
    onEvent?.(events.at(-1))
  })
  const kill = () => process.kill(-child.pid, 'SIGKILL')
  const deadline = setTimeout(() => {
    process.exitCode = 1
    console.error('The client did not finish in a minute.')
    kill()
  }, 60_000)
  const ended = once(child, 'close').then(() => {
    clearTimeout(deadline)
    return events
  })
  return {
    events,
    ended,
    kill,
    send: (value) => child.stdin.write(`${JSON.stringify(value)}\n`),
    end: (text) => child.stdin.end(text) && ended,
  }
}

async function capture(type, name, { files, replies, subagent = [], play = ({ ask }) => ask(QUESTION) }) {
  const client = CLIENTS[type]
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'capture-'))
  const [home, cwd, tmp] = ['home', 'shop', 'tmp'].map((folder) => path.join(root, folder))
  for (const folder of [home, tmp]) fs.mkdirSync(folder)
  for (const [file, text] of Object.entries({ ...FILES, ...files })) {
    fs.mkdirSync(path.dirname(path.join(cwd, file)), { recursive: true })
    fs.writeFileSync(path.join(cwd, file), text)
  }
  const model = await clientModel(({ messages, body }) => {
    const tasks = [...messages, JSON.stringify(body.input?.filter(({ type }) => type === 'agent_message') ?? '')]
    const reply = (tasks.some((text) => text.includes(TASK)) ? subagent : replies).shift()
    return typeof reply === 'function' ? reply(driver) : (reply ?? { status: 400, error: 'The scene is over.' })
  })
  const PATH = [path.dirname(process.execPath), '/usr/bin', '/bin'].join(':')
  const env = { PATH, HOME: home, TMPDIR: tmp, CLAUDE_CODE_TMPDIR: tmp, ...client.env(model.url) }
  const runs = []
  const driver = client.drive((args, onEvent) => {
    runs.push(launch(path.resolve(bin, client.program), args, { cwd, env }, onEvent))
    return runs.at(-1)
  }, model.url)
  await play(driver)
  await model.close()
  const stream = runs.flatMap(({ events }) => events)
  const saved = path.join(home, client.saves)
  const program = path.resolve(bin, client.program)
  ;(client.keep ?? keep)({ root, saved, stream, type, formats: client.formats, name, program, options: { cwd, env } })
  if (process.env.UNCUT) {
    const uncut = path.join(process.env.UNCUT, `${type}.${name}`)
    fs.cpSync(saved, uncut, { recursive: true })
    fs.writeFileSync(path.join(uncut, 'stream.jsonl'), stream.map((event) => `${JSON.stringify(event)}\n`).join(''))
  }
  fs.rmSync(root, { recursive: true })
}

for (const [type, scenes] of Object.entries(SCENES)) {
  for (const [name, scene] of Object.entries(scenes)) {
    if (!new RegExp(pattern).test(`${type}.${name}`)) continue
    console.log(`${type}.${name}`)
    await capture(type, name, scene)
  }
}
