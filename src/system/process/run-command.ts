import type { ChildProcess } from 'node:child_process'
import { systemCode } from '../errors.ts'
import { decodeLoosely } from '../text/encoding.ts'
import { oneLine } from '../text/shorten.ts'
import { launcher } from './programs.ts'

export interface CommandOptions {
  cwd: string
  env: Record<string, string | undefined>
  input?: string
  /** Leave it out where `signal` carries the deadline. */
  timeoutSeconds?: number
  /** Of standard output. More than this stops the command. */
  mostBytes: number
  signal?: AbortSignal
}

export interface CommandResult {
  stdout: Buffer
  /** The end of it, which is where the cause of a failure stands. */
  stderr: string
  /** Null where it did not exit by itself. */
  exitCode: number | null
  /** Why it did not succeed, as in "exited with code 3". Absent where it exited 0. */
  failure?: string
}

const MOST_STDERR = 64 * 1024
/** How long a command has to tidy up after SIGTERM, and how long its pipes may stay open after it exits. */
const GRACE_MS = 2000
const running = new Set<ChildProcess>()

/** Signals the command's whole process group, so that its children end with it. */
function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (process.platform === 'win32' || !child.pid) child.kill(signal)
    else process.kill(-child.pid, signal)
  } catch {
    // The group is already gone.
  }
}

function killAll(): void {
  for (const child of running) signalGroup(child, 'SIGKILL')
}

/** Runs an argument list with no shell, and leaves no process of its group behind. It never rejects. */
export function runCommand(
  [program = '', ...args]: readonly string[],
  options: CommandOptions,
): Promise<CommandResult> {
  const { cwd, env, input, timeoutSeconds, mostBytes, signal } = options
  if (signal?.aborted)
    return Promise.resolve({ stdout: Buffer.alloc(0), stderr: '', exitCode: null, failure: 'was stopped' })
  return new Promise((resolve) => {
    const child = launcher().spawn(program, args, { cwd, env, detached: process.platform !== 'win32' })
    const chunks: Buffer[] = []
    const timers: NodeJS.Timeout[] = []
    if (timeoutSeconds)
      timers.push(setTimeout(() => stop(`did not finish within ${timeoutSeconds} s`), timeoutSeconds * 1000))
    let [size, stderr] = [0, Buffer.alloc(0)]
    let failure: string | undefined
    const onAbort = (): void => stop('was stopped')

    function stop(why: string): void {
      if (failure) return
      failure = why
      signalGroup(child, 'SIGTERM')
      timers.push(setTimeout(() => signalGroup(child, 'SIGKILL'), GRACE_MS))
    }

    function finish(): void {
      for (const timer of timers) clearTimeout(timer)
      signal?.removeEventListener('abort', onAbort)
      running.delete(child)
      if (!running.size) process.off('exit', killAll)
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy()
      if (child.signalCode) failure ??= `was killed by ${child.signalCode}`
      else if (child.exitCode !== 0) failure ??= `exited with code ${child.exitCode}`
      resolve({ stdout: Buffer.concat(chunks), stderr: decodeLoosely(stderr), exitCode: child.exitCode, failure })
    }

    if (!running.size) process.on('exit', killAll)
    running.add(child)
    signal?.addEventListener('abort', onAbort)
    child.stdout.on('data', (chunk: Buffer) => {
      size += chunk.length
      if (size <= mostBytes) chunks.push(chunk)
      else stop(`printed more than ${Math.round(mostBytes / 1024)} kB`)
    })
    child.stderr.on('data', (chunk: Buffer) => {
      stderr = Buffer.concat([stderr, chunk]).subarray(-MOST_STDERR)
    })
    // A command need not read its input.
    child.stdin.on('error', () => {}).end(input)
    child.on('error', (error) => {
      failure = systemCode(error) === 'ENOENT' ? 'was not found' : `could not be started (${error.message})`
      finish()
    })
    child.on('exit', () => {
      signalGroup(child, 'SIGKILL')
      // A child that left the group may hold the pipes open for ever.
      timers.push(setTimeout(() => setImmediate(finish), GRACE_MS))
    })
    child.on('close', finish)
  })
}

/** A failed command in one sentence, with the last thing it said. `redact` runs before the text is cut. */
export function describeFailure(program: string, result: CommandResult, redact: (text: string) => string): string {
  const said = redact(result.stderr).trim().split('\n').slice(-6).join(' ')
  return `\`${program}\` ${result.failure}${said ? `: ${oneLine(said.slice(-500), 500)}` : '.'}`
}
