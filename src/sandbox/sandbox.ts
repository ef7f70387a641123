import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import type { Env } from '../config/project.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { git } from '../system/process/git.ts'
import { type CommandResult, runCommand } from '../system/process/run-command.ts'
import { decodeLoosely } from '../system/text/encoding.ts'
import { type Exposed, hostView, ISOLATION, pathFolders } from './bubblewrap.ts'
import type { PrivateGit } from './copy.ts'
import { copySource, type LeftOut, leftOut, type Source } from './copy.ts'
import { removeTree } from './tree.ts'

export interface SandboxOptions {
  source: Source
  /** Relative folders to leave out of the copy. */
  omit?: readonly string[]
  /** Its PATH and HOME say which toolchains there are. Commands do not inherit it. */
  env: Env
  /** From `findBubblewrap`. Without it, commands are not confined. */
  bubblewrap?: string
  expose?: Exposed
  /** Folders of more programs that commands need, shown where they hold nothing private. */
  programs?: readonly string[]
  /** Fills a folder that commands have first on PATH and see as `seenAs`. Returns more mounts for bubblewrap. */
  installTools?(folder: string, seenAs: string): string[]
  /** For each command. */
  timeoutSeconds: number
}

/** How a command ended. */
export interface Ran {
  /** Null where it was stopped: by its time limit, its output limit, or the signal. */
  exitCode: number | null
  /** Standard output and error in order, with the middle left out if long. It says so where the command was stopped. */
  output: string
}

/** A disposable copy of a folder, in which commands run. */
export interface Sandbox {
  /** The copy. Confined commands see it under another path. */
  folder: string
  /** A folder that confined commands cannot see, and that goes with the sandbox. */
  vault: string
  /** A git directory in the vault. */
  git: PrivateGit
  isLeftOut: LeftOut
  /**
   * A string goes to `sh -c`. No process outlives the call. It never rejects for what the command does.
   * Only with `network`, the environment to take proxies from, can a confined command reach other hosts.
   */
  run(command: string | readonly string[], signal: AbortSignal, network?: Env): Promise<Ran>
  dispose(): void
}

/** Where confined commands see the stage. */
const INSIDE = '/sandbox'
const FLOOD_BYTES = 16 * 1024 * 1024
const [HEAD_BYTES, TAIL_BYTES] = [8000, 16_000]
const COULD_NOT_RUN = 126
const PROXY = /^(https?|all|no)_proxy$/i
const AUTHORITY =
  /^(NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|PIP_CERT|GIT_SSL_CAINFO|CARGO_HTTP_CAINFO|npm_config_cafile)$/i

/** What a command needs to reach a registry. A proxy's user name and password are left behind. */
function networkAccess(env: Env): { variables: Record<string, string>; files: string[] } {
  const variables: Record<string, string> = {}
  const files = ['/etc/resolv.conf', '/etc/hosts']
  for (const [name, value] of Object.entries(env)) {
    if (value && PROXY.test(name)) variables[name] = value.replace(/^(\w+:\/\/)?.*@/s, '$1')
    if (!value || !AUTHORITY.test(name)) continue
    variables[name] = path.resolve(value)
    files.push(path.resolve(value))
  }
  return { variables, files }
}

function ranOf({ stdout, stderr, exitCode, failure }: CommandResult): Ran {
  const omitted = stdout.length - HEAD_BYTES - TAIL_BYTES
  const output =
    omitted > 0
      ? `${decodeLoosely(stdout.subarray(0, HEAD_BYTES))}\n[${omitted} bytes left out]\n${decodeLoosely(stdout.subarray(-TAIL_BYTES))}`
      : decodeLoosely(stdout)
  if (failure && failure !== `exited with code ${exitCode}`)
    return { exitCode: null, output: `${output}\n[Stopped: the command ${failure}.]` }
  // The command's own errors are in `stdout`. These are bubblewrap's, whose exit code 1 must not pass for a failing test.
  if (exitCode !== 0 && stderr) return { exitCode: COULD_NOT_RUN, output: `${output}${stderr.slice(-2000)}` }
  return { exitCode, output }
}

