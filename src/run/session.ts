import { setMaxListeners } from 'node:events'
import pLimit, { type LimitFunction } from 'p-limit'
import type { Case } from '../config/cases.ts'
import { redactorOf } from '../config/credentials.ts'
import type { Mode, Project } from '../config/project.ts'
import type { Judge, JudgeUsage } from '../judge/judge.ts'
import { JUDGES, judgeContext } from '../judge/judge-types.ts'
import { Checkout } from '../recording/checkout.ts'
import { ReplayerError } from '../system/errors.ts'
import type { Redact } from '../system/redact/redact.ts'
import { type OpenTarget, openTarget } from '../target/target-types.ts'
import type { Usage } from '../transcript/transcript.ts'
import { Progress } from './progress.ts'

interface SessionOptions {
  ownsTerminal?: boolean
  /** Skills that another thread of this run has hashed. */
  skillSets?: Checkout['skillSets']
}

/** What the cases of one run share: the checkout, the judge, the limits on concurrency, and the way to stop. */
export class Session {
  readonly project: Project
  readonly mode: Mode
  readonly checkout: Checkout
  readonly progress: Progress
  readonly judgeUsage: JudgeUsage = { calls: 0, inputTokens: 0, outputTokens: 0 }
  /** What each live trial took, as they finish. */
  readonly trialUsages: (Usage | undefined)[] = []
  readonly #stop = new AbortController()
  readonly signal: AbortSignal = this.#stop.signal
  readonly #judging: LimitFunction
  readonly #diagnosing: LimitFunction
  readonly #open = new Set<Promise<unknown>>()
  #judge?: Judge
  #redact?: Redact

  constructor(project: Project, mode: Mode, { ownsTerminal = false, skillSets }: SessionOptions = {}) {
    this.project = project
    this.mode = mode
    this.checkout = new Checkout(project.root, skillSets)
    this.progress = new Progress(ownsTerminal)
    this.#judging = pLimit(project.settings.concurrency)
    this.#diagnosing = pLimit(project.settings.concurrency)
    setMaxListeners(0, this.signal)
  }

  readonly redact: Redact = (text) => {
    this.#redact ??= redactorOf(this.project)
    return this.#redact(text)
  }

  /** Asks the project's judge, `concurrency` requests at a time. */
  readonly judge: Judge = async (items, transcript) => {
    const { judge: settings } = this.project.settings
    this.#judge ??= JUDGES.of(settings).open(settings, judgeContext(this.project, this.judgeUsage))
    const judge = this.#judge
    return this.#inTurn(this.#judging, () => judge(items, transcript, this.signal))
  }

  /** A case's target, or another in its place, on the checkout's skills. */
  openTarget(owner: Pick<Case, 'settings'>, target = owner.settings.target): Promise<OpenTarget> {
    return openTarget(target, { project: this.project, skills: this.checkout.skillsOf(owner), redact: this.redact })
  }

  /** Runs a live diagnosis, `concurrency` at a time. */
  diagnose<T>(work: () => Promise<T>): Promise<T> {
    return this.#inTurn(this.#diagnosing, work)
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
