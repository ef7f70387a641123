import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import pLimit from 'p-limit'
import { caseIds } from '../../../config/cases.ts'
import type { InvestigateSettings } from '../../../config/investigate-settings.ts'
import type { Env, Project } from '../../../config/project.ts'
import { commitCopy, copySource, leftOut, outerRules, type Source } from '../../../sandbox/copy.ts'
import { hostView, pathFolders } from '../../../sandbox/host-view.ts'
import { INSIDE, ISOLATION, runInShell, type Shell } from '../../../sandbox/shell.ts'
import { removeTree } from '../../../sandbox/tree.ts'
import { messageOf, ReplayerError } from '../../../system/errors.ts'
import { shown } from '../../../system/files/read.ts'
import { isWithin, relativeTo } from '../../../system/files/walk.ts'
import { git } from '../../../system/process/git.ts'
import { findProgram } from '../../../system/process/programs.ts'
import { runCommand } from '../../../system/process/run-command.ts'
import { oneLine } from '../../../system/text/shorten.ts'
import { findBrowser, installBrowse } from './browser.ts'
import { Original } from './original.ts'

/** How a command ended. */
export interface Ran {
  /** Null where it was stopped: by its time limit, its output limit, or the signal. */
  exitCode: number | null
  /** Standard output and error in order, with the middle left out if long. It says so where the command was stopped. */
  output: string
}

export interface ChangedFile {
  /** Relative, with forward slashes. */
  path: string
  kind: 'added' | 'modified' | 'deleted'
}

/** The state of some files, apart from any one copy. */
export interface Snapshot {
  files: ChangedFile[]
  /** What `git apply` takes to make these changes to the original. Binary-safe. */
  patch: Buffer
}

/** A disposable copy of a repository, in which commands run under the sandbox. */
export interface Workbench {
  /** The copy, for file tools. Commands see it under another path. */
  readonly folder: string
  /** Whether the `browse` command works in it. */
  readonly hasBrowser: boolean
  /** A string goes to `sh -c`. No process outlives the call. It never rejects for what the command does. */
  run(command: string | readonly string[], signal: AbortSignal): Promise<Ran>
  /** What differs from the original, by git, less what the original's own rules ignore. `only` narrows it. */
  snapshot(only?: (file: ChangedFile) => boolean): Promise<Snapshot>
  /** Makes the copy what it was just after set-up, ignored files included, and then applies these. */
  reset(...snapshots: Snapshot[]): Promise<void>
  dispose(): void
}

interface WorkbenchOptions {
  source: Source
  /** Relative folders to leave out of the copy. */
  omit?: string[]
  settings: InvestigateSettings
  env: Env
  /** Runs commands without bubblewrap. */
  unsafe: boolean
  signal: AbortSignal
}

const LAST_RESORT = 'On a disposable CI runner only, you can pass --unsafe-no-sandbox instead.'

async function workingBubblewrap(env: Env): Promise<string> {
  const program = findProgram('bwrap', env)
  if (!program)
    throw new ReplayerError(
      `Commands need a sandbox, and bubblewrap (bwrap) is not on PATH. Install it on Linux, as with \`apt-get install bubblewrap\`. ${LAST_RESORT}`,
    )
  const trial = [
    path.resolve(program),
    ...ISOLATION,
    '--proc',
    '/proc',
    '--dev',
    '/dev',
    ...hostView(env, [], []).mounts,
    '/bin/sh',
    '-c',
    ':',
  ]
  const { failure, stderr } = await runCommand(trial, { cwd: '/', env: {}, timeoutSeconds: 30, mostBytes: 1024 })
  if (!failure) return path.resolve(program)
  throw new ReplayerError(
    `Commands need a sandbox, and bubblewrap cannot make one here (${oneLine(stderr) || `it ${failure}`}). It needs unprivileged user namespaces: on Ubuntu 24.04 and later, add an AppArmor rule that grants \`userns\` to ${program}; in a container, allow them in its security options. ${LAST_RESORT}`,
  )
}

/** Tries bubblewrap, and says what to do where it does not work. */
export async function requireSandbox(env: Env): Promise<void> {
  await workingBubblewrap(env)
}