/** `stage` holds the copy and the tools. Commands can write only to the copy. */
function openShell(options: SandboxOptions, stage: string): Sandbox['run'] {
  const { source, env, bubblewrap, expose, programs, installTools, timeoutSeconds } = options
  const top = git(source.folder, ['rev-parse', '--show-toplevel'])
  const checkouts = [path.resolve(source.folder), ...(top.ok ? [top.stdout.trim()] : [])]
  const view = bubblewrap
    ? hostView(env, checkouts, expose, programs)
    : { mounts: [], path: pathFolders(env), variables: {} }
  const seenAs = path.join(bubblewrap ? INSIDE : stage, 'tools')
  const tools = installTools?.(path.join(stage, 'tools'), seenAs) ?? []
  fs.writeFileSync(path.join(stage, 'hosts'), '127.0.0.1 localhost sandbox\n::1 localhost\n')

  return async (command, signal, network) => {
    const access = network && networkAccess(network)
    const scratch = bubblewrap ? undefined : fs.mkdtempSync(path.join(stage, '../home-'))
    const env = {
      PATH: [seenAs, ...view.path].join(path.delimiter),
      HOME: scratch ?? '/home/sandbox',
      TMPDIR: scratch ?? '/tmp',
      LANG: 'C.UTF-8',
      CI: 'true',
      NO_COLOR: '1',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_TERMINAL_PROMPT: '0',
      ...view.variables,
      ...access?.variables,
    }
    const sandbox = bubblewrap
      ? [
          [bubblewrap, ...ISOLATION, '--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp', '--tmpfs', env.HOME],
          view.mounts,
          access
            ? [
                '--share-net',
                ...access.files.flatMap((file) => [
                  '--ro-bind-try',
                  fs.existsSync(file) ? fs.realpathSync(file) : file,
                  file,
                ]),
              ]
            : ['--ro-bind', path.join(stage, 'hosts'), '/etc/hosts'],
          ['--ro-bind', stage, INSIDE, ...tools, '--bind', path.join(stage, 'repo'), `${INSIDE}/repo`],
          ['--hostname', 'sandbox', '--remount-ro', '/', '--chdir', `${INSIDE}/repo`],
          Object.entries(env).flatMap(([name, value]) => ['--setenv', name, value]),
        ].flat()
      : []
    const words = [
      '/bin/sh',
      '-c',
      'exec "$@" 2>&1',
      'sh',
      ...(typeof command === 'string' ? ['sh', '-c', command] : command),
    ]
    try {
      // Bubblewrap gets the same bare environment, because commands can read it in /proc.
      const cwd = bubblewrap ? stage : path.join(stage, 'repo')
      return ranOf(
        await runCommand([...sandbox, ...words], { cwd, env, timeoutSeconds, mostBytes: FLOOD_BYTES, signal }),
      )
    } catch (error) {
      return { exitCode: COULD_NOT_RUN, output: `The command could not be started: ${messageOf(error)}` }
    } finally {
      if (scratch) removeTree(scratch)
    }
  }
}

/** Copies the source to a temporary folder, and hands that to `prepare`. If either fails, nothing is left behind. */
export async function openSandbox<T>(
  options: SandboxOptions,
  prepare: (sandbox: Sandbox) => T | Promise<T>,
): Promise<T> {
  const vault = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-bench-')))
  const disposed = new AbortController()
  const dispose = (): void => {
    process.off('exit', dispose)
    disposed.abort()
    removeTree(vault)
  }
  process.on('exit', dispose)
  try {
    const stage = path.join(vault, 'stage')
    const folder = path.join(stage, 'repo')
    const isLeftOut = leftOut(options.omit ?? [])
    fs.mkdirSync(stage)
    const store = copySource(options.source, folder, path.join(vault, 'store'), isLeftOut)
    const shell = openShell(options, stage)
    const run: Sandbox['run'] = (command, signal, network) =>
      shell(command, AbortSignal.any([signal, disposed.signal]), network)
    return await prepare({ folder, vault, git: store, isLeftOut, run, dispose })
  } catch (error) {
    dispose()
    if (error instanceof ReplayerError) throw error
    throw new ReplayerError(
      `Cannot copy ${options.source.folder} for the sandbox: ${messageOf(error)}. Check that it can be read, and that the temporary folder has room.`,
      { cause: error },
    )
  }
}
