import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { ReplayerError } from '../../system/errors.ts'
import { git } from '../../system/process/git.ts'
import { printable, unpinged } from '../../system/text/escape.ts'

interface FixBranch {
  /** The user's checkout, which is only read. */
  repository: string
  /** The commit that the fix was proved on. */
  parent: string
  branch: string
  patch: Buffer
  message: string
  /** The token goes only to a remote on this host. */
  auth: { host: string; token: string }
}

const BOT = { name: 'replayer investigate', email: 'investigate@replayer.invalid' }

function credentialsFor(remote: string, { host, token }: FixBranch['auth']): Record<string, string> {
  if (!remote.startsWith(`https://${host}/`)) return {}
  const basic = Buffer.from(`x-access-token:${token}`).toString('base64')
  return {
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: `http.https://${host}/.extraheader`,
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${basic}`,
  }
}

/** Pushes one commit to a branch of `origin`. It replaces an earlier attempt of its own, and never a person's commit. */
export function pushFix({ repository, parent, branch, patch, message, auth }: FixBranch): void {
  const remote = git(repository, ['remote', 'get-url', '--push', 'origin']).stdout.trim()
  if (!remote) throw new ReplayerError('The checkout has no remote named origin to push the fix to. Add one.')
  if (!git(repository, ['branch', '--remotes', '--contains', parent]).stdout.trim()) {
    throw new ReplayerError(
      'HEAD is on no remote branch, so pushing the fix would publish your own commits too. Push them first.',
    )
  }
  const url = /^\.\.?\//.test(remote) ? path.resolve(repository, remote) : remote
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-branch-'))
  const identity = {
    GIT_AUTHOR_NAME: BOT.name,
    GIT_AUTHOR_EMAIL: BOT.email,
    GIT_COMMITTER_NAME: BOT.name,
    GIT_COMMITTER_EMAIL: BOT.email,
  }
  const env = { ...identity, ...credentialsFor(url, auth), GIT_TERMINAL_PROMPT: '0' }
  const run = (...args: string[]): string => {
    const { ok, stdout, stderr } = git(folder, ['-c', `core.hooksPath=${os.devNull}`, ...args], env)
    if (!ok) throw new ReplayerError(`git ${args[0]} failed while pushing ${branch}: ${stderr}`)
    return stdout.trim()
  }
  try {
    const [ref, patchFile] = [`refs/heads/${branch}`, path.join(folder, 'fix.patch')]
    const top = git(repository, ['rev-parse', '--show-toplevel']).stdout.trim()
    const prefix = git(repository, ['rev-parse', '--show-prefix']).stdout.trim()
    run('clone', '--quiet', '--bare', '--shared', top, '.')
    fs.writeFileSync(patchFile, patch)
    run('read-tree', parent)
    run('apply', '--cached', ...(prefix ? [`--directory=${prefix}`] : []), patchFile)
    const commit = run(
      'commit-tree',
      '--no-gpg-sign',
      run('write-tree'),
      '-p',
      parent,
      '-m',
      unpinged(printable(message)),
    )
    const [tip = ''] = run('ls-remote', url, ref).split('\t')
    if (tip) run('fetch', '--quiet', url, ref)
    if (tip && run('log', '-1', '--format=%ce', tip) !== BOT.email) {
      throw new ReplayerError(
        `${branch} has someone else's commit, so it was left alone. Delete the branch to get a new one.`,
      )
    }
    run('push', '--quiet', `--force-with-lease=${ref}:${tip}`, url, `${commit}:${ref}`)
  } finally {
    fs.rmSync(folder, { recursive: true, force: true })
  }
}
