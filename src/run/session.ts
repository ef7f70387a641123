import { setMaxListeners } from 'node:events'
import pLimit, { type LimitFunction } from 'p-limit'
import type { Case } from '../config/cases.ts'
import { redactorOf } from '../config/credentials.ts'
import type { Mode, Project } from '../config/project.ts'
import type { Judge, JudgeUsage } from '../judge/judge.ts'
import { JUDGES, judgeContext } from '../judge/judge-types.ts'
import { Checkout } from '../recording/checkout.ts'
import type { SkillSet } from '../recording/skills.ts'
import { ReplayerError } from '../system/errors.ts'
import type { Redact } from '../system/redact/redact.ts'
import { type OpenTarget, openTarget } from '../target/target-types.ts'
import type { Usage } from '../transcript/transcript.ts'
import { Progress } from './progress.ts'
import { Spending } from './spending.ts'

interface SessionOptions {
  ownsTerminal?: boolean
  /** Skills that another thread of this run has hashed. */
  skillSets?: Checkout['skillSets']
  /** `--max-cost`, in US dollars. */
  maxCost?: number
  /** The working tree's session, where this one runs another copy of the project under the same limits. */
  origin?: Session
}

/** What the cases of one run share: the checkout, the judge, the limits on concurrency, and the way to stop. */
export class Session {
  readonly project: Project
  readonly mode: Mode
  readonly checkout: Checkout
  readonly progress: Progress
  readonly judgeUsage: JudgeUsage = { calls: 0, inputTokens: 0, outputTokens: 0 }
  /** What each live trial took, as they finish. */
  readonly trialUsages: (Usage | undefined)[]
  readonly spending: Spending
  readonly origin?: Session
  readonly signal: AbortSignal
  readonly #stop = new AbortController()
  readonly #judging: LimitFunction
  readonly #diagnosing: LimitFunction
  readonly #open = new Set<Promise<unknown>>()
  #judge?: Judge
  #redact?: Redact

  constructor(project: Project, mode: Mode, { ownsTerminal = false, skillSets, maxCost, origin }: SessionOptions = {}) {
    this.project = project
    this.mode = mode
    this.checkout = new Checkout(project.root, skillSets)
    this.origin = origin
    this.trialUsages = origin?.trialUsages ?? []
    this.progress = origin?.progress ?? new Progress(ownsTerminal)
    this.spending = origin?.spending ?? new Spending(maxCost)
    this.signal = origin?.signal ?? this.#stop.signal
    this.#judging = pLimit(project.settings.concurrency)
    this.#diagnosing = pLimit(project.settings.concurrency)
    setMaxListeners(0, this.signal)
  }

  readonly redact: Redact = (text) => {
    this.#redact ??= redactorOf(this.project)
    return this.#redact(this.origin ? this.origin.redact(text) : text)
  }

  /** Asks the project's judge, `concurrency` requests at a time. */
  readonly judge: Judge = async (items, transcript) => {
    const { judge: settings } = this.project.settings
    this.#judge ??= JUDGES.of(settings).open(settings, judgeContext(this.project, this.judgeUsage))
    const judge = this.#judge
    return this.#inTurn(this.#judging, () => judge(items, transcript, this.signal))
  }

  /** A case's target, or another in its place, on the checkout's skills or on `other`. */
  openTarget(owner: Pick<Case, 'settings'>, target = owner.settings.target, other?: SkillSet): Promise<OpenTarget> {
    const skills = other ?? this.checkout.skillsOf(owner)
    const standsIn = other !== undefined || this.origin !== undefined
    return openTarget(target, { project: this.project, skills, standsIn, redact: this.redact })
  }

  /** Runs a live diagnosis, `concurrency` at a time. */
  diagnose<T>(work: () => Promise<T>): Promise<T> {
    return this.origin ? this.origin.diagnose(work) : this.#inTurn(this.#diagnosing, work)
  }

  /** Stops all that is under way, starts nothing more, and waits until every backend has been told. */
  async stop(): Promise<void> {
    this.#stop.abort()
    await Promise.allSettled(this.#open)
  }

  /** Makes `stop` wait for this work. */
  seeThrough<T>(work: Promise<T>): Promise<T> {
    this.#open.add(work)
    return work.finally(() => this.#open.delete(work))
  }

  #inTurn<T>(limit: LimitFunction, work: () => Promise<T>): Promise<T> {
    const turn = limit(() => {
      if (this.signal.aborted) throw new ReplayerError('The run was stopped before this began.')
      return work()
    })
    return this.seeThrough(turn)
  }
}