function prepareShell(
  { source, settings, env }: WorkbenchOptions,
  stage: string,
  bubblewrap?: string,
): { shell: Shell; hasBrowser: boolean } {
  const browser = findBrowser(env, source.folder)
  const top = git(source.folder, ['rev-parse', '--show-toplevel'])
  const checkouts = [path.resolve(source.folder), ...(top.ok ? [top.stdout.trim()] : [])]
  const view = bubblewrap
    ? hostView(env, checkouts, settings.expose, browser ? [path.dirname(browser.chromium)] : [])
    : { mounts: [], path: pathFolders(env), variables: {} }
  const tools = installBrowse(browser, path.join(stage, 'tools'), path.join(bubblewrap ? INSIDE : stage, 'tools'))
  fs.writeFileSync(path.join(stage, 'hosts'), '127.0.0.1 localhost sandbox\n::1 localhost\n')
  return {
    shell: { bubblewrap, stage, view, tools, timeoutSeconds: settings.commandTimeout },
    hasBrowser: Boolean(browser),
  }
}

async function setUp(shell: Shell, { settings: { setup }, env, signal }: WorkbenchOptions): Promise<void> {
  if (!setup) return
  const { exitCode, output } = await runInShell(shell, setup, signal, env)
  if (exitCode === 0) return
  const ending = exitCode === null ? 'was stopped' : `exited with code ${exitCode}`
  throw new ReplayerError(
    `The set-up command \`${setup.join(' ')}\` ${ending}. It runs with no credentials and an empty home folder; check investigate.setup, expose and commandTimeout. Its output ended:\n${output.trimEnd().slice(-2000)}`,
  )
}

/** Copies the source to a temporary folder and runs set-up there. The source is only read. */
export async function openWorkbench(options: WorkbenchOptions): Promise<Workbench> {
  const bubblewrap = options.unsafe ? undefined : await workingBubblewrap(options.env)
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
    const copy = path.join(stage, 'repo')
    const isLeftOut = leftOut(options.omit ?? [])
    fs.mkdirSync(stage)
    const store = copySource(options.source, copy, path.join(vault, 'store'), isLeftOut)
    const tracked = commitCopy(copy, Boolean(options.source.commit))
    const { shell, hasBrowser } = prepareShell(options, stage, bubblewrap)
    await setUp(shell, options)
    const original = new Original({ copy, vault, git: store, tracked, isLeftOut, outer: outerRules(options.source) })
    await original.restore([])
    // One thing at a time, or a command could swap a folder for a link while we read or write it.
    const inTurn = pLimit(1)
    return {
      folder: copy,
      hasBrowser,
      run: (command, signal) => inTurn(() => runInShell(shell, command, AbortSignal.any([signal, disposed.signal]))),
      snapshot: (only) => inTurn(() => original.snapshot(only)),
      reset: (...snapshots) => inTurn(() => original.restore(snapshots)),
      dispose,
    }
  } catch (error) {
    dispose()
    if (error instanceof ReplayerError) throw error
    throw new ReplayerError(
      `Cannot copy ${options.source.folder} for the sandbox: ${messageOf(error)}. Check that it can be read, and that the temporary folder has room.`,
      { cause: error },
    )
  }
}

/** HEAD of the configured repository, less the project's own cases and fixtures, which hold the expected answers. */
export function checkoutSource({ root, settings }: Project): {
  source: { folder: string; commit: string }
  omit: string[]
} {
  const folder = path.resolve(root, settings.investigate.repository)
  const commit = git(folder, ['rev-parse', '--verify', '--quiet', 'HEAD']).stdout.trim()
  if (!commit)
    throw new ReplayerError(
      `${shown(folder)} is not a git checkout with a commit. Commit it, or set investigate.repository.`,
    )
  const own = caseIds(root).flatMap((id) => [path.join(root, 'cases', id), path.join(root, 'fixtures', id)])
  return {
    source: { folder, commit },
    omit: own.filter((one) => isWithin(folder, one)).map((one) => relativeTo(folder, one)),
  }
}
