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
