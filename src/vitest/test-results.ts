import type {} from 'vitest'
import type { TestModule } from 'vitest/node'
import { type GradedCase, isFresh, isUnverified, type Outcome } from '../grade/graded-case.ts'
import { explain, remarksOn } from '../report/terminal.ts'
import type { TestResult } from './worker/protocol.ts'

/** What a case's tests carry in `task.meta`. Only `replayer` is for users; the rest is how shards talk to the merge. */
export interface ReplayerMeta {
  replayer?: { case: string; line: number; outcome: Outcome; quote?: string }
  replayerFlags?: string[]
  replayerNotes?: { line: number; message: string }[]
}

declare module 'vitest' {
  interface TaskMeta extends ReplayerMeta {}
}

export function metasOf(modules: readonly TestModule[]): ReplayerMeta[] {
  return modules.flatMap((module) => [...module.children.allTests()]).map((test) => test.meta())
}

/** What each test of a case reports. Its meta is plain JSON, so that it survives `--merge-reports`. */
export function testResults(graded: GradedCase, live: boolean): TestResult<ReplayerMeta>[] {
  const isUntracked = graded.skills?.files.length === 0
  const flags = [
    live && 'live',
    isFresh(graded) && !isUntracked && isUnverified(graded) && 'unverified',
    isUntracked && 'untracked',
  ].filter((flag) => typeof flag === 'string')
  return graded.items.map((one, index) => {
    const { item, outcome, shown } = one
    const quote = outcome === 'pass' || outcome === 'assisted' ? shown.quote : undefined
    const notes = [
      ...remarksOn(one).map((remark) => ({ line: item.line, message: `${item.title}: ${remark}` })),
      ...(index === 0 ? graded.warnings : []),
    ]
    const meta: ReplayerMeta = {
      replayer: { case: graded.testCase.id, line: item.line, outcome, ...(quote && { quote }) },
      ...(flags.length > 0 && { replayerFlags: flags }),
      ...(notes.length > 0 && { replayerNotes: notes }),
    }
    const failure = one.green ? undefined : { name: outcome.toUpperCase(), message: explain(one, graded) }
    return { line: item.line, meta, failure }
  })
}
