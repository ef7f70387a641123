import { type RunnerTask, type RunnerTestSuite, TestRunner, test } from 'vitest'
import { placeTest } from '../internals.ts'
import type { HostChannel } from './host-channel.ts'
import { ENVIRONMENT_GLOBAL } from './protocol.ts'

/**
 * Runs cases. In a large run their tests come in packs of data, which spares Vite a module for each, while reporters,
 * filters and shards still see one file for each case. Cases use no snapshots, mocks or `expect`, so none is set up.
 */
export default class CaseRunner extends TestRunner {
  #isCancelled = false

  override async importFile(...[moduleId, source]: Parameters<TestRunner['importFile']>): Promise<unknown> {
    const host: HostChannel = Reflect.get(globalThis, ENVIRONMENT_GLOBAL)
    const packed = await host.packed(moduleId)
    if (!packed) return super.importFile(moduleId, source)
    const item = host.bodies(packed.id, packed.results)
    for (const { line, title } of packed.tests) {
      test(title, item(line))
      if (this.config.includeTaskLocation) placeTest(TestRunner.getCurrentSuite().tasks.at(-1), line)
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
