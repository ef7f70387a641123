import type { Reporter, TestModule } from 'vitest/node'
import { writeFrom } from '../src/vitest/write-up.ts'

/** Enters what went wrong in issues/issues.yaml, once for each distinct fault. The plugin adds it. */
export class IssuesReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): Promise<void> {
    return writeFrom(modules, (suite, postmortems) => suite.register(postmortems))
  }
}
