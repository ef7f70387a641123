import type { Reporter, TestModule } from 'vitest/node'
import { writeFrom } from './suites.ts'

/** Writes cases/ID/postmortem.md for each case that ran whole. The plugin adds it. */
export class PostmortemReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): Promise<void> {
    return writeFrom(modules, (suite, reviews) => suite.writePostmortems(reviews))
  }
}
