import fs from 'node:fs'
import path from 'node:path'
import { decodeLoosely } from '../system/text/encoding.ts'
import { oneLine } from '../system/text/shorten.ts'
import { leftOut, revParse, type Source } from './copy.ts'
import type { Sandbox } from './sandbox.ts'

export interface Commit {
  id: string
  date: string
  author: string
  message: string
}

const FORMAT = '--format=%H%n%as%n%an%n%B'
const DIFF = ['show', '--format=', '-m', '--first-parent', '--find-renames', '--no-ext-diff', '--no-textconv']

function commitOf(printed: string): Commit {
  const [id = '', date = '', author = '', ...message] = printed.trim().split('\n')
  return { id, date, author, message: message.join('\n') }
}

/**
 * The commits that lead to a sandbox's copy, less the files that the copy lacks. Commands never see them: they are read
 * outside the sandbox, with none of the checkout's branches, notes or configuration. Nothing here is redacted.
 */
export class History {
  /** Whether the checkout lacks older commits, so that its oldest seems to have written every line. */
  readonly isShallow: boolean
  /** The folders that are kept back, beside what the copy lacks. */
  readonly hidden: readonly string[]
  readonly #sandbox: Sandbox
  readonly #tip: string
  readonly #prefix: string
  readonly #env: Record<string, string>
  readonly #isHidden: (file: string) => boolean

  constructor(sandbox: Sandbox, source: Required<Source>, hidden: readonly string[]) {
    const at = (name: string): string => path.resolve(source.folder, revParse(source, '--git-path', name))
    const rules = [sandbox.isLeftOut, leftOut(hidden)]
    this.isShallow = fs.existsSync(at('shallow'))
    this.hidden = hidden
    this.#sandbox = sandbox
    this.#tip = revParse(source, '--verify', '--end-of-options', source.commit)
    this.#prefix = revParse(source, '--show-prefix')
    this.#env = { GIT_OBJECT_DIRECTORY: at('objects'), GIT_SHALLOW_FILE: at('shallow'), GIT_LITERAL_PATHSPECS: '1' }
    this.#isHidden = (file) => rules.some((isLeftOut) => isLeftOut(Buffer.from(file).toString('latin1')))
  }

  /** The newest commits at or before `from`, among the last `most`, that changed something visible at `file`. */
  async log(from: string, file: string, most: number, signal: AbortSignal): Promise<Commit[]> {
    const start = await this.#resolve(from, signal)
    const format = FORMAT.replace('=', '=%x00%x00')
    const args = ['log', '-z', format, '--name-only', '--no-merges', '--no-renames', this.#relative, `-${most}`, start]
    const printed = await this.#git([...args, '--', this.#locate(file)], signal)
    return printed.split(/\0{2,}/).flatMap((entry) => {
      const [head = '', ...files] = entry.replace('\0\n', '\0').split('\0').filter(Boolean)
      return files.some((name) => !this.#isHidden(name)) ? [commitOf(head)] : []
    })
  }

  /** A commit, and its changes at `file` as a diff that holds each file whole, so that every secret can be recognised. */
  async show(given: string, file: string, signal: AbortSignal): Promise<{ commit: Commit; diff: string }> {
    const id = await this.#resolve(given, signal)
    const wanted = this.#locate(file)
    const listed = await this.#git([...DIFF, this.#relative, '--name-status', '-z', id], signal)
    // A renamed file is hidden if either of its names is.
    const files = Array.from(listed.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0|[A-Z]\0([^\0]+)\0/g), (match) =>
      match.slice(1).filter(Boolean),
    )
      .filter((names) => !names.some(this.#isHidden))
      .map((names) => names.map((name) => this.#prefix + name))
      .filter((names) => wanted === '.' || names.some((name) => `${name}/`.startsWith(`${wanted}/`)))
    if (!files.length) throw new Error(`${given} changes nothing there that you may see.`)
    if (files.length > 200) throw new Error(`${given} changes ${files.length} files. Name a narrower path.`)
    return {
      commit: commitOf(await this.#git(['log', '-1', FORMAT, id], signal)),
      diff: await this.#git([...DIFF, this.#relative, '--unified=1000000', id, '--', ...files.flat()], signal),
    }
  }

  /** Every line of a file as it was at a commit, with the commit that last changed it. */
  async blame(given: string, file: string, signal: AbortSignal): Promise<{ id: string; text: string }[]> {
    const args = ['blame', '--porcelain', '--no-textconv', await this.#resolve(given, signal), '--', this.#locate(file)]
    const printed = await this.#git(args, signal)
    if (printed.includes('\0')) throw new Error(`${file} is binary.`)
    const lines = printed.matchAll(/([0-9a-f]{40,64}) \d+ \d+[^\n]*\n(?:[^\t][^\n]*\n)*\t([^\n]*)\n/gy)
    return Array.from(lines, ([, id = '', text = '']) => ({ id, text }))
  }

  get #relative(): string {
    return `--relative=${this.#prefix}`
  }

  /** A path of the copy, from the top of the repository. */
  #locate(given: string): string {
    const file = path.posix.normalize(given)
    if (/^(\/|\.\.(\/|$))/.test(file) || this.#isHidden(file))
      throw new Error(`${given} is outside the repository, or is hidden. Give a relative path.`)
    return path.posix.join(this.#prefix, file).replace(/\/$/, '')
  }

  /** One message serves for a later commit and for none, so that not even its existence shows. */
  async #resolve(given: string, signal: AbortSignal): Promise<string> {
    try {
      if (!/^(HEAD|[0-9a-f]{4,64})([~^]\d{0,6}){0,9}$/.test(given)) throw new Error('Not a commit.')
      const name = `${given.replace('HEAD', this.#tip)}^{commit}`
      const id = (await this.#git(['rev-parse', '--verify', '--quiet', name], signal)).trim()
      await this.#git(['merge-base', '--is-ancestor', id, this.#tip], signal)
      return id
    } catch {
      throw new Error(`${oneLine(given, 80)} is not in the history of this code. Give HEAD, or an ID from git_log.`)
    }
  }

  async #git(args: readonly string[], signal: AbortSignal): Promise<string> {
    const { stdout, stderr, failure } = await this.#sandbox.git.read(args, this.#env, signal)
    if (failure) throw new Error(`git ${args[0]} ${failure}. ${oneLine(stderr, 300) || 'Name a narrower path.'}`)
    return decodeLoosely(stdout)
  }
}
