import { decodeLoosely } from '../text/encoding.ts'
import { launcher } from './programs.ts'

export interface GitResult {
  ok: boolean
  stdout: string
  stderr: string
}

/** Runs git. Not having git, or a repository, is a result like any other failure. */
export function git(cwd: string, args: readonly string[], env: Record<string, string> = {}, input = ''): GitResult {
  const run = launcher().sync('git', args, { cwd, input, maxBuffer: 1 << 29, env: { ...process.env, ...env } })
  const [stdout = '', stderr = ''] = [run.stdout, run.stderr].map((bytes) => (bytes ? decodeLoosely(bytes) : ''))
  return { ok: run.status === 0, stdout, stderr: (run.error?.message ?? stderr).trim() }
}

/** The paths that a `-z` command printed. */
export function pathsOf({ stdout }: GitResult): string[] {
  return stdout.split('\0').filter(Boolean)
}
