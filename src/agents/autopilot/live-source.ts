import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { downloadLog, isGone, type Job, listRuns, readRun, readWorkflow } from '../../github/actions.ts'
import { type GitHub, isPublic, stoppedBy } from '../../github/github.ts'
import { readIssue } from '../../github/issues.ts'
import { listPulls, readDiff, readPull } from '../../github/pulls.ts'
import { ReplayerError } from '../../system/errors.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { allowedName, type Repository, type Source } from './source.ts'

/** The allowed repositories on GitHub. Logs are kept in a temporary folder until `close`. */
export class LiveSource implements Source {
  readonly #github: GitHub
  readonly #allowed: string[]
  readonly #logs = new Map<number, string>()
  readonly #issueRepo?: string
  readonly #isPublic = new Map<string, boolean>()
  #folder?: string

  /** `issueRepo` is where the report will be read, if not in the repository of `github`. */
  constructor(github: GitHub, others: readonly string[], issueRepo?: string) {
    this.#issueRepo = issueRepo
    this.#github = github
    this.#allowed = [...new Set([`${github.owner}/${github.repo}`, ...others])]
  }

  /** Whether a repository is allowed by its own name, and not only by `owner/*`. */
  isNamed({ owner, repo }: GitHub): boolean {
    return this.#allowed.some((name) => name.toLowerCase() === `${owner}/${repo}`.toLowerCase())
  }

  /** The connection to an allowed repository. It can write, so no reading tool gets it. */
  github(given?: string, stop?: AbortSignal): GitHub {
    const [owner, repo] = allowedName(this.#allowed, given)?.split('/') ?? []
    if (owner && repo) return stoppedBy({ ...this.#github, owner, repo }, stop)
    throw new ReplayerError(
      `${oneLine(given ?? '', 100)} is not an allowed repository. Those are: ${this.#allowed.join(', ')}. Add it to autopilot.repos in replayer.yaml.`,
    )
  }

  repository(given?: string, stop?: AbortSignal): Repository {
    const github = this.github(given, stop)
    const read = async <T>(how: () => Promise<T>): Promise<T> => {
      await this.#requireQuotable(github, stop)
      return how()
    }
    return {
      name: `${github.owner}/${github.repo}`,
      issue: (number) => read(() => readIssue(github, number)),
      run: (id) => read(() => readRun(github, id)),
      log: (job) => read(() => this.#log(github, job)),
      workflow: (run) =>
        read(() => readWorkflow(github, run)).catch((error: unknown) =>
          isGone(error) ? undefined : Promise.reject(error),
        ),
      runs: (filter) => read(() => listRuns(github, filter)),
      pulls: (state, limit) => read(() => listPulls(github, state, limit)),
      pull: (number) => read(() => readPull(github, number)),
      diff: (number) => read(() => readDiff(github, number)),
    }
  }

  readonly close = (): void => {
    process.off('exit', this.close)
    if (this.#folder) fs.rmSync(this.#folder, { recursive: true, force: true })
    this.#folder = undefined
    this.#logs.clear()
  }

  /** Anyone can write an issue that names a repository, so `owner/*` alone must not open a private one to the public. */
  async #requireQuotable(github: GitHub, stop?: AbortSignal): Promise<void> {
    const audience = this.github(this.#issueRepo, stop)
    if (this.isNamed(github) && this.isNamed(audience)) return
    if (!(await this.#askPublic(audience)) || (await this.#askPublic(github))) return
    throw new ReplayerError(
      `${github.owner}/${github.repo} is private, and the issues of ${audience.owner}/${audience.repo} are public. If a report there may quote it, name both in full in autopilot.repos.`,
    )
  }

  async #askPublic(github: GitHub): Promise<boolean> {
    const name = `${github.owner}/${github.repo}`
    const answer = this.#isPublic.get(name) ?? (await isPublic(github))
    this.#isPublic.set(name, answer)
    return answer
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
