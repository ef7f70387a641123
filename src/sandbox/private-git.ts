import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { ReplayerError } from '../system/errors.ts'
import { launcher } from '../system/process/programs.ts'
import { decodeLoosely } from '../system/text/encoding.ts'
import { oneLine } from '../system/text/shorten.ts'

interface Call {
  tree?: string
  input?: Buffer | string
  env?: Record<string, string>
  /** An exit code besides 0 that is an answer. */
  allow?: number
}

/** A git directory of our own. It reads none of the user's configuration, runs no hook and converts no file. */
export class PrivateGit {
  readonly #folder: string

  constructor(folder: string, objectFormat: string) {
    this.#folder = folder
    fs.mkdirSync(path.join(folder, 'info'), { recursive: true })
    this.run(['init', '--quiet', '--template=', '--initial-branch=main', `--object-format=${objectFormat}`])
    // This file outranks every .gitattributes.
    fs.writeFileSync(path.join(folder, 'info/attributes'), '* -text -ident !eol !filter !diff !working-tree-encoding\n')
  }

  run(args: readonly string[], { tree, input, env, allow }: Call = {}): Buffer {
    const settings = [
      'core.looseCompression=0',
      'gc.auto=0',
      'maintenance.auto=false',
      'user.name=replayer',
      'user.email=replayer@localhost',
    ]
    const run = launcher().sync('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], {
      cwd: tree ?? this.#folder,
      input,
      maxBuffer: 1 << 30,
      env: {
        PATH: process.env.PATH?.split(path.delimiter).filter(path.isAbsolute).join(path.delimiter),
        GIT_DIR: this.#folder,
        GIT_WORK_TREE: tree,
        GIT_CONFIG_GLOBAL: os.devNull,
        GIT_CONFIG_NOSYSTEM: '1',
        GIT_ATTR_NOSYSTEM: '1',
        ...env,
      },
    })
    if (run.status === 0 || run.status === allow) return run.stdout
    const cause = oneLine(run.stderr?.length ? decodeLoosely(run.stderr) : (run.error?.message ?? ''), 500)
    throw new ReplayerError(`\`git ${args[0]}\` failed on the sandbox's copy: ${cause}`)
  }
}
