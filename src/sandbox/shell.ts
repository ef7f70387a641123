import fs from 'node:fs'
import path from 'node:path'
import type { Ran } from '../agents/investigate/workbench/workbench.ts'
import type { Env } from '../config/project.ts'
import { messageOf } from '../system/errors.ts'
import { type CommandResult, runCommand } from '../system/process/run-command.ts'
import type { HostView } from './host-view.ts'
import { removeTree } from './tree.ts'

/** Where commands see the stage: the folder that holds the copy, its read-only .git, and our tools. */
export const INSIDE = '/sandbox'
export const ISOLATION = ['--unshare-all', '--clearenv', '--cap-drop', 'ALL', '--die-with-parent', '--new-session']

export interface Shell {
  /** Absent where commands run with no sandbox. */
  bubblewrap?: string
  stage: string
  view: HostView
  /** Mounts inside the stage. */
  tools: string[]
  timeoutSeconds: number
}

const FLOOD_BYTES = 16 * 1024 * 1024
const [HEAD_BYTES, TAIL_BYTES] = [8000, 16_000]
const COULD_NOT_RUN = 126
const PROXY = /^(https?|all|no)_proxy$/i
const AUTHORITY =
  /^(NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|PIP_CERT|GIT_SSL_CAINFO|CARGO_HTTP_CAINFO|npm_config_cafile)$/i

/** What set-up needs to reach a registry. A proxy's user name and password are left behind. */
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
      ? `${stdout.subarray(0, HEAD_BYTES)}\n[${omitted} bytes left out]\n${stdout.subarray(-TAIL_BYTES)}`
      : stdout.toString()
  if (failure && failure !== `exited with code ${exitCode}`)
    return { exitCode: null, output: `${output}\n[Stopped: the command ${failure}.]` }
  // The command's own errors are in `stdout`. These are bubblewrap's, whose exit code 1 must not pass for a failing test.
  if (exitCode !== 0 && stderr) return { exitCode: COULD_NOT_RUN, output: `${output}${stderr.slice(-2000)}` }
  return { exitCode, output }
}

/** Runs one command in the copy. Only with `network`, the environment to take proxies from, can it reach other hosts. */
export async function runInShell(
  shell: Shell,
  command: string | readonly string[],
  signal: AbortSignal,
  network?: Env,
): Promise<Ran> {
  const { bubblewrap, stage, view, tools, timeoutSeconds } = shell
  const access = network && networkAccess(network)
  const scratch = bubblewrap ? undefined : fs.mkdtempSync(path.join(stage, '../home-'))
  const env = {
    PATH: [path.join(bubblewrap ? INSIDE : stage, 'tools'), ...view.path].join(path.delimiter),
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
    return ranOf(await runCommand([...sandbox, ...words], { cwd, env, timeoutSeconds, mostBytes: FLOOD_BYTES, signal }))
  } catch (error) {
    return { exitCode: COULD_NOT_RUN, output: `The command could not be started: ${messageOf(error)}` }
  } finally {
    if (scratch) removeTree(scratch)
  }
}
