import { randomUUID } from 'node:crypto'
import path from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { BroadcastChannel } from 'node:worker_threads'
import type { Reporter, TestProject, TestSpecification } from 'vitest/node'
import { modeOf } from '../config/project.ts'
import { dataSources } from '../grade/data-sources.ts'
import { openProject } from '../run/open-project.ts'
import { Session } from '../run/session.ts'
import { messageOf } from '../system/errors.ts'
import { namesIn } from '../system/files/walk.ts'
import { beforeInterrupt } from '../system/process/interrupt.ts'
import { forTerminal } from '../system/text/escape.ts'
import { qualitySigns } from '../triage/quality-signs.ts'
import { CaseModules, moduleIdOf } from './case-modules.ts'
import { Grader } from './grader/grader.ts'
import { onSchedule } from './internals.ts'
import { isWorthPacking, PACK_SIZE, Packs, wholeCases } from './packs.ts'
import { selectsAnItem } from './selection.ts'
import { Suite } from './suite.ts'
import type { CaseTests, Request, TestResult } from './worker/protocol.ts'
import { registerSuite } from './write-up.ts'

const MANY_CASES = 50
/** The main thread grades this many while vitest's worker starts. A second thread pays only for a good many more. */
const GRADED_AHEAD = 120
const THREAD_FROM = 250

/** The main process's side of a project's cases: it compiles their modules, and grades each when a worker asks. */
export class Host implements Reporter {
  readonly root: string
  readonly channel = `replayer:${randomUUID()}`
  readonly modules: CaseModules
  suite: Suite | undefined
  #project?: TestProject
  #scheduled?: readonly TestSpecification[]
  #packs?: Packs
  #grader?: Grader
  #releaseSignals?: () => void

  constructor(root: string) {
    this.root = root
    this.modules = new CaseModules(root)
  }

  /** Starts answering workers. Settings and the mode are read at once, so that a mistake stops the run early. */
  attach(project: TestProject): void {
    this.#project = project
    const { session } = this.openSuite()
    const mayBeLarge =
      session.mode === 'replay' &&
      !project.vitest.config.watch &&
      namesIn(path.join(this.root, 'cases')).length >= THREAD_FROM
    const warn = (error: unknown): void =>
      project.vitest.logger.error(
        forTerminal(`replayer: The grading thread failed, so the main one takes over: ${messageOf(error)}`),
      )
    this.#grader = mayBeLarge ? new Grader(warn) : undefined
    registerSuite(project, this)
    onSchedule(project, MANY_CASES, (specifications) => this.#schedule(project, specifications))
    const requests = new BroadcastChannel(this.channel)
    requests.onmessage = ({ data }: { data: Request }) => void this.#answer(data)
    requests.unref()
    project.vitest.onClose(() => {
      requests.close()
      this.#stopAhead()
    })
  }

  compile(moduleId: string): string | undefined {
    return this.modules.compile(moduleId, this.#project?.vitest.config.watch)
  }

  /** After `--bail`, work that no test awaits any more is still under way. */
  async onTestRunEnd(): Promise<void> {
    this.#stopAhead()
    if (!this.#releaseSignals) return
    await this.suite?.session.stop()
    this.#releaseSignals()
    this.#releaseSignals = undefined
  }

  openSuite(): Suite {
    if (!this.suite) {
      const project = openProject(this.root)
      const mode = modeOf(project.env)
      // A merge reports on runs that are over, whatever mode they were in.
      const session = new Session(project, this.#project?.vitest.config.mergeReports ? 'replay' : mode)
      session.checkout.skillsOf(project)
      dataSources(project.settings.coverage)
      qualitySigns(project.settings)
      this.suite = new Suite(session, (id) => this.modules.rubricOf(id))
    }
    return this.suite
  }

  #schedule(project: TestProject, specifications: readonly TestSpecification[]): void {
    // In watch mode, and where a program runs one vitest again, files may have changed since they were read.
    if (this.#scheduled || project.vitest.config.watch) {
      this.suite = undefined
      for (const specification of specifications) this.modules.forget(specification)
    }
    this.#scheduled = specifications
    this.#packs?.stop()
    this.#packs = undefined
    const { suite, modules } = this
    // Outside a replay, the diagnoses take far longer than their modules.
    if (suite?.session.mode !== 'replay') return
    const ids = wholeCases(specifications, modules)
    if (ids.length < THREAD_FROM) this.#stopAhead()
    const { project: own, checkout } = suite.session
    this.#grader?.assign(
      { project: own, skillSets: checkout.skillSets, ids: ids.slice(GRADED_AHEAD), batchSize: PACK_SIZE },
      ({ id, rubric, kept }) => {
        modules.adopt(id, rubric)
        suite.adopt(id, kept)
      },
    )
    if (isWorthPacking(specifications))
      this.#packs = new Packs(specifications, { modules, grader: this.#grader, resultsOf: (id) => this.#resultsOf(id) })
    void this.#gradeAhead(ids.slice(0, GRADED_AHEAD))
  }

  /** vitest needs the main thread too while its worker starts, so each case waits its turn. */
  async #gradeAhead(ids: readonly string[]): Promise<void> {
    for (const id of ids) {
      await nextTurn()
      await this.#tests(id)
    }
  }

  #stopAhead(): void {
    this.#packs?.stop()
    this.#grader?.stop()
    this.#grader = undefined
  }

  /**
   * Starts every scheduled case, so that `concurrency` and not the number of workers sets the pace.
   * It waits for a worker's first request, which `vitest list` and `--merge-reports` never make.
   */
  #startAhead(suite: Suite): void {
    const { session } = suite
    if (session.mode === 'replay' || this.#releaseSignals) return
    this.#releaseSignals = beforeInterrupt(() => session.stop())
    this.#project?.vitest.onCancel(() => session.stop())
    for (const specification of this.#scheduled ?? []) {
      const id = this.modules.caseOf(specification.moduleId)
      if (id !== undefined && selectsAnItem(specification, this.modules.rubricOf(id))) void suite.run(id)
    }
  }

  async #tests(id: string): Promise<TestResult[]> {
    try {
      const suite = this.openSuite()
      this.#startAhead(suite)
      return (await suite.run(id)).tests
    } catch (error) {
      return this.modules.rubricOf(id).items.map((item) => ({
        line: item.line,
        meta: { replayer: { case: id, line: item.line, outcome: 'error' } },
        failure: { name: 'ERROR', message: forTerminal(item.problem ?? messageOf(error)) },
      }))
    }
  }

  async #resultsOf(id: string): Promise<CaseTests> {
    return { rubricFile: moduleIdOf(this.root, id), tests: await this.#tests(id) }
  }

  async #answer({ question, about, replyTo }: Request): Promise<void> {
    const reply = await (question === 'pack' ? (this.#packs?.holding(about) ?? new Map()) : this.#resultsOf(about))
    const channel = new BroadcastChannel(replyTo)
    channel.postMessage(reply)
    channel.close()
  }
}
