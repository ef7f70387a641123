import { spawnSync } from 'node:child_process'

export interface GitResult {
  ok: boolean
  stdout: string
  stderr: string
}

/** Runs git. Not having git, or a repository, is a result like any other failure. */
export function git(cwd: string, args: readonly string[], env: Record<string, string> = {}, input = ''): GitResult {
  const run = spawnSync('git', args, {
    cwd,
    input,
    encoding: 'utf8',
    maxBuffer: 1 << 29,
    env: { ...process.env, ...env },
  })
  return { ok: run.status === 0, stdout: run.stdout ?? '', stderr: (run.error?.message ?? run.stderr).trim() }
}

/** The paths that a `-z` command printed. */
export function pathsOf({ stdout }: GitResult): string[] {
  return stdout.split('\0').filter(Boolean)
}
