import { readTokenFile, redactorOf, TOKEN_FILES } from '../config/credentials.ts'
import type { Project } from '../config/project.ts'
import { ReplayerError } from '../system/errors.ts'
import { git } from '../system/process/git.ts'
import { describeFailure, runCommand } from '../system/process/run-command.ts'
import { decode } from '../system/text/encoding.ts'

export interface Token {
  value: string
  /** Where it came from, as messages name it. */
  source: string
  warning?: string
}

export const NO_TOKEN = 'there is no GitHub token. Set GITHUB_TOKEN, or put one in .github_token.'

function exposure(root: string, file: string): string | undefined {
  if (git(root, ['check-ignore', '--quiet', '--', file]).ok) return undefined
  return git(root, ['ls-files', '--error-unmatch', '--', file]).ok
    ? `${file} is tracked by git. Revoke the token, run \`git rm --cached ${file}\`, and add the file to .gitignore.`
    : `${file} is not ignored by git, and could be committed. Add it to .gitignore.`
}

function storedToken({ root, env }: Project): Token | undefined {
  for (const source of TOKEN_FILES) {
    const value = readTokenFile(root, source)
    if (value) return { value, source, warning: exposure(root, source) }
  }
  return ['GITHUB_TOKEN', 'GH_TOKEN']
    .map((source) => ({ value: env[source]?.trim() ?? '', source }))
    .find(({ value }) => value)
}

async function fromCommand(project: Project): Promise<Token | undefined> {
  const command = project.settings.github.tokenCommand
  if (!command) return undefined
  const source = 'github.tokenCommand'
  const limits = { timeoutSeconds: 60, mostBytes: 64 * 1024 }
  const result = await runCommand(command, { cwd: project.root, env: project.env, ...limits })
  const value = decode(result.stdout, `The output of ${source}`).trim()
  if (value && !result.failure) return { value, source }
  const cause = result.failure
    ? describeFailure(command[0] ?? '', result, redactorOf(project, [value]))
    : 'it printed nothing.'
  throw new ReplayerError(`${source} gave no token: ${cause} Run it yourself, or set GITHUB_TOKEN.`)
}

/** The first of: a token file, GITHUB_TOKEN, GH_TOKEN, and what `github.tokenCommand` prints. */
export async function findToken(project: Project): Promise<Token | undefined> {
  const token = storedToken(project) ?? (await fromCommand(project))
  if (token && /[^!-~]/.test(token.value)) {
    throw new ReplayerError(`${token.source} should give the GitHub token alone, as one word of ASCII.`)
  }
  return token
}
