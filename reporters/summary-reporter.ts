import type { Reporter, TestModule, Vitest } from 'vitest/node'
import { describeJudgeUsage } from '../src/judge/judge.ts'
import { type RanTest, summarise } from '../src/report/run-summary.ts'
import { forTerminal } from '../src/system/text/escape.ts'
import { metasOf } from '../src/vitest/test-results.ts'
import { suitesOf } from '../src/vitest/write-up.ts'

/** Says what red and green alone cannot: each outcome's count, and what is flaky, assisted, known or unverified. */
export class SummaryReporter implements Reporter {
  #vitest?: Vitest

  onInit(vitest: Vitest): void {
    this.#vitest = vitest
  }

  onTestRunEnd(modules: readonly TestModule[]): void {
    const ran = metasOf(modules).flatMap(({ replayer, replayerFlags = [], replayerNotes = [] }): RanTest[] =>
      replayer ? [{ ...replayer, flags: replayerFlags, notes: replayerNotes }] : [],
    )
    const costs = suitesOf(modules).flatMap(({ session: { judgeUsage: usage } }) =>
      usage.calls ? `  judge: ${describeJudgeUsage(usage)}` : [],
    )
    // Standard error, because a JSON or JUnit reporter may own standard output.
    if (ran.length) this.#vitest?.logger.error(forTerminal(`${[...summarise(ran), ...costs].join('\n')}\n`))
  }
}
