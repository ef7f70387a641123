import path from 'node:path'
import pLimit from 'p-limit'
import { caseIds } from '../../../config/cases.ts'
import type { InvestigateSettings } from '../../../config/investigate-settings.ts'
import type { Env, Project } from '../../../config/project.ts'
import { findBubblewrap } from '../../../sandbox/bubblewrap.ts'
import type { Source } from '../../../sandbox/copy.ts'
import { History } from '../../../sandbox/history.ts'
import { openSandbox, type Ran, type Sandbox, type SandboxOptions } from '../../../sandbox/sandbox.ts'
import { ReplayerError } from '../../../system/errors.ts'
import { shown } from '../../../system/files/read.ts'
import { isFolder, isWithin, relativeTo } from '../../../system/files/walk.ts'
import { git } from '../../../system/process/git.ts'
import { findBrowser, installBrowse } from './browser.ts'
import { commitCopy, keepOriginal } from './original.ts'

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
  /** Only where the copy is of a commit. */
  readonly history?: History
  /** As in the sandbox, one at a time and with no network. */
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
  /** Relative folders to leave out of the history too. */
  hidden?: string[]
  settings: InvestigateSettings
  env: Env
  /** Runs commands without bubblewrap. */
  unsafe: boolean
  signal: AbortSignal
}

/** The path of a bubblewrap that works. Where there is none, it says what to do. */
export async function requireSandbox(env: Env): Promise<string> {
  const found = await findBubblewrap(env)
  if ('program' in found) return found.program
  throw new ReplayerError(
    `Commands need a sandbox, and ${found.fault} On a disposable CI runner only, you can pass --unsafe-no-sandbox instead.`,
  )
}

async function setUp(sandbox: Sandbox, { settings: { setup }, env, signal }: WorkbenchOptions): Promise<void> {
  if (!setup) return
  const { exitCode, output } = await sandbox.run(setup, signal, env)
  if (exitCode === 0) return
  const ending = exitCode === null ? 'was stopped' : `exited with code ${exitCode}`
  throw new ReplayerError(
    `The set-up command \`${setup.join(' ')}\` ${ending}. It runs with no credentials and an empty home folder; check investigate.setup, expose and commandTimeout. Its output ended:\n${output.trimEnd().slice(-2000)}`,
  )
}

/** Makes a sandbox with a repository of its own and the `browse` command, and runs set-up there. The source is only read. */
export async function openWorkbench(options: WorkbenchOptions): Promise<Workbench> {
  const { source, omit, hidden = [], settings, env } = options
  const bubblewrap = options.unsafe ? undefined : await requireSandbox(env)
  if (!isFolder(source.folder))
    throw new ReplayerError(`${source.folder} is not a folder. Check investigate.repository.`)
  const browser = findBrowser(env, source.folder)
  const wanted: SandboxOptions = {
    source,
    omit,
    env,
    bubblewrap,
    expose: { folders: settings.expose, setting: 'investigate.expose' },
    programs: browser ? [path.dirname(browser.chromium)] : [],
    installTools: (folder, seenAs) => installBrowse(browser, folder, seenAs),
    timeoutSeconds: settings.commandTimeout,
  }
  return openSandbox(wanted, async (sandbox): Promise<Workbench> => {
    const { folder, dispose } = sandbox
    const tracked = commitCopy(folder, Boolean(source.commit))
    await setUp(sandbox, options)
    const original = keepOriginal(sandbox, source, tracked)
    await original.reset()
    // One thing at a time, or a command could swap a folder for a link while we read or write it.
    const inTurn = pLimit(1)
    return {
      folder,
      hasBrowser: Boolean(browser),
      history: source.commit ? new History(sandbox, { ...source, commit: source.commit }, hidden) : undefined,
      run: (command, signal) => inTurn(() => sandbox.run(command, signal)),
      snapshot: (only) => inTurn(() => original.snapshot(only)),
      reset: (...snapshots) => inTurn(() => original.reset(...snapshots)),
      dispose,
    }
  })
}

/** HEAD of the configured repository, less the project's own cases, fixtures and registry, which hold the expected answers. */
export function checkoutSource({ root, settings }: Project): {
  source: Required<Source>
  omit: string[]
  hidden: string[]
} {
  const folder = path.resolve(root, settings.investigate.repository)
  const commit = git(folder, ['rev-parse', '--verify', '--quiet', 'HEAD']).stdout.trim()
  if (!commit)
    throw new ReplayerError(
      `${shown(folder)} is not a git checkout with a commit. Commit it, or set investigate.repository.`,
    )
  const within = (names: string[]): string[] =>
    names
      .map((name) => path.join(root, name))
      .filter((one) => isWithin(folder, one))
      .map((one) => relativeTo(folder, one))
  const own = caseIds(root).flatMap((id) => [`cases/${id}`, `fixtures/${id}`])
  return {
    source: { folder, commit },
    // The project's tests may need other files of these folders.
    omit: within([...own, 'cases/cases.yaml', 'issues/issues.yaml']),
    // The history also has cases that were since renamed or removed.
    hidden: within(['cases', 'fixtures', 'issues']),
  }
}
