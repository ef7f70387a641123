import type { Reporter, TestModule } from 'vitest/node'
import { writePostmortems } from '../src/triage/postmortem/write.ts'
import { writeFrom } from '../src/vitest/write-up.ts'

/** Writes cases/ID/postmortem.md for each case that ran whole. The plugin adds it. */
export class PostmortemReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): Promise<void> {
    return writeFrom(modules, async (suite, postmortems) =>
      writePostmortems(suite.session.project.root, postmortems, await suite.register(postmortems)),
    )
  }
}
