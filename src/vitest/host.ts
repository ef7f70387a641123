import { randomUUID } from 'node:crypto'
import { BroadcastChannel } from 'node:worker_threads'
import type { Reporter, TestProject, TestSpecification } from 'vitest/node'
import { registerSuite } from '../../reporters/suites.ts'
import { modeOf } from '../config/mode.ts'
import { openProject } from '../config/project.ts'
import { messageOf } from '../errors.ts'
import { beforeInterrupt } from '../process/interrupt.ts'
import { dataSources } from '../replay/check/coverage.ts'
import { errorResult } from '../replay/outcome.ts'
import { readRubric } from '../replay/read-rubric.ts'
import { Session } from '../replay/session.ts'
import type { Rubric } from '../rubric/rubric.ts'
import { forTerminal, printable } from '../text/escape.ts'
import { Suite } from '../triage/suite.ts'
import { caseModule, moduleIdOf } from './case-module.ts'
import { Packs } from './packs.ts'
import { onSchedule, selectsAnItem } from './schedule.ts'
import { testReports } from './test-reports.ts'
import type { Diagnosis, PackedCase, Request, TestReport } from './worker/protocol.ts'

/** The main process's side of a project's cases: it compiles their modules, and grades each when a worker asks. */
export class Host implements Reporter {
  readonly root: string
  readonly channel = `replayer:${randomUUID()}`
  readonly caseOfModule = new Map<string, string>()
  /** The rubric that each module was compiled from, so that its tests and their grades cannot disagree. */
  readonly #rubrics = new Map<string, Rubric>()
  suite: Suite | undefined
  #project?: TestProject
  #scheduled: readonly TestSpecification[] = []
  #packs?: Packs
  #releaseSignals?: () => void

  constructor(root: string) {
    this.root = root
  }

  /** Starts answering workers. Settings and the mode are read at once, so that a mistake stops the run early. */
  attach(project: TestProject): void {
    this.#project = project
    this.openSuite()
    registerSuite(project, this)
    onSchedule(project, (specifications) => {
      this.#scheduled = specifications
      this.#packs = new Packs(specifications, (specification) => this.#packed(specification))
    })
    const requests = new BroadcastChannel(this.channel)
    requests.onmessage = ({ data }: { data: Request }) => void this.#answer(data)
    requests.unref()
    project.vitest.onClose(() => requests.close())
  }

  compile(moduleId: string): string | undefined {
    const id = this.#caseOf(moduleId)
    if (id === undefined) return undefined
    if (this.#project?.vitest.config.watch) this.#rubrics.delete(id)
    return caseModule(id, this.#rubricOf(id))
  }

  /** In watch mode, every run reads the project anew. */
  onWatcherRerun(): void {
    this.suite = undefined
  }

  /** After `--bail`, diagnoses that no test awaits any more are still open. */
  async onTestRunEnd(): Promise<void> {
    if (!this.#releaseSignals) return
    await this.suite?.session.stop()
    this.#releaseSignals()
    this.#releaseSignals = undefined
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
    for (const specification of this.#scheduled) {
      const id = this.#caseOf(specification.moduleId)
      if (id !== undefined && selectsAnItem(specification, this.#rubricOf(id))) void suite.report(id)
    }
  }

  #caseOf(moduleId: string): string | undefined {
    const folder = /\/([^/]+)\/expected\.md$/.exec(moduleId)?.[1]
    const isOurs = folder !== undefined && moduleIdOf(this.root, folder) === moduleId
    return this.caseOfModule.get(moduleId) ?? (isOurs ? folder : undefined)
  }

  #rubricOf(id: string): Rubric {
    const rubric = this.#rubrics.get(id) ?? readRubric({ id, rubricFile: moduleIdOf(this.root, id) })
    this.#rubrics.set(id, rubric)
    return rubric
  }

  openSuite(): Suite {
    if (!this.suite) {
      const project = openProject(this.root)
      const mode = modeOf(project.env)
      // A merge reports on runs that are over, whatever mode they were in.
      const session = new Session(project, this.#project?.vitest.config.mergeReports ? 'replay' : mode)
      session.checkout.skillsOf(project)
      dataSources(project.settings.coverage)
      this.suite = new Suite(session, (id) => this.#rubricOf(id))
    }
    return this.suite
  }

  async #reports(id: string): Promise<TestReport[]> {
    try {
      const suite = this.openSuite()
      this.#startAhead(suite)
      return testReports((await suite.report(id)).result, suite.session.mode === 'live')
    } catch (error) {
      return this.#rubricOf(id).items.map((item) => ({
        line: item.line,
        meta: { replayer: { case: id, line: item.line, outcome: 'error' } },
        failure: { name: 'ERROR', message: forTerminal(errorResult(item, messageOf(error)).shown.reason ?? '') },
      }))
    }
  }

  async #diagnosis(id: string): Promise<Diagnosis> {
    return { rubricFile: moduleIdOf(this.root, id), tests: await this.#reports(id) }
  }

  /**
   * A red case is not packed: vitest gives a code frame and an annotation only to a module that Vite has loaded.
   * Nor is any outside a replay, where there is no knowing which are red before a test asks.
   */
  async #packed(specification: TestSpecification): Promise<PackedCase | undefined> {
    const id = this.#caseOf(specification.moduleId)
    if (id === undefined || this.suite?.session.mode !== 'replay') return undefined
    const rubric = this.#rubricOf(id)
    const diagnosis = selectsAnItem(specification, rubric) ? await this.#diagnosis(id) : undefined
    if (diagnosis?.tests.some(({ failure }) => failure)) return undefined
    return { id, tests: rubric.items.map(({ line, title }) => ({ line, title: printable(title) })), diagnosis }
  }

  async #answer({ question, about, replyTo }: Request): Promise<void> {
    const reply = await (question === 'pack' ? (this.#packs?.holding(about) ?? new Map()) : this.#diagnosis(about))
    const channel = new BroadcastChannel(replyTo)
    channel.postMessage(reply)
    channel.close()
  }
}
