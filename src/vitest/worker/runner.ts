import { type RunnerTask, type RunnerTestSuite, TestRunner, test } from 'vitest'
import type { Diagnoses } from './diagnoses.ts'
import { ENVIRONMENT_GLOBAL } from './protocol.ts'

/**
 * Runs cases. In a large run their tests come in packs of data, which spares Vite a module for each, while reporters,
 * filters and shards still see one file for each case. Cases use no snapshots, mocks or `expect`, so none is set up.
 */
export default class CaseRunner extends TestRunner {
  #isCancelled = false

  override async importFile(...[moduleId, source]: Parameters<TestRunner['importFile']>): Promise<unknown> {
    const diagnoses: Diagnoses = Reflect.get(globalThis, ENVIRONMENT_GLOBAL)
    const packed = await diagnoses.packed(moduleId)
    if (!packed) return super.importFile(moduleId, source)
    const item = diagnoses.diagnosis(packed.id, packed.diagnosis)
    for (const { line, title } of packed.tests) {
      test(title, item(line))
      const added = TestRunner.getCurrentSuite().tasks.at(-1)
      if (this.config.includeTaskLocation && added?.type === 'test') added.location = { line, column: 1 }
    }
    return undefined
  }

  override cancel(...reason: Parameters<TestRunner['cancel']>): void {
    this.#isCancelled = true
    super.cancel(...reason)
  }

  override async onBeforeRunSuite(suite: RunnerTestSuite): Promise<void> {
    if (this.#isCancelled) suite.mode = 'skip'
  }

  override async onAfterRunSuite(): Promise<void> {}

  override onBeforeTryTask(_test: RunnerTask): void {}

  override onAfterTryTask(_test: RunnerTask): void {}
}
