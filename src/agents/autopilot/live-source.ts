import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { downloadLog, isGone, type Job, readRun, readWorkflow } from '../../github/actions.ts'
import { type GitHub, stoppedBy } from '../../github/github.ts'
import { readIssue } from '../../github/issues.ts'
import { ReplayerError } from '../../system/errors.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { allowedName, type Repository, type Source } from './source.ts'

/** The allowed repositories on GitHub. Logs are kept in a temporary folder until `close`. */
export class LiveSource implements Source {
  readonly #github: GitHub
  readonly #allowed: string[]
  readonly #logs = new Map<number, string>()
  #folder?: string

  constructor(github: GitHub, others: readonly string[]) {
    this.#github = github
    this.#allowed = [...new Set([`${github.owner}/${github.repo}`, ...others])]
  }

  /** The connection to an allowed repository. */
  github(given?: string, stop?: AbortSignal): GitHub {
    const [owner, repo] = allowedName(this.#allowed, given)?.split('/') ?? []
    if (owner && repo) return stoppedBy({ ...this.#github, owner, repo }, stop)
    throw new ReplayerError(
      `${oneLine(given ?? '', 100)} is not an allowed repository. Those are: ${this.#allowed.join(', ')}. Add it to autopilot.repos in replayer.yaml.`,
    )
  }

  repository(given?: string, stop?: AbortSignal): Repository {
    const github = this.github(given, stop)
    return {
      name: `${github.owner}/${github.repo}`,
      issue: (number) => readIssue(github, number),
      run: (id) => readRun(github, id),
      log: (job) => this.#log(github, job),
      workflow: (run) =>
        readWorkflow(github, run).catch((error: unknown) => (isGone(error) ? undefined : Promise.reject(error))),
      live: () => github,
    }
  }

  readonly close = (): void => {
    process.off('exit', this.close)
    if (this.#folder) fs.rmSync(this.#folder, { recursive: true, force: true })
    this.#folder = undefined
    this.#logs.clear()
  }

  async #log(github: GitHub, { id, status }: Job): Promise<string | undefined> {
    if (this.#logs.has(id)) return this.#logs.get(id)
    if (!this.#folder) {
      this.#folder = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-logs-'))
      process.once('exit', this.close)
    }
    const file = path.join(this.#folder, `${id}.log`)
    if (!(await downloadLog(github, id, file))) return undefined
    if (status === 'completed') this.#logs.set(id, file)
    return file
  }
}
