// Runs in place of a program or an MCP server, and asks the run for the answer. It is copied into each trial's reach,
// so it imports nothing but Node.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'
import readline from 'node:readline'
import type { Duplex } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import tty from 'node:tty'
import type { Address, Hello, Order, Output, Report } from './protocol.ts'

/** A program that ends sooner is given no input, so that it takes none from a loop or a script that it runs in. */
const QUICK_MS = 1000
const SILENT_MS = 2000
/** How long a program may go on once nobody reads it, as after `| head`. */
const UNREAD_MS = 10_000
const MOST_BYTES = 32 * 2 ** 20
/** Says when the program has ended, then how much of its input it left. */
const WATCHED = '"$@" 3>&-; echo $? >&3; wc -c >&3'

const [kind, name = '', ...args] = process.argv.slice(2)
const { port, token }: Address = JSON.parse(fs.readFileSync(new URL('address.json', import.meta.url), 'utf8'))
const socket = net.connect(port, '127.0.0.1')
const say = (message: Hello | Report): boolean => socket.write(`${JSON.stringify(message)}\n`)

function fail(why: string): never {
  fs.writeSync(2, `${name}: ${why}\n`)
  process.exit(125)
}

async function readInput(isExpected: boolean): Promise<Buffer> {
  const chunks: Buffer[] = []
  if (tty.isatty(0)) return Buffer.alloc(0)
  const ended = once(
    process.stdin.on('data', (chunk: Buffer) => chunks.push(chunk)),
    'end',
  )
  await Promise.race([ended, sleep(SILENT_MS).then(() => (isExpected || chunks.length ? ended : undefined))])
  return Buffer.concat(chunks)
}

async function print({ stdout, stderr, errorsFirst, exitCode }: Output): Promise<number> {
  const parts = [
    [process.stdout, stdout],
    [process.stderr, stderr],
  ] as const
  for (const [stream, bytes] of errorsFirst ? parts.toReversed() : parts)
    await new Promise((written) => stream.write(bytes, 'base64', written))
  return exitCode
}

/** The variables that the program would have had outside the snapshot. */
function realEnv(): NodeJS.ProcessEnv {
  const real: Record<string, string | null> = JSON.parse(process.env.REPLAYER_REAL_ENV ?? '{}')
  return {
    ...process.env,
    ...Object.fromEntries(Object.entries(real).map(([key, value]) => [key, value ?? undefined])),
  }
}

/** Runs the real program, and shows its output as it comes. `given` is its input, where that has been read already. */
async function capture(file: string, given?: Buffer): Promise<Report & { exitCode: number }> {
  const child = spawn('/bin/sh', ['-c', WATCHED, 'sh', file, ...args], {
    env: realEnv(),
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  })
  const [input, stdout, stderr] = [[], [], []] as [Buffer[], Buffer[], Buffer[]]
  let [size, errorsFirst, isInputOver, told] = [0, false, false, '']
  const keep = (chunks: Buffer[], chunk: Buffer): void => {
    size += chunk.length
    if (size <= MOST_BYTES) chunks.push(chunk)
  }
  const endInput = (): void => {
    isInputOver = true
    child.stdin.end()
  }
  const feed = (chunk: Buffer): void => {
    if (told) return
    keep(input, chunk)
    child.stdin.write(chunk)
  }
  const offer = (): void => {
    if (given) feed(given)
    if (given || tty.isatty(0)) endInput()
    else process.stdin.on('data', feed).on('end', endInput)
  }
  const timer = setTimeout(offer, given ? 0 : QUICK_MS)
  child.stdin.on('error', () => {})
  child.stdout.on('data', (chunk: Buffer) => {
    keep(stdout, chunk)
    process.stdout.write(chunk)
  })
  child.stderr.on('data', (chunk: Buffer) => {
    errorsFirst ||= !stdout.length
    keep(stderr, chunk)
    process.stderr.write(chunk)
  })
  process.stdout.once('error', () => setTimeout(() => process.exit(141), UNREAD_MS))
  let sawEnd = false
  ;(child.stdio[3] as Duplex).on('data', (text: Buffer) => {
    if (!told) sawEnd = isInputOver
    told += text
    clearTimeout(timer)
    child.stdin.end()
  })
  await once(child, 'close')
  const [exitCode = 1, unread] = told
    .trim()
    .split(/\s+/)
    .map((word) => Number.parseInt(word, 10))
  // What was cut off, by a signal or by its size, is no answer to keep.
  if (unread === undefined || size > MOST_BYTES || (exitCode > 128 && exitCode < 160))
    return { exitCode: exitCode || 0 }
  const [fed, out, errors] = [Buffer.concat(input), Buffer.concat(stdout), Buffer.concat(stderr)]
  const hasRead = fed.length ? unread < fed.length : sawEnd
  const output = { exitCode, stdout: out.toString('base64'), stderr: errors.toString('base64'), errorsFirst }
  return { exitCode, output, ...(hasRead && { input: fed.toString('base64') }) }
}

async function standInForCommand(): Promise<number> {
  let [input, exitCode]: [Buffer?, number?] = []
  say({ token, kind: 'command', name, args, cwd: process.cwd() })
  for await (const line of readline.createInterface({ input: socket })) {
    const order: Order = JSON.parse(line)
    if (order.do === 'print') return print(order.output)
    if (order.do === 'run') return (await once(spawn(order.file, order.args, { stdio: 'inherit' }), 'close'))[0] ?? 1
    if (order.do === 'read') {
      input = await readInput(order.isExpected)
      say({ input: input.toString('base64') })
    } else {
      const report = await capture(order.file, input)
      exitCode = report.exitCode
      say(report)
    }
  }
  // The run hangs up once it has the report.
  return exitCode === undefined
    ? fail('the snapshot is no longer served.')
    : print({ exitCode, stdout: '', stderr: '' })
}

socket.on('error', (error) =>
  fail(`the snapshot cannot be reached (${error.message}). It needs loopback, and a run that has not ended.`),
)
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})
if (kind === 'mcp') {
  say({ token, kind, name })
  process.stdin.pipe(socket).pipe(process.stdout)
  socket.on('close', () => process.stdout.write('', () => process.exit()))
} else process.exit(await standInForCommand())
